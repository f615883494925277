"""Reads an app's objects from manifests, a Kustomize folder, a Helm chart or a running namespace."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from holdfire.cluster.kube import Kube, RefusedError
from holdfire.cluster.live.remote import Remote
from holdfire.core.documents import Document, parse_documents, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import read_bytes
from holdfire.core.text import listed
from holdfire.evidence.manifests import Object, dig, is_built_in, mappings, pod_template
from holdfire.scaffold.app import TeamApp, name_of, slug, title
from holdfire.scaffold.rendering import CHART, KUSTOMIZATIONS, render_chart, render_kustomization
from holdfire.scaffold.shapes import checked_manifests
from holdfire.scenarios.dumps import without_servers_work
from holdfire.scenarios.workloads import SUFFIXES

_MOST_FILES = 2000
_PLAIN_NAME = re.compile(r"base|deploy(ment)?s?|kustomize|manifests|overlays|(k8s|kubernetes)\b.*", re.IGNORECASE)
_NOT_OF_AN_APP = ("events", "leases", "controllerrevisions", "endpointslices")
_INSTALL_HOOKS = {"pre-install", "post-install"}


@dataclass(frozen=True)
class Source:
    """Where an app is, as the user gave it."""

    place: str
    values: Sequence[Path] = ()
    settings: Sequence[str] = ()
    context: str | None = None
    kubeconfig: str | None = None


def read_app(source: Source, report: Callable[[str], None]) -> TeamApp:
    path = Path(source.place).expanduser()
    is_chart = source.context is None and ((path / CHART).is_file() or (path.suffix == ".tgz" and path.is_file()))
    if (source.values or source.settings) and not is_chart:
        raise InvalidInputError(f"--values and --set are for a Helm chart, and {source.place} is none.", "Omit them.")
    if source.context is not None:
        app = _running(source.place.rpartition("/")[2], source.context, source.kubeconfig)
    elif source.kubeconfig or not (source.place and path.exists()):
        raise InvalidInputError(
            f"{source.place!r} is no file or folder, and no context is named." * (not path.exists())
            or "--kubeconfig does not say which cluster to read.",
            "To read a namespace, write --from NAMESPACE --kube-context NAME. The current context is never used.",
        )
    elif is_chart:
        name, text = render_chart(path, source.values, source.settings, report)
        app = TeamApp(name, [it for it in _rendered(text, path) if _is_installed(it)])
    elif any((path / name).is_file() for name in KUSTOMIZATIONS):
        app = TeamApp(_name(path), _rendered(render_kustomization(path, report), path))
    else:
        app = _written(path)
    app.objects = without_servers_work(app.objects)
    if not app.workloads:
        raise InvalidInputError(
            f"There is no Deployment, StatefulSet or DaemonSet with pods in {source.place}.",
            "Give a folder of manifests, a Kustomize folder or a Helm chart, or a namespace with --kube-context.",
        )
    return app


def _name(path: Path) -> str:
    path = path.resolve()
    names = (path.stem if path.is_file() else path.name, *(parent.name for parent in path.parents))
    return slug(next(name for name in names if not _PLAIN_NAME.fullmatch(name)))


def _documents(text: str, path: Path) -> Iterator[Document]:
    return parse_documents(text, path, last_key_wins=True)


def _rendered(text: str, path: Path) -> list[Object]:
    documents = _documents(text, Path(f"{path} (rendered).yaml"))
    return [item for document in documents for item in checked_manifests(document)]


def _is_installed(item: Object) -> bool:
    hooks = dig(item, "metadata", "annotations", "helm.sh/hook")
    return not hooks or bool(_INSTALL_HOOKS & {it.strip() for it in str(hooks).split(",")})


def _written(path: Path) -> TeamApp:
    inside = (it for it in path.rglob("*") if not any(part[0] == "." for part in it.relative_to(path).parts))
    files = sorted(it for it in inside if it.suffix.lower() in SUFFIXES and it.is_file()) if path.is_dir() else [path]
    if built := [str(it.parent) for it in files if it.name in (CHART, *KUSTOMIZATIONS)]:
        raise InvalidInputError("There are charts or Kustomize folders here.", f"Give one: {listed(built)}.", file=path)
    if len(files) > _MOST_FILES:
        raise InvalidInputError(f"There are over {_MOST_FILES:,} files here.", "Give the manifests' folder.", file=path)
    app, others = TeamApp(_name(path), []), []
    folders: dict[Path, list[Object]] = defaultdict(list)
    for file in files:
        if not re.search(rb"kind\W*:", read_bytes(file).replace(b"\0", b"")):  # It need not even be valid.
            others.append(file.name)
            continue
        for document in _plain_documents(file):
            if dig(document.data, "kind") == "Config" and dig(document.data, "contexts"):
                remedy = f"Write --from NAMESPACE --kube-context NAME --kubeconfig {file}."
                raise InvalidInputError("This is a kubeconfig.", remedy, file=file)
            if dig(document.data, "kind") and (dig(document.data, "metadata") or dig(document.data, "items")):
                folders[file.parent] += checked_manifests(document)
            else:
                others.append(file.name)
    # `kubectl apply -f` reads the top alone. Below it may lie more parts of the app, or other versions of it.
    at_the_top = {*map(_part, folders.get(path, ()))}
    for folder, objects in folders.items():
        if folder != path and at_the_top.intersection(map(_part, objects)):
            app.notes.append(f"The folder {folder.relative_to(path)} is not read, since it repeats what is above it")
        else:
            app.objects += objects
    app.notes += [f"Not manifests, so not read: {listed(others)}"] * bool(others)
    return app


def _plain_documents(file: Path) -> list[Document]:
    text = read_text(file)
    try:
        return list(_documents(text, file))
    except InvalidInputError as error:
        if not re.search(r"(?m)(^|: |- )\s*{[{%]", text):
            raise
        remedy = "If it is a template, render it first, or give --from the folder of its Chart.yaml."
        raise InvalidInputError(error.cause, remedy, file=file, line=error.line) from None


def _part(item: Object) -> str:
    return name_of(item) if pod_template(item) else title(item)


def _running(namespace: str, context: str, kubeconfig: str | None) -> TeamApp:
    """Sends nothing but GET."""
    if slug(namespace) != namespace[:40].strip("-"):
        raise InvalidInputError(f"{namespace!r} is not a namespace's name.", "With --kube-context, --from takes one.")
    app, forbidden = TeamApp(slug(namespace), []), []
    with closing(Kube(Remote.of_context(context, kubeconfig))) as kube:
        for resource in kube.resources():
            is_wanted = resource.plural not in _NOT_OF_AN_APP and not resource.group.endswith("metrics.k8s.io")
            if resource.namespaced and resource.listable and is_wanted:
                try:
                    app.objects += [{"apiVersion": resource.api_version, **it} for it in kube.find(resource, namespace)]
                except RefusedError:
                    forbidden.append(resource.plural)
        app.objects += _rights_beyond(app, namespace, kube)
    if "deployments" in forbidden:
        raise InvalidInputError(
            f"The context {context} may not list the Deployments in {namespace}.", "Give it the ClusterRole `view`."
        )
    app.notes += [f"The context may not list, so the app lacks its {listed(forbidden, 8)}"] * bool(forbidden)
    return app


def _rights_beyond(app: TeamApp, namespace: str, kube: Kube) -> list[Object]:
    """The cluster-wide bindings of the app's accounts, and the ClusterRoles that no new cluster has."""
    found: list[Object] = []
    with suppress(RefusedError):  # An identity that is confined to the namespace.
        for binding in kube.find("ClusterRoleBinding"):
            subjects = [it for it in mappings(binding.get("subjects")) if it.get("namespace") == namespace]
            if subjects and not is_built_in(binding):
                found.append({"apiVersion": "rbac.authorization.k8s.io/v1", **binding, "subjects": subjects})
        roles = (it["roleRef"] for it in (*found, *app.of_kind("RoleBinding")))
        for name in sorted({it["name"] for it in roles if it["kind"] == "ClusterRole"}):
            role = kube.get("ClusterRole", name)
            if role and not is_built_in(role):
                found.append(role)
    return found
