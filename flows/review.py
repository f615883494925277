"""Deciding a paused claim from the Prefect UI."""

from typing import Literal

from prefect import flow

from holdfire.claims.review import Changes, Ruling, decide
from holdfire.claims.store import ClaimStore
from holdfire.core.settings import Settings
from holdfire.flows.reproduce import shown
from holdfire.provenance.reproduction import Reproduction
from holdfire.server.flow_startup import check_in


@flow(name="review", flow_run_name="{decision} {claim}", persist_result=False)
def review(
    claim: str,
    decision: Literal["approve", "reject", "modify"],
    by: str,
    plan: str | None = None,
    note: str | None = None,
    changes: Changes | None = None,
) -> Reproduction:
    """Approve, reject or modify a paused claim.

    Args:
        claim: Its id, a unique prefix, or latest.
        decision: An approval runs the plan once. A modified plan waits for an approval of its own.
        by: Who decides.
        plan: The hash of the plan that you read. An approval needs it.
        note: Kept with the decision.
        changes: What to modify.
    """
    check_in()
    ruling = Ruling(claim=claim, decision=decision, by=by, plan=plan, note=note or None, changes=changes or Changes())
    return shown(decide(ClaimStore(Settings().home), ruling))
