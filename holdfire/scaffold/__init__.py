"""Turns a team's own app into a suite, for `holdfire init --from`."""
