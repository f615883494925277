"""Prefect's server: starting one, `holdfire up`, and what flows tell it."""
