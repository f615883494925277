"""holdfire reproduce"""

from typing import Annotated, Literal

import typer

from holdfire.cli.claim_output import checked, print_claim, tell
from holdfire.cli.options import JsonOption, Names
from holdfire.core.errors import InvalidInputError


def reproduce(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A PDF, Markdown or text file, or an arXiv id.")],
    claim: Annotated[str | None, typer.Option(metavar="TEXT", help="Which claim to test.")] = None,
    model: Annotated[str | None, typer.Option(metavar="PROVIDER/NAME", envvar="HOLDFIRE_MODEL")] = None,
    data: Annotated[Names, typer.Option(metavar="FILE", help="Data that the paper does not print. Repeatable.")] = None,
    tolerance: Annotated[float | None, typer.Option(help="Default: what rounds to the printed digits.")] = None,
    executor: Annotated[Literal["docker", "agentcore"], typer.Option(help="Where the plan runs.")] = "docker",
    allow: Annotated[Names, typer.Option(metavar="PACKAGE", help="By import name. Repeatable.")] = None,
    image: Annotated[str | None, typer.Option(metavar="DIGEST", help="An image with the allowed packages.")] = None,
    budget: Annotated[float, typer.Option(min=0.1, max=240, metavar="SECONDS", help="For the plan.")] = 30,
    as_json: JsonOption = False,
) -> int:
    """Turn one claim in a paper into a plan, and pause it for review.

    Exits 3 when it has paused, 2 when the policy blocks the plan."""
    from holdfire.claims.intake import Intake, ReproduceRequest
    from holdfire.claims.sources import read_paper
    from holdfire.flows.launch import launch

    if not model:
        read_paper(source)  # A source that cannot be used is the first thing to know.
        raise InvalidInputError("No model is named.", "Give --model provider/NAME, or set HOLDFIRE_MODEL.")
    if strange := [name for name in allow or () if not name.isidentifier()]:
        raise InvalidInputError(f"{strange[0]!r} is not an import name.", "Write sklearn, say, not scikit-learn.")
    allowance = {"packages": allow or (), "image": image, "seconds": budget}
    options = {"claim": claim, "data": data or (), "tolerance": tolerance, "executor": executor, "allow": allowance}
    intake = Intake(checked(ReproduceRequest, source=source, model=model, **options), tell)
    tell(f"asking {model} to extract, plan and critique")
    with launch() as launcher:
        from prefect import tags

        from holdfire.flows.reproduce import flow_for

        with tags(intake.provenance.label.value):
            reproduction = launcher.call(flow_for(intake), intake).result()
    return print_claim(reproduction, as_json)
