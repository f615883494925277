"""holdfire view"""

import sys
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_fields, print_lines


def view(
    run: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN]", autocompletion=completion.runs, help="The run to begin at. An export or a path is added."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="Default: always the same for this home. 0: any free one.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open", help="Open it in your browser.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Read this home's runs in a browser, and follow those that are going on. It only reads, and stays on loopback."""
    import webbrowser

    from holdfire.core.settings import Settings
    from holdfire.provenance.inspection import open_plan
    from holdfire.provenance.locating import located
    from holdfire.viewer.address import listen, port_of, token_of
    from holdfire.viewer.catalogue import Catalogue
    from holdfire.viewer.server import serve

    settings, extra, page = Settings(), {}, "index.html"
    if run is not None:
        with located(run, settings.home) as folder:
            run_id = open_plan(folder)[0].plan.run_id
        extra, page = {run_id: folder.absolute()}, f"runs/{quote(run_id, safe='')}/report.html"
    token = token_of(settings.home, settings.cache)
    port = settings.viewer_port if port is None else port
    with listen(port_of(token) if port is None else port, insist=port is not None) as listener:
        root = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}"
        if as_json:
            print_fields(url=f"{root}/{page}", reports_url=root)
            sys.stdout.flush()
        else:
            print_lines([f"Viewer: {root}/{page}", "Ctrl+C ends it."])
        if browser:
            webbrowser.open(f"{root}/{page}")
        with suppress(KeyboardInterrupt):
            serve(listener, Catalogue(settings.home, extra), token)
