"""What a command, a statement or forwarded traffic sets out to do, read from its text alone."""
