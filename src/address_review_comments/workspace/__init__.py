"""Private clones of the user's checkout, in which agents, checks and hooks work."""
