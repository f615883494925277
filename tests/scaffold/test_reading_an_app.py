"""Each kind of source gives its objects, by the real Helm and kubectl, and bad ones are refused."""

import shutil

import pytest

from holdfire.cli.main import invoke
from holdfire.core.errors import InvalidInputError
from holdfire.scaffold.app import title
from holdfire.scaffold.sources import Source, read_app
from tests.support.apps import LIBRARY
from tests.support.trials import write

WEB = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: web, image: "busybox:1.37"}]}}}
"""


def read(place, **options):
    return read_app(Source(str(place), **options), lambda _: None)


def files(folder, **texts):
    for name, text in texts.items():
        path = folder / name.replace("__", "/")
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path.parent, f"{path.name}.yaml", text)
    return folder


def test_a_chart_is_rendered_with_its_values_and_without_its_tests(tmp_path):
    chart = shutil.copytree(LIBRARY, tmp_path / "chart")
    hook = "{kind: Pod, metadata: {name: %s, annotations: {helm.sh/hook: %s}}, spec: {containers: [{image: a}]}}"
    files(chart, templates__a=hook % ("a", "test"), templates__b=hook % ("b", "pre-delete"))
    values = files(tmp_path, values="services: {front: null}") / "values.yaml"
    app = read(chart, values=[values], settings=["replicas=7"])
    assert (app.name, app.of_kind("Pod")) == ("library", [])
    assert [it["spec"]["replicas"] for it in app.workloads] == [7] * 4


def test_an_overlay_brings_its_base_and_its_generators_files(tmp_path):
    overlay = "{resources: [../../base], namePrefix: eu-, configMapGenerator: [{name: c, files: [k=../../x.yaml]}]}"
    files(
        tmp_path, base__web=WEB, base__kustomization="resources: [web.yaml]", overlays__eu__kustomization=overlay, x="1"
    )
    app = read(tmp_path / "overlays/eu")
    assert [title(it)[:14] for it in app.objects] == ["ConfigMap/eu-c", "Deployment/eu-"]


def test_what_cannot_be_rendered_says_why(tmp_path):
    with pytest.raises(InvalidInputError, match=r"(?s)could not render this.*gone\.yaml.*kubectl kustomize"):
        read(files(tmp_path, kustomization="resources: [gone.yaml]"))


def test_a_folder_is_read_to_its_depths_without_what_is_no_manifest(tmp_path):
    app = read(files(tmp_path / "shop/k8s", web__main=WEB, compose="services: {}"))
    assert (app.name, [*map(title, app.objects)]) == ("shop", ["Deployment/web"])
    assert "compose.yaml" in app.notes[0]


def test_a_folder_below_that_repeats_the_app_is_another_version_of_it(tmp_path):
    app = read(
        files(tmp_path, web=WEB, old__web=WEB.replace("Deployment", "ReplicaSet"), db__db=WEB.replace("web", "db"))
    )
    assert sorted(map(title, app.objects)) == ["Deployment/db", "Deployment/web"]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ({}, [], "no Deployment"),
        ({"a": "kind: [Deployment"}, [], "not valid YAML"),
        ({"a": "{kind: Config, contexts: [{name: a}]}"}, [], "This is a kubeconfig"),
        ({"one__Chart": "name: one"}, [], "Give one: "),
        ({"a": WEB}, ["--set", "a=b"], "for a Helm chart"),
        ({"a": WEB}, ["--secret", "hunter2"], "NAME/KEY=VALUE"),
        ({"a": WEB}, ["--kubeconfig", "x"], "--kube-context NAME"),
        ({"a": WEB.replace("busybox", "nowhere/web")}, [], "lacks the app's images: nowhere/web:1.37"),
    ],
)
def test_a_source_that_cannot_be_used_is_refused_and_nothing_is_written(tmp_path, capsys, texts, options, message):
    (source := tmp_path / "source").mkdir()
    assert invoke(["init", str(tmp_path / "out"), "--from", str(files(source, **texts)), *options]) == 4
    assert message in capsys.readouterr().err
    assert not list((tmp_path / "out").glob("*"))


def test_a_suite_that_exists_is_never_overwritten(tmp_path, capsys):
    assert invoke(["init", str(files(tmp_path, suite__mine="id: mine")), "--from", str(LIBRARY)]) == 4
    assert "Nothing was written" in capsys.readouterr().err


def test_a_file_that_is_no_manifest_need_not_be_valid(tmp_path):
    assert "ci.yaml" in read(files(tmp_path, web=WEB, ci="{% if a %}\nb: !reference [c")).notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WEB.replace("{name: web}", "{name: web, annotations: [a]}"), "metadata.annotations is not a mapping"),
        (WEB.replace('"busybox:1.37"', "null"), "names no image"),
        ("{kind: Deployment, metadata: {name: web}}", "Deployment/web has no containers"),
        (WEB.replace("{name: web}", "\n  name: {{ .Release.Name }}"), "render it first"),
        ("{kind: secret, metadata: {name: a}, stringData: {a: hunter2}}", "Write Secret"),
        ("{kind: Secret, metadata: {name: a}, stringData: hunter2}", "stringData is not a mapping"),
        ("{kind: Secret, metadata: {name: a}, stringData: {a: *hunter2}}", "quote the text"),
    ],
)
def test_a_malformed_manifest_is_refused_with_its_place_and_without_its_values(tmp_path, text, message):
    with pytest.raises(InvalidInputError, match=rf"(?s)web\.yaml:\d.*{message}") as refusal:
        read(files(tmp_path, web=text))
    assert "hunter2" not in str(refusal.value)
