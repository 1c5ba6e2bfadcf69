"""A disposable repository, a local GitHub and a scripted agent."""
