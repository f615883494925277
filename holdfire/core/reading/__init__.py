"""The parts of `holdfire.core.documents`."""
