"""What surrounds the agent, for each kind of scenario."""
