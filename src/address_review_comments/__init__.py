"""Answer a pull request's review threads with your coding agent. The commands are the interface."""
