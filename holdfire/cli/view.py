"""holdfire view"""


def view() -> None:
    """Read the runs of this home in a browser, and follow those that are going on."""
    raise NotImplementedError
