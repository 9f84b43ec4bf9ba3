"""OWNERS files: who can approve, whom to ask, whether the files are right, and edits to them."""
