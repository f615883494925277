"""Kubernetes clusters, and what a trial does to them: faults, probes and state diffs."""
