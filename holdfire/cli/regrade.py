"""holdfire regrade"""


def regrade() -> None:
    """Grade a run's sealed evidence again, as a new linked run."""
    raise NotImplementedError
