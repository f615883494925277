"""Static review of skills and MCP configurations. Nothing that is reviewed is run, imported or fetched."""
