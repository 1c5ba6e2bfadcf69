"""The inbox on screen."""
