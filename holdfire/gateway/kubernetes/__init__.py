"""The Kubernetes API, as the gateway presents it to an agent."""
