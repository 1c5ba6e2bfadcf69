"""Opens a screen where the user is."""
