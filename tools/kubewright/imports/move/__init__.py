"""Moves a directory, and whatever refers to it."""
