"""Trials on a cluster of the user's, known only by a context in a kubeconfig."""
