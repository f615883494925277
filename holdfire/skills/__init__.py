"""Skills for coding assistants, and their installation."""
