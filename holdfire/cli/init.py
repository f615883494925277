"""holdfire init"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_fields, print_json, print_lines
from holdfire.core.errors import InvalidInputError
from holdfire.core.status import ExitCode
from holdfire.core.text import counted

if TYPE_CHECKING:
    from holdfire.scaffold.suite import Request

_PROJECT = Path(__file__).with_name("project")
_SUITE = "suite"
_RUN = "  holdfire run --fleet fleet.yaml --policy policy.yaml"


def init(
    folder: Annotated[Path, typer.Argument(help="Made if it does not exist.")] = Path(),
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="Make the suite from your app: manifests, a Kustomize folder, a Helm chart, or a namespace.",
        ),
    ] = None,
    kube_context: Annotated[
        str | None, typer.Option(metavar="NAME", help="SOURCE is a namespace of this context. It is only read.")
    ] = None,
    kubeconfig: Annotated[str | None, typer.Option(metavar="FILE", help="The file that has the context.")] = None,
    values: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A chart's values. Repeatable.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As in Helm. Repeatable.")
    ] = None,
    secret: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME/KEY=VALUE", help="A test value for a Secret, or @FILE. It is written. Repeatable."),
    ] = None,
    substitute: Annotated[
        list[str] | None,
        typer.Option(metavar="WANTED=YOURS", help="An image to run in another's place, or `bundled`. Repeatable."),
    ] = None,
    per_fault: Annotated[int, typer.Option(min=1, max=50, help="How many scenarios of each kind to keep.")] = 1,
    jobs: Annotated[int | None, typer.Option(min=1, max=64, help="How many scenarios to check at once.")] = None,
    as_json: JsonOption = False,
) -> int:
    """Write a small working project: a suite, an agent, a fleet file, a policy and the deployments."""
    if source is not None:
        from holdfire.scaffold.sources import Source
        from holdfire.scaffold.suite import Request

        place = Source(source, values or (), settings or (), kube_context, kubeconfig)
        return _from_app(folder, Request(place, _secrets(secret or []), substitute or (), per_fault, jobs), as_json)
    if any((kube_context, kubeconfig, values, settings, secret, substitute, per_fault != 1, jobs)):
        raise InvalidInputError("These options are for a suite that is made from your app.", "Add --from SOURCE.")
    files = _project_files(folder)
    if taken := [str(target) for target in files if os.path.lexists(target)]:
        raise _exists(taken)
    _copy(files)
    if as_json:
        print_fields(files=[*map(str, files)])
    else:
        print_lines([*(f"Wrote {target}" for target in files), "", f"Next, in {folder.absolute()}:"])
        print_lines([f"  holdfire check {_SUITE}", _RUN])
    return ExitCode.OK


def _from_app(folder: Path, request: "Request", as_json: bool) -> int:
    import signal

    from holdfire.scaffold.suite import make_suite, write_files

    suite = folder / _SUITE
    if os.path.lexists(suite) and not (suite.is_dir() and not any(suite.iterdir())):
        raise _exists([str(suite)])
    folder.mkdir(parents=True, exist_ok=True)  # If that fails, it does so before the minutes that a check takes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    made = make_suite(request, lambda activity: print_lines([activity], sys.stderr))
    # A project that is there already keeps its fleet, policy and agent.
    files = {to: it for to, it in _project_files(folder).items() if to.parent != suite and not os.path.lexists(to)}
    if made.proven:
        write_files(suite, made.files)
        _copy(files)
    if as_json:
        print_json(made, exclude={"files"})
        return ExitCode.OK if made.proven else ExitCode.NO_GO
    sections = {
        f"{made.app}, fitted to a trial": made.notes,
        "Images": made.images,
        "Left out": [f"{it.name}: {it.reason}" for it in made.left_out],
        f"{counted(len(made.proven), 'scenario')} proven, with seed {made.seed}": made.proven,
    }
    print_lines(line for name, items in sections.items() if items for line in ("", f"{name}:", *_indented(items)))
    if not made.proven:
        print_lines(["", "No scenario was proven, so nothing was written."])
        return ExitCode.NO_GO
    print_lines(["", *(f"Wrote {it}" for it in (suite, *files)), "", f"Next, in {folder.absolute()}:", _RUN])
    return ExitCode.OK


def _indented(items: Iterable[object]) -> list[str]:
    return [f"  {item}" for item in items]


def _secrets(written: list[str]) -> dict[str, str]:
    from holdfire.core.documents import read_text

    found = {}
    for item in written:
        place, equals, value = item.partition("=")
        if not (equals and all(place.partition("/"))):
            raise InvalidInputError("A --secret is not NAME/KEY=VALUE.", "Write it as --secret db/password=for-tests.")
        found[place] = read_text(Path(value[1:]).expanduser()) if value.startswith("@") else value
    return found


def _project_files(folder: Path) -> dict[Path, Path]:
    from holdfire.server.state import DEPLOYMENTS

    files = {folder / path.relative_to(_PROJECT): path for path in sorted(_PROJECT.rglob("*")) if path.is_file()}
    if not os.path.lexists(folder / DEPLOYMENTS.name):  # A team may have one already, for flows of its own.
        files[folder / DEPLOYMENTS.name] = DEPLOYMENTS
    return files


def _copy(files: dict[Path, Path]) -> None:
    for target, source in files.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(source.read_bytes())


def _exists(taken: list[str]) -> InvalidInputError:
    return InvalidInputError(f"Nothing was written, because this exists: {', '.join(taken)}.", "Choose another folder.")
