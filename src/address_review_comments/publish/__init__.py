"""Every write to GitHub. Only the picker's process loads this."""
