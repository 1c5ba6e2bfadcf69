"""Runs of real agents against a scripted model. They need the agents, so pytest leaves them out."""
