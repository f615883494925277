"""Grading evidence that was recorded elsewhere."""
