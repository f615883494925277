"""The Python API, which `holdfire` exports."""
