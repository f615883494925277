"""Labelling what Holdfire creates, and removing what a crash left."""

from docker.errors import APIError, NotFound

from holdfire.core.owner import KEPT, current_owner, is_abandoned, reap_scratch
from holdfire.core.waiting import Stop
from holdfire.engine.connection import Engine, engine_errors

RUN_LABEL = "io.holdfire.run"
OWNER_LABEL = "io.holdfire.owner"
ROLE_LABEL = "io.holdfire.role"


def labels(run_id: str, role: str, owner: str = "") -> dict[str, str]:
    return {RUN_LABEL: run_id, OWNER_LABEL: owner or current_owner(), ROLE_LABEL: role}


def remove_container(engine: Engine, container_id: str) -> None:
    """Returns once it is gone, even if another thread is the one removing it."""
    refusals: list[APIError] = []

    def removed() -> bool:
        try:
            engine.api.remove_container(container_id, force=True, v=True)
        except NotFound:
            pass
        except APIError as refusal:
            refusals.append(refusal)
            return False
        return True

    with engine_errors("removing a container"):
        if not Stop().wait_for(removed, timeout=20):
            raise refusals[-1]


def reap_run(engine: Engine, run_id: str) -> None:
    with engine_errors("listing containers"):
        containers = engine.api.containers(all=True, filters={"label": f"{RUN_LABEL}={run_id}"})
    for container in containers:
        if container["Labels"][OWNER_LABEL] != KEPT:
            remove_container(engine, container["Id"])


def reap_abandoned(engine: Engine, kept_too: bool = False) -> int:
    """Removes the containers and folders of processes that no longer run. Returns the number of containers."""
    with engine_errors("listing containers"):
        containers = engine.api.containers(all=True, filters={"label": OWNER_LABEL})
    abandoned = [found["Id"] for found in containers if is_abandoned(found["Labels"][OWNER_LABEL], kept_too)]
    for container_id in abandoned:
        remove_container(engine, container_id)
    reap_scratch(kept_too)
    return len(abandoned)
