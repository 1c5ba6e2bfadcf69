"""All of the user's open pull requests: the list, and the runs on them. It has no screen."""
