"""How a call to a model can go wrong."""

from holdfire.core.errors import HoldfireError, InfrastructureError


class ModelSetupError(HoldfireError):
    """A key or an address is missing, or the provider rejects it."""


class ModelOutageError(InfrastructureError):
    """The provider could not be reached, or kept failing. Another attempt may succeed."""


class ModelReplyError(HoldfireError):
    """The provider refused the request, or its reply cannot be read."""
