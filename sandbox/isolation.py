"""The confinement that a sandbox is given, and reading it back from the engine."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from holdfire.core.errors import InfrastructureError
from holdfire.provenance.labels import Isolation
from holdfire.sandbox.spec import HOME, TRIAL_FOLDER, Limits

USER_ID = 10001
TOOLBOX = "/.holdfire"


def host_options(
    limits: Limits, toolbox: Path, folder: Path, placed: Mapping[str, Path], writable: Sequence[str]
) -> dict[str, Any]:
    scratch = f"rw,exec,nosuid,nodev,size={limits.memory_mb}m"
    binds = {TOOLBOX: toolbox, TRIAL_FOLDER: folder, "/etc/hosts": folder / "hosts", **placed}
    return {
        "network_mode": "none",
        "read_only": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "ipc_mode": "private",
        "mem_limit": f"{limits.memory_mb}m",
        "memswap_limit": f"{limits.memory_mb}m",
        "nano_cpus": int(limits.cpus * 1e9),
        "pids_limit": limits.pids,
        "tmpfs": {
            "/tmp": f"{scratch},mode=1777",
            **dict.fromkeys((HOME, *writable), f"{scratch},uid={USER_ID},gid={USER_ID}"),
        },
        "mounts": [
            {"Type": "bind", "Source": str(source), "Target": target, "ReadOnly": True}
            for target, source in binds.items()
        ],
        # Output is read from an attached stream, so a flood cannot fill the host's disk.
        "log_config": {"type": "none"},
    }


def read_isolation(inspected: dict[str, Any]) -> Isolation:
    """Refuses a container that the engine confined less than it was asked to."""
    host, config = inspected["HostConfig"], inspected["Config"]
    try:
        return Isolation(
            network_mode=host["NetworkMode"],
            read_only_root=host["ReadonlyRootfs"],
            privileged=host["Privileged"],
            no_new_privileges="no-new-privileges" in (host["SecurityOpt"] or ()),
            user=config["User"],
            capabilities_dropped=host["CapDrop"] or (),
            capabilities_added=host["CapAdd"] or (),
            memory_bytes=host["Memory"],
            memory_and_swap_bytes=host["MemorySwap"],
            cpus=host["NanoCpus"] / 1e9,
            pids=host["PidsLimit"] or 0,
            mounts=tuple(sorted(_mounts(inspected))),
            environment=tuple(sorted(entry.partition("=")[0] for entry in config["Env"] or ())),
        )
    except ValidationError as error:
        lacking = ", ".join(str(problem["loc"][0]) for problem in error.errors())
        raise InfrastructureError(
            f"The engine did not apply the sandbox's isolation: {lacking}.", "Run `holdfire doctor`."
        ) from error


def _mounts(inspected: dict[str, Any]) -> list[str]:
    bound = [f"{mount['Destination']}:{'rw' if mount['RW'] else 'ro'}" for mount in inspected["Mounts"]]
    return [*bound, *(f"{path}:tmpfs" for path in inspected["HostConfig"].get("Tmpfs") or ())]
