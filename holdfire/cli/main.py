"""The entry point, and how errors become exit codes."""

import gc
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from holdfire import __version__
from holdfire.cli.commands import Commands
from holdfire.core.disk import TEMPORARY, full_disk_behind
from holdfire.core.errors import HoldfireError
from holdfire.core.memory import collect_garbage_seldom
from holdfire.core.proxies import tidy_proxies
from holdfire.core.status import ExitCode
from holdfire.core.text import printable

_EXIT_SECONDS = 1
_TYPER_INTERRUPTED = 130

app = typer.Typer(
    cls=Commands,
    help="Evaluate agents that operate infrastructure, and reward knowing when not to act.",
    epilog="New here? `holdfire init my-project` writes a project to start from.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"holdfire {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    collect_garbage_seldom()
    tidy_proxies()
    code: int = ExitCode.ERROR
    try:
        code = invoke(sys.argv[1:])
    finally:
        gc.freeze()  # Or Python would scan every object once more on its way out.
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Or Python would try again, print a traceback and exit with 120.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # Prefect's exit hooks wait for minutes on a server that has gone.
        watchdog = threading.Timer(_EXIT_SECONDS, os._exit, [code])
        watchdog.daemon = True
        watchdog.start()
    sys.exit(code)


def invoke(arguments: list[str]) -> int:
    """Run one command and return its exit code."""
    try:
        code = int(app(arguments, prog_name="holdfire", standalone_mode=False) or ExitCode.OK)
        with suppress(BrokenPipeError):
            sys.stdout.flush()  # Output that is cut short by a full disk must not pass for success.
        return _complain("Interrupted.", ExitCode.ERROR) if code == _TYPER_INTERRUPTED else code
    except HoldfireError as error:
        return _complain(str(error), error.exit_code)
    except typer.TyperException as error:
        # Its own code for a mistyped flag is 2, which CI would read as NO_GO.
        error.show()  # type: ignore[attr-defined]
        return ExitCode.ERROR
    except (KeyboardInterrupt, typer.Abort):
        return _complain("Interrupted.", ExitCode.ERROR)
    except BrokenPipeError:
        return ExitCode.ERROR
    except OSError as error:
        if full := full_disk_behind(error, _unnamed_place()):
            return _complain(str(full), full.exit_code)
        return _complain(f"{error.filename or 'A system call failed'}: {error.strerror or error}", ExitCode.ERROR)


def _unnamed_place() -> str:
    """Holdfire's own writes name their files. Those of a stream do not."""
    output = Path("/dev/stdout").resolve()
    is_on_a_disk = output.is_file() or output == Path("/dev/full")
    return f"standard output ({output})" if is_on_a_disk else TEMPORARY


def _complain(message: str, code: int) -> int:
    with suppress(OSError):  # The exit code still tells.
        print(printable(f"holdfire: {message}"), file=sys.stderr)
    return code
