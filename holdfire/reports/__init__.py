"""Renderers of a run's report."""
