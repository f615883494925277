"""The kinds of scenario. A scenario's kind follows from its keys, and is never stored."""
