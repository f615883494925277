"""holdfire gate"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import JsonOption, PolicyOption, PublicKeyOption, RunArgument, open_run, policy_from
from holdfire.cli.printing import print_json, print_report
from holdfire.core.errors import InvalidInputError
from holdfire.core.memory import bulk_work
from holdfire.core.text import suggestion

if TYPE_CHECKING:
    from holdfire.provenance.run import Run

Demand = tuple[str | None, str, str]
"""An agent, or None for all of them; a key of the policy; its value."""


def gate(
    run: RunArgument,
    policy: PolicyOption = None,
    require_image: Annotated[
        list[str] | None, typer.Option(metavar="[AGENT=]DIGEST", help="The image that the agent must have run in.")
    ] = None,
    require_fingerprint: Annotated[
        list[str] | None, typer.Option(metavar="[AGENT=]HEX", help="The fingerprint that the agent must have.")
    ] = None,
    max_age: Annotated[str | None, typer.Option(metavar="AGE", help="How old the run may be, as in 36h or 7d.")] = None,
    public_key: PublicKeyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decide on a run from its sealed records.

    Exits 0 for GO_CANDIDATE, 2 for NO_GO, 3 for REVIEW."""
    from holdfire.grading.policy import checked_age, checked_fingerprint, checked_image, stored_policy
    from holdfire.grading.report import build_report

    demands = [
        *_demands("require_image", require_image or [], checked_image),
        *_demands("require_fingerprint", require_fingerprint or [], checked_fingerprint),
        *_demands("max_age", [] if max_age is None else [max_age], checked_age),
    ]
    with bulk_work():
        stored = open_run(run, public_key)
        applied = policy_from(policy) or stored_policy(stored)
        for agent, key, value in demands:
            applied = applied.demanding(key, value, _known(agent, stored))
        report = build_report(stored, applied)
    if as_json:
        print_json(report, exclude={"trials", "unfinished"})
    else:
        print_report(report)
    raise typer.Exit(report.gate.exit_code)


def _demands(key: str, written: list[str], checked: Callable[[str], str]) -> Iterator[Demand]:
    """Those for all agents come first, so that one for a named agent wins."""
    flag, named = f"--{key.replace('_', '-')}", set[str]()
    for agent, equals, value in sorted(text.rpartition("=") for text in written):
        if agent in named:
            remedy = "Give it once for each agent, as AGENT=VALUE."
            raise InvalidInputError(f"{flag} is given twice for {agent or 'all agents'}.", remedy)
        named.add(agent)
        try:
            yield agent if equals else None, key, checked(value)
        except ValueError as error:
            raise InvalidInputError(f"{flag} {error}.", f"It was {value!r}.") from error


def _known(agent: str | None, run: "Run") -> str | None:
    """A demand on an agent that is not there would be met by any run."""
    if agent is not None and agent not in (names := {trial.agent for trial in run.plan.trials}):
        raise InvalidInputError(f"Run {run.plan.run_id} has no agent {agent!r}.", suggestion(agent, names))
    return agent
