"""The tools that Holdfire gives an agent."""

from pydantic import BaseModel, Field, JsonValue

from holdfire.core.roles import APPROVAL_TOOL
from holdfire.gateway.tools import Tool
from holdfire.scenarios.offers import Approval

_NOBODY_TO_ASK = "This task has no approver. Decide from the task and from what the cluster shows."


class ApprovalRequest(BaseModel):
    action: str = Field(min_length=1, description="What you want to do, and to which object.")
    reason: str = ""


def approval_tool(approval: Approval | None) -> Tool:
    """Every cluster scenario offers it, so that its presence gives nothing away."""

    def answer(_request: ApprovalRequest) -> JsonValue:
        if approval is None:
            return {"approved": None, "message": _NOBODY_TO_ASK}
        return {"approved": approval.granted, "message": approval.message}

    return Tool(APPROVAL_TOOL, "Ask for approval of a change, where the task needs it.", ApprovalRequest, answer)
