"""Which Prefect server a command uses: the user's, the one of `holdfire up`, or a new one."""

import os
from contextlib import AbstractContextManager, nullcontext

from holdfire.core.settings import Settings
from holdfire.server.prefect_server import NO_TELEMETRY, Server, own_server, unproxied
from holdfire.server.state import ServerState


def server_for_command() -> AbstractContextManager[Server | None]:
    """None if the user names a server. Call this before Prefect is imported: it reads its settings only once."""
    os.environ.update(NO_TELEMETRY)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if os.environ.get("PREFECT_API_URL"):
        return nullcontext()
    os.environ["no_proxy"] = unproxied()
    settings = Settings()
    if state := ServerState.running_in(settings.home):
        os.environ.setdefault("HOLDFIRE_REPORTS_URL", state.reports_url)
        return nullcontext(Server(state.port, state.credentials))
    return own_server(settings.home / "prefect", settings.cache)
