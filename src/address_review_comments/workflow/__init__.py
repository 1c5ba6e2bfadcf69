"""Supervised replies: a thread's way from the agent to an approval."""
