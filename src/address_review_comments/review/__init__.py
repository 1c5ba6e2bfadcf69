"""Reviewing local changes."""
