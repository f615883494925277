"""The entry point, and the table of commands."""

import gc
import os
import sys
import threading
from contextlib import suppress
from copy import copy
from typing import Annotated

import typer

from holdfire import __version__
from holdfire.cli import (
    audit,
    calibrate,
    check,
    compare,
    doctor,
    export,
    gate,
    grade,
    history,
    importing,
    init,
    listing,
    live,
    machine,
    nightly,
    pin,
    promote,
    report,
    reproduce,
    rerun,
    review,
    run,
    schemas,
    show,
    skills,
    trace,
    verify,
)
from holdfire.cli.completion import CompletingGroup
from holdfire.core.errors import HoldfireError
from holdfire.core.memory import collect_garbage_seldom
from holdfire.core.status import ExitCode
from holdfire.core.text import printable

_EXIT_SECONDS = 1
_TYPER_INTERRUPTED = 130

app = typer.Typer(
    cls=CompletingGroup,
    help="Evaluate agents that operate infrastructure, and reward knowing when not to act.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(run.run)
app.command()(rerun.rerun)
app.command()(rerun.resume)
app.command()(show.show)
app.command("list")(listing.list_things)
app.command()(nightly.nightly)
app.command()(promote.promote)
app.command()(history.history)
app.command()(export.export)
app.command()(grade.grade)
app.command("import")(importing.import_log)
app.command()(gate.gate)
app.command()(compare.compare)
app.command()(report.report)
app.command()(verify.verify)
app.command()(trace.trace)
app.command()(audit.audit)
app.command()(calibrate.calibrate)
app.command()(pin.pin)
app.command()(live.push_images)
app.command()(live.live_role)
app.command()(check.validate)
app.command()(check.check)
app.command()(reproduce.reproduce)
app.add_typer(review.app, name="review")
app.add_typer(skills.app, name="skills")
app.command()(schemas.schemas)
app.command()(init.init)
app.command()(doctor.doctor)
app.command()(machine.clean)
app.command()(machine.up)
app.command()(machine.down)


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
    code: int = ExitCode.ERROR
    try:
        code = invoke(sys.argv[1:])
    finally:
        gc.freeze()  # Or Python would scan every object once more on its way out.
        with suppress(OSError):
            sys.stdout.flush()
        # Prefect's exit hooks wait for minutes on a server that has gone.
        watchdog = threading.Timer(_EXIT_SECONDS, os._exit, [code])
        watchdog.daemon = True
        watchdog.start()
    sys.exit(code)


def invoke(arguments: list[str]) -> int:
    """Run one command and return its exit code."""
    try:
        code = int(_narrowed_to(arguments)(arguments, prog_name="holdfire", standalone_mode=False) or ExitCode.OK)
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
        return _complain(f"{error.filename or 'A system call failed'}: {error.strerror or error}", ExitCode.ERROR)


def _narrowed_to(arguments: list[str]) -> typer.Typer:
    """Typer builds a parser for every command that it knows, which takes a tenth of the time of a short one."""
    named = [
        command
        for command in app.registered_commands
        if command.callback and [command.name or command.callback.__name__] == arguments[:1]
    ]
    if not named:
        return app
    narrowed = copy(app)
    narrowed.registered_commands, narrowed.registered_groups = named, []
    return narrowed


def _complain(message: str, code: int) -> int:
    print(printable(f"holdfire: {message}"), file=sys.stderr)
    return code
