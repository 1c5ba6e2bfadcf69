"""The screen on which the user answers a review."""
