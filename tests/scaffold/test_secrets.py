"""No credential survives in an ordinary app, and the app still fits together."""

import base64
import json
import re
import textwrap
import uuid

import pytest

from tests.scaffold.test_fitting import DB, Written, deployment, secret, variables

PASSWORD = "Zq7-real"
KEY = "-----BEGIN PRIVATE KEY-----\nOLDKEYOLDKEY\nOLDLINEOLDLINE\n-----END PRIVATE KEY-----\n"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def config(**data):
    return {"kind": "ConfigMap", "metadata": {"name": "c"}, "data": data}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Host=db;Username=app;Password=%s;Database=shop", "Host=db.trial.svc;Username=app;Password=%s;Database=shop"),
        ("Server=tcp:db,1433;User Id=sa;Password='%s';", "Server=db.trial.svc,1433;User Id=sa;Password=%s;"),
        ("host=db user=app password=%s sslmode=disable", "host=db.trial.svc user=app password=%s sslmode=disable"),
        ("db:6379,password=%s,ssl=false", "db.trial.svc:6379,password=%s,ssl=false"),
        ("app:%s@tcp(db:3306)/shop?parseTime=true", "app:%s@tcp(db.trial.svc:3306)/shop?parseTime=true"),
        ("jdbc:sqlserver://db:1433;password=%s;user=a@b", "jdbc:sqlserver://db.trial.svc:1433;password=%s;user=a@b"),
        ("http://db/hook?sig=%s&a=b", "http://db.trial.svc/hook?sig=%s&a=b"),
        ("nats://a:%s@db.prod:1,nats://db.prod:2", "nats://a:%s@db:1,nats://db:2"),
        ("redis://:%s@localhost:6379/0", "redis://:%s@127.0.0.1:6379/0"),
        (
            "mongodb://app:%s@db-0.db.prod:1,db-1.db.prod:1/a?authSource=admin",
            "mongodb://app:%s@db-0.db:1,db-1.db:1/a?authSource=admin",
        ),
        ("# ours\nURL=mysql://a:%s@db.prod/b\nexport DEBUG='true' # x\n", "URL=mysql://a:%s@db/b\nexport DEBUG=true\n"),
    ],
)
def test_a_connection_string_keeps_its_form_and_gets_the_servers_new_password(old, new):
    written = Written(DB, secret(url=old % PASSWORD), deployment(env=variables(SERVERS=PASSWORD)))
    assert written.values()["url"] == new % written.variables()["SERVERS"]
    assert PASSWORD not in written.text


@pytest.mark.parametrize(
    "file",
    [
        "[db]\nurl = postgres://app:%s@db/shop\n",
        "db:\n  password: '%s'\n",
        '{"db": {"uri": "amqp://app:%s@far.example.com"}}',
        "<user><password>%s</password></user>",
        "port 6379\nrequirepass %s\n",
        "db:5432:*:app:%s",
        json.dumps({"auths": {"r": {"auth": encoded(f"app:{PASSWORD}")}}}) + "%.0s",
    ],
)
def test_a_credential_in_a_secrets_file_is_replaced_where_the_app_repeats_it(file):
    assert PASSWORD not in Written(DB, secret(file=file % PASSWORD), deployment(args=[PASSWORD])).text


def test_a_value_is_found_however_it_is_spelled():
    odd = 'Zq7 "a&b"'
    header = {"name": "Authorization", "value": f"Basic {encoded(f'me:{PASSWORD}')}"}
    written = Written(
        secret(a=PASSWORD, b=odd, c="hunter2", d=KEY),
        config(json=json.dumps({"a": odd}), yaml="key: |\n" + textwrap.indent(KEY, "  "), pem=json.dumps(KEY))
        | {"binaryData": {"file": encoded(f"x{PASSWORD}\n")}},
        {"kind": "Monitor", "metadata": {"name": "m"}, "spec": {"key": PASSWORD, "password": "hunter2"}},
        deployment(args=["mysql -phunter2"], livenessProbe={"httpGet": {"httpHeaders": [header]}}),
    )
    new, found = written.values(), written.objects["ConfigMap/c"]
    assert not re.search("Zq7[- ]|hunter2|OLDKEY|OLDLINE", written.text)
    assert found["binaryData"]["file"] == encoded(f"x{new['a']}\n")
    assert (found["data"]["yaml"], json.loads(found["data"]["pem"])) == (
        "key: |\n" + textwrap.indent(new["d"], "  "),
        new["d"],
    )
    assert encoded(f"me:{new['a']}") in written.text


def test_a_plain_word_is_replaced_only_where_it_is_a_value():
    text = "root /srv;\nadmin:\n  on: true\ncp /root/a /var/lib/postgresql --password=x\nttl 3600"
    login = secret(A="root", B="admin", C="password", D="postgresql", E="use_token: true\ntoken_ttl: 3600")
    written = Written(login, config(file=text, user="login: admin"), deployment())
    assert written.objects["ConfigMap/c"]["data"] == {"file": text, "user": f"login: {written.values()['B']}"}


def test_a_password_that_is_also_a_name_still_fits_its_servers():
    env = variables(POSTGRES_PASSWORD="postgres", POSTGRES_USER="postgres")
    written = Written(DB, secret(url="postgres://postgres:postgres@db/a"), deployment(image="postgres", env=env))
    user, password = (written.variables()[f"POSTGRES_{it}"] for it in ("USER", "PASSWORD"))
    assert written.values()["url"] == f"postgres://{user}:{password}@db.trial.svc/a"
    assert password != "postgres"


def test_a_given_password_goes_into_the_connection_string_too():
    login = secret(url=f"mysql://app:{PASSWORD}@db/a", password=PASSWORD)
    written = Written(DB, login, deployment(), secrets={"login/password": "for-tests"})
    assert written.values()["url"] == "mysql://app:for-tests@db.trial.svc/a"


def test_a_substitute_passes_the_checks_that_apps_make():
    login = secret(mail="ops@corp.io", id=str(uuid.uuid4()), strong="Str0ng!pass", port="8080", index="0")
    login["data"]["key"] = base64.b64encode("é \n".encode() * 7 + b"\xff" * 4).decode()
    new = Written(login, deployment(ports=[{"containerPort": 8080}])).values()
    assert (new["mail"].partition("@")[2], uuid.UUID(new["id"]).version) == ("example.com", 4)
    assert all(re.search(it, new["strong"]) for it in ("[a-z]", "[A-Z]", "[0-9]", "_"))
    assert (new["port"], new["index"], len(new["key"])) == ("8080", "0", 32)


def test_the_token_of_a_secret_that_is_dropped_is_replaced_too():
    account = secret(token=PASSWORD) | {"type": "kubernetes.io/service-account-token"}
    assert PASSWORD not in Written(account, config(kubeconfig=f"token: {PASSWORD}"), deployment()).text


def test_a_url_with_a_password_that_is_in_no_secret_is_pointed_out():
    assert "commit them: BROKER" in Written(deployment(env=variables(BROKER="amqp://a:hunter2@mq"))).text


def test_a_generated_secrets_name_loses_the_digest_of_its_values():
    name = "login-5h8f9k2dgt"
    written = Written(secret(name, a=PASSWORD), deployment(envFrom=[{"secretRef": {"name": name}}]))
    assert (written.text.count("name: login}"), "5h8f9k2dgt" in written.text) == (2, False)
