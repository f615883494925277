"""What a trial records. Unknown is None, never 0 or empty."""
