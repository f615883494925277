"""The agents under test, and the file that lists them."""
