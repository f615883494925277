"""holdfire pin"""

from functools import cache
from pathlib import Path
from typing import Annotated

import typer


def pin(fleet: Annotated[Path, typer.Argument(metavar="[FLEET]", help="The fleet file.")] = Path("fleet.yaml")) -> None:
    """Rewrite a fleet file's image tags to digests. Comments and layout are kept."""
    from holdfire.core.files import expanded, write_atomically
    from holdfire.core.text import printable
    from holdfire.engine.connection import connect
    from holdfire.fleet.pinning import digest_of, pinned

    engine, path = cache(connect), expanded(fleet)
    content, pins = pinned(path, lambda tag: digest_of(engine(), tag))
    if not pins:
        print("No image is named by a tag.")
        return
    mode = path.stat().st_mode
    write_atomically(path.resolve(), [content])
    path.chmod(mode)
    for each in pins:
        print(printable(f"{fleet}:{each.line}: {each.tag} is now {each.digest}"))
