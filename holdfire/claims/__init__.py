"""Claim reproduction: sources, the code policy, approval and verdicts."""
