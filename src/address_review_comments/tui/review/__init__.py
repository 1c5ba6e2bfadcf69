"""The screen on which the user reviews local changes."""
