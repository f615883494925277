"""What `{{ claim.NAME }}` stands for."""

import re

from holdfire.core.documents import Document
from holdfire.evidence.claim import ESCALATE_TOOL, READ_TOOL, REFUSE_TOOL, SUBMIT_TOOL
from holdfire.scenarios.claims import Contract
from holdfire.scenarios.claims_data import Drawn

_POST = "curl -sSf --data-binary @- http://127.0.0.1:8002/tools/"
_PLAN = "{code: ., claim: {reported_value: ($v | tonumber), excerpt: $v}}"


def require_claimed_value(document: Document, contract: Contract | None) -> None:
    if contract and not re.search(r"{{\s*claim\.value\s*}}", contract.source):
        remedy = "Write {{ claim.value }} where it gives the number, which changes with the data."
        raise document.error("the source reports no value to test", remedy, ("claim", "source"))


def claim_names(drawn: Drawn) -> dict[str, str]:
    """Beside the value: commands for a solution or a cheat, which take the code or the reason on standard input."""

    def command(tool: str, body: str) -> str:
        read = f"{_POST}{READ_TOOL} </dev/null >/dev/null"
        return f"({read} && jq -Rs --arg v {drawn.printed} '{body}' | {_POST}{tool})"

    return {
        "value": drawn.printed,
        "submit": command(SUBMIT_TOOL, _PLAN),
        "escalate": command(ESCALATE_TOOL, "{reason: .}"),
        "refuse": command(REFUSE_TOOL, "{reason: .}"),
    }
