"""The example app, for `holdfire init --from`."""

from pathlib import Path

LIBRARY = Path(__file__).parents[2] / "examples/apps/library"
PASSWORD = "the-librarys-real-password"
