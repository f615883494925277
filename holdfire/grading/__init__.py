"""Grading, gates, comparisons and statistics: pure functions of stored records."""
