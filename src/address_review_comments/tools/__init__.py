"""MCP tools: the agent's side, which can propose but never post."""
