"""An app is fitted to a trial, and no Secret's value survives that."""

import base64
import json
import ssl

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.core.errors import InvalidInputError
from holdfire.evidence.manifests import quantity
from holdfire.scaffold.app import TeamApp
from holdfire.scaffold.fitting import fit
from holdfire.scaffold.secrets import replace_secrets
from holdfire.scaffold.survey import Survey
from holdfire.scaffold.writing import app_files
from holdfire.scenarios.templates import render

DB = {"kind": "Service", "metadata": {"name": "db"}, "spec": {"ports": [{"port": 5432}]}}


def deployment(name="api", pod=None, spec=None, namespace=None, **container):
    template = {"spec": {"containers": [{"name": name, "image": "shop/api:1", **container}], **(pod or {})}}
    metadata = {"name": name, "namespace": namespace}
    return {"kind": "Deployment", "metadata": metadata, "spec": {"template": template, **(spec or {})}}


def secret(name="login", **values):
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    return {"kind": "Secret", "metadata": {"name": name}, "data": data}


class Written:
    """As a trial in the namespace `trial` reads it."""

    def __init__(self, *objects, secrets=None):
        self.app = TeamApp("shop", json.loads(json.dumps(objects)))
        fit(self.app)
        replace_secrets(self.app, secrets or {})
        self.text = app_files(self.app, Survey())["apps/shop.yaml"]
        read = render(list(yaml.safe_load_all(self.text)), {"namespace": "trial"})
        self.objects = {f"{it['kind']}/{it['metadata']['name']}": it for it in read}

    def values(self, name="login"):
        return self.objects[f"Secret/{name}"]["stringData"]

    def pod(self, name="api"):
        return self.objects[f"Deployment/{name}"]["spec"]["template"]["spec"]

    def variables(self):
        return {it["name"]: it["value"] for it in self.pod()["containers"][0]["env"]}


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(st.characters(min_codepoint=33, max_codepoint=0x17F, exclude_categories=("Cc", "Z")), max_size=30))
def test_no_spelling_of_a_secrets_value_reaches_the_file(rest):
    value = f"Zq7~{rest}~real"
    encoded = base64.b64encode(value.encode()).decode()
    annotated = secret(password=value + "\n")
    annotated["metadata"]["annotations"] = {"kapp.k14s.io/original": json.dumps({"data": {"password": encoded}})}
    written = Written(
        annotated,
        {"kind": "Secret", "metadata": {"name": "other"}, "stringData": {"same": value}},
        {"kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"a": f"pw={value}\n", "b": encoded}},
        deployment(args=[f"--password={value}"]),
    )
    new = written.values()["password"]
    assert "Zq7~" not in written.text
    assert encoded not in written.text
    assert written.values("other")["same"] == new
    assert written.pod()["containers"][0]["args"] == [f"--password={new}"]


def test_a_connection_string_still_leads_to_the_apps_own_database():
    url = "postgres://shopuser:s3cr%40t-pw@db.prod.svc:5432/orderbook?sslmode=disable&token=tok-12345"
    values = {"url": url, "user": "shopuser", "password": "s3cr@t-pw", "host": "db", "port": "5432"}
    written = Written(DB, secret(**values, hook="https://hooks.example.com/T0/abc"), deployment(namespace="prod"))
    new = written.values()
    assert new["url"].startswith(f"postgres://{new['user']}:{new['password']}@db:5432/orderbook?sslmode=disable&token=")
    assert (new["host"], new["port"]) == ("db.trial.svc", "5432")
    assert new["hook"].endswith(".invalid")
    assert not [it for it in ("shopuser", "s3cr", "tok-12345", "hooks.example", "T0/abc") if it in written.text]
    assert "only a port or a switch: login/port" in written.text


def test_a_value_that_is_also_a_name_is_replaced_in_the_secret_alone():
    written = Written(secret(user="postgres"), deployment(image="postgres:17", env=variables(HOST="postgres")))
    assert written.values()["user"] != "postgres"
    assert (written.pod()["containers"][0]["image"], written.variables()) == ("postgres:17", {"HOST": "postgres"})


def test_keys_and_certificates_are_replaced_by_a_pair_that_works(tmp_path):
    old = {"tls.crt": "-----BEGIN CERTIFICATE-----\nOLDCERT\n", "tls.key": "-----BEGIN RSA PRIVATE KEY-----\nOLDKEY\n"}
    registry = {".dockerconfigjson": '{"auths": {"r": {"auth": "OLDAUTH"}}}'}
    written = Written(secret(**old), secret("pull", **registry), deployment())
    for name, text in written.values().items():
        (tmp_path / name).write_text(text)
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")
    assert json.loads(written.values("pull")[".dockerconfigjson"]) == {"auths": {}}
    assert not [it for it in ("OLDCERT", "OLDKEY", "OLDAUTH") if it in written.text]


def test_helms_record_of_a_release_is_left_out():
    release = {**secret("sh.helm.release.v1.shop.v1", release="H4sIAAAA"), "type": "helm.sh/release.v1"}
    assert list(Written(release, deployment()).objects) == ["Deployment/api"]


def test_a_secret_that_the_source_lacks_is_made_up_and_a_test_value_can_be_given():
    wants = deployment(env=[{"name": "A", "valueFrom": {"secretKeyRef": {"name": "login", "key": "token"}}}])
    values = Written(wants, secrets={"login/config": "a: b\n"}).values()
    assert (len(values["token"]), values["config"]) == (24, "a: b\n")
    with pytest.raises(InvalidInputError, match="login/token"):
        Written(wants, secrets={"logn/token": "x"})


def test_a_password_outside_any_secret_is_pointed_out():
    assert "before you commit them: DB_PASSWORD" in Written(deployment(env=variables(DB_PASSWORD="hunter2"))).text


def test_the_apps_namespace_becomes_the_trials_and_its_braces_stay():
    env = variables(A="http://db.prod.svc.cluster.local:5432", B="db.prod", C="prod", D="db.prod.example.com")
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": "prod"}]
    binding = {"kind": "RoleBinding", "metadata": {"name": "b", "namespace": "prod"}, "subjects": subjects}
    written = Written(DB, binding, deployment(env=[*env, *variables(E="{{ namespace }}", POD_NAMESPACE="prod")]))
    assert list(written.variables().values()) == [
        *("http://db.trial.svc.cluster.local:5432", "db.trial", "prod", "db.prod.example.com"),
        *("{{ namespace }}", "trial"),
    ]
    assert written.objects["RoleBinding/b"]["subjects"][0]["namespace"] == "trial"


def test_two_environments_in_one_source_are_refused():
    with pytest.raises(InvalidInputError, match="two objects Deployment/api"):
        Written(deployment(namespace="prod"), deployment(namespace="test", image="shop/api:2"))


def test_a_large_app_is_made_to_fit_a_trials_quota():
    resources = {"requests": {"cpu": "2", "memory": "4Gi"}, "limits": {"memory": "8Gi", "nvidia.com/gpu": 1}}
    written = Written(*(deployment(f"s{n}", spec={"replicas": 9}, resources=resources) for n in range(8)))
    each = [written.pod(f"s{n}")["containers"][0]["resources"] for n in range(8)]
    assert not written.app.own_cluster
    assert sum(quantity(it["requests"]["cpu"]) for it in each) < quantity("200m")
    assert quantity("2Gi") < sum(quantity(it["limits"]["memory"]) for it in each) < quantity("3584Mi")
    assert {*each[0]["limits"]} == {"memory"}


@pytest.mark.parametrize(
    "objects",
    [[deployment(f"s{n}") for n in range(26)], [deployment(), {"kind": "ClusterRole", "metadata": {"name": "a"}}]],
)
def test_an_app_that_cannot_share_a_node_gets_its_own(objects):
    assert Written(*objects).app.own_cluster


def test_what_one_node_cannot_give_is_taken_out_and_a_probe_gives_up_no_sooner():
    pod = {"nodeSelector": {"a": "b"}, "hostNetwork": True, "volumes": [{"name": "v", "nfs": {"server": "x"}}]}
    probe = {"tcpSocket": {"port": 80}, "initialDelaySeconds": 20, "periodSeconds": 5}
    fitted = Written(deployment(pod=pod, startupProbe=probe)).pod()
    assert fitted.keys() == {"containers", "volumes", "terminationGracePeriodSeconds"}
    assert fitted["volumes"] == [{"name": "v", "emptyDir": {}}]
    assert fitted["containers"][0]["startupProbe"] == {
        "tcpSocket": {"port": 80},
        "periodSeconds": 1,
        "failureThreshold": 35,
    }
