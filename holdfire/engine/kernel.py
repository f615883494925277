"""What the engine and the node need of this machine's kernel."""

import gzip
import os
from contextlib import suppress
from pathlib import Path

NEEDED = (
    *("OVERLAY_FS", "VETH", "BRIDGE", "NF_TABLES", "NF_TABLES_INET", "NFT_CT", "NFT_NAT", "NFT_MASQ", "NFT_REJECT"),
    *("NFT_FIB_INET", "NFT_FIB_IPV4", "NFT_NUMGEN"),
)
_CGROUPS = Path("/sys/fs/cgroup")


def configuration() -> str | None:
    """The options that the running kernel was built with, if it tells them."""
    with suppress(OSError):
        return gzip.decompress(Path("/proc/config.gz").read_bytes()).decode()
    with suppress(OSError):
        return Path(f"/boot/config-{os.uname().release}").read_text()
    return None


def lacking_options() -> list[str]:
    """As far as can be told."""
    lines = set((configuration() or "").splitlines())
    return [name for name in NEEDED if lines and not lines & {f"CONFIG_{name}=y", f"CONFIG_{name}=m"}]


def vacate_root_cgroup() -> None:
    """In a container under cgroup v2, the top group must be empty before it can hand controllers to an engine's."""
    if not (_CGROUPS / "cgroup.type").exists():  # The host's own top group has none, and is exempt.
        return
    (_CGROUPS / "init").mkdir(exist_ok=True)
    for pid in (_CGROUPS / "cgroup.procs").read_text().split():
        with suppress(OSError):  # It has ended, or is in another pid namespace.
            (_CGROUPS / "init/cgroup.procs").write_text(pid)
    for controller in (_CGROUPS / "cgroup.controllers").read_text().split():
        (_CGROUPS / "cgroup.subtree_control").write_text(f"+{controller}")
