"""Finding and reading things on GitHub."""
