"""The sandbox's one way out. It adds credentials and records every call."""
