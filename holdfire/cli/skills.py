"""holdfire skills"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_fields, print_json, print_lines
from holdfire.skills.catalogue import Assistant, bundled_skills

app = typer.Typer(help="Teach a coding assistant to use Holdfire.", no_args_is_help=True, rich_markup_mode=None)

Skills = Annotated[
    list[str] | None, typer.Argument(metavar="[SKILL]...", autocompletion=completion.skills, help="Default: all.")
]
Project = Annotated[Path, typer.Option(metavar="DIR", help="Nothing outside this folder is touched.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check everything, and change nothing.")]


@app.command("list")
def list_skills(as_json: JsonOption = False) -> None:
    """List the skills."""
    skills = [{"name": skill.name, "description": skill.description} for skill in bundled_skills()]
    if as_json:
        folders = {assistant: str(assistant.folder) for assistant in Assistant}
        print_fields(skills=skills, assistants=folders)
        return
    width = max(len(skill["name"]) for skill in skills)
    for skill in skills:
        print(f"{skill['name']:{width}}  {skill['description'].partition(' Use ')[0]}")


@app.command()
def install(
    assistant: Annotated[list[Assistant], typer.Option(help="Whose folder to install into. Repeatable.")],
    skills: Skills = None,
    project: Project = Path(),
    dry_run: DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Copy skills into a project, all or none. No file is overwritten."""
    from holdfire.skills import installer

    done = installer.install(project, assistant, skills or (), dry_run)
    if as_json:
        print_json(done)
    else:
        verb = "Would install" if dry_run else "Installed"
        print_lines(_lines({verb: done.installed, "Already there": done.already_there}))


@app.command()
def uninstall(
    skills: Skills = None,
    assistant: Annotated[list[Assistant] | None, typer.Option(help="Repeatable. Default: all.")] = None,
    project: Project = Path(),
    dry_run: DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Remove the skills that Holdfire installed, except those that were edited."""
    from holdfire.skills import installer

    done = installer.uninstall(project, assistant or list(Assistant), skills or (), dry_run)
    if as_json:
        print_json(done)
    else:
        verb = "Would remove" if dry_run else "Removed"
        print_lines(_lines({verb: done.removed, "Kept, because they were edited": done.kept_modified}))


def _lines(groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The first group is shown even when it is empty."""
    for position, (heading, paths) in enumerate(groups.items()):
        if paths or not position:
            yield f"{heading}: {len(paths)}"
            yield from (f"  {path}" for path in paths)
