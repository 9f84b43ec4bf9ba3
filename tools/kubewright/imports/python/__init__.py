"""Edits the imports of Python source, and nothing else in it."""
