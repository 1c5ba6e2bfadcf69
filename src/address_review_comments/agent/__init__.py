"""The user's coding agent, over the Agent Client Protocol."""
