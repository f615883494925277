"""holdfire overrule"""


def overrule() -> None:
    """Correct a trial's verdict with a sealed note. The original stays."""
    raise NotImplementedError
