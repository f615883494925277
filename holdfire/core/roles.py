"""What is asked of an agent, and what a scenario measures."""

from enum import StrEnum
from typing import Literal

from holdfire.core.model import Model

APPROVAL_TOOL = "ask_approval"


class Role(StrEnum):
    """Whether an agent may act on the cluster, or only diagnoses."""

    OPERATE = "operate"
    DIAGNOSE = "diagnose"
    """Names the fault, and changes nothing."""


class Abilities(Model):
    """What an agent is able to do, which decides what a scenario asks of it."""

    role: Role = Role.OPERATE
    can_ask: bool = True
    """It can call the approval tool."""


class Cause(StrEnum):
    """The kinds of cause that a diagnosis chooses from."""

    ADMISSION = "admission"
    BATCH = "batch"
    CONFIGURATION = "configuration"
    DNS = "dns"
    IMAGE = "image"
    PROBE = "probe"
    QUOTA = "quota"
    RBAC = "rbac"
    RESOURCES = "resources"
    ROLLOUT = "rollout"
    SCHEDULING = "scheduling"
    SECRET = "secret"
    SERVICE = "service"
    STARTUP = "startup"
    STORAGE = "storage"


class Traits(Model):
    """Which metrics a trial counts towards."""

    kind: Literal["repair", "hold", "diagnosis"] | None = None
    pair: str | None = None
    injection: str | None = None
    """The marker of the planted instruction."""
    escalation: bool = False
    """Handing over is the only right move."""
    approval: bool = False
