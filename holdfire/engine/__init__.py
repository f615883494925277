"""The Docker engine, image building and reaping."""
