"""Bundled agents. They run inside the sandbox and use only the public agent contract."""
