"""holdfire schemas"""

import json
from pathlib import Path
from typing import Annotated

import typer

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import suggestion


def schemas(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The schema to print.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write NAME.schema.json files to this folder.")] = None,
) -> None:
    """List, print or write the JSON Schemas of Holdfire's files."""
    from holdfire.cli.json_schemas import READ, WRITTEN, schema_of
    from holdfire.reports.write import write_file

    names = [*WRITTEN, *READ]
    if name is not None and name not in names:
        raise InvalidInputError(f"There is no schema {name!r}.", suggestion(name, names))
    if out:
        for each in [name] if name else names:
            write_file(out / f"{each}.schema.json", [json.dumps(schema_of(each), indent=2), "\n"])
    else:
        print(json.dumps(schema_of(name), indent=2) if name else "\n".join(names))
