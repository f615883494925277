"""The files of a suite that was made from an app, in a form that people can read and edit."""

from collections.abc import Sequence
from typing import Any

import yaml

from holdfire.core.text import one_line
from holdfire.evidence.manifests import Object
from holdfire.scaffold.app import NAMESPACE, TeamApp, rewritten
from holdfire.scaffold.drafts import OWN, Draft
from holdfire.scaffold.survey import Survey
from holdfire.scenarios.probes import NONCE
from holdfire.scenarios.templates import escaped

_WIDTH = 120
_ONE_LINE = 100


class _Dumper(yaml.SafeDumper):
    """Writes what is short on one line, and scripts as blocks."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def serialize(self, node: yaml.Node) -> None:
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = False
        super().serialize(node)

    def represent_data(self, data: Any) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = len(text := str(data)) <= _ONE_LINE and "\\n" not in text
        elif isinstance(node, yaml.ScalarNode) and isinstance(data, str):
            node.style = "|" if "\n" in data or data.startswith("kubectl ") else "'" if _may_mislead(data) else None
        return node


def _may_mislead(text: str) -> bool:
    """kubectl, unlike PyYAML, takes these for numbers and booleans."""
    return text in ("y", "Y", "n", "N") or (text[:1].isdigit() and text.lower().replace("e", "", 1).isdigit())


def app_files(app: TeamApp, survey: Survey) -> dict[str, str]:
    keys = {
        "schema_version": 2,
        "cluster": "own" if app.own_cluster else None,
        "workload": [f"{app.name}.yaml"],
        "images": app.images,
        "setup": [{"wait": probe} for probe in survey.done],
        "healthy": survey.healthy,
    }
    notes = "".join(f"# - {one_line(note, 600)}\n" for note in app.notes)
    return {
        f"apps/{app.name}.yaml": f"# {app.name}, fitted to a trial:\n{notes}{_dumped(app.objects)}",
        f"apps/{app.name}.app.yaml": "# What the scenarios share. `healthy` must be true before a fault, and after a "
        "repair.\n" + _dumped([{key: it for key, it in keys.items() if it}], probes=True),
    }


def scenario_file(draft: Draft, app: TeamApp) -> dict[str, str]:
    head = {"schema_version": 2, "id": draft.id, "title": draft.keys["title"], "app": f"apps/{app.name}.app.yaml"}
    return {f"{draft.id}.yaml": _dumped([head | draft.keys], probes=True)}


def _dumped(documents: Sequence[Object], probes: bool = False) -> str:
    """The app's own braces stay text."""

    def template(text: str, _: tuple[str, ...]) -> str:
        ours = text.startswith(OWN) or (probes and text.endswith(NONCE))
        return str(text.removeprefix(OWN) if ours else escaped(text)).replace(NAMESPACE, "{{ namespace }}")

    templates = [rewritten(it, template) for it in documents]
    return yaml.dump_all(templates, Dumper=_Dumper, sort_keys=False, width=_WIDTH, allow_unicode=True)
