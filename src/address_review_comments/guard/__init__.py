"""Keeps a well-meaning agent from going round the picker."""
