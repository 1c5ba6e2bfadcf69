"""A run on a real GitHub repository, checked against what the product assumes of GitHub."""
