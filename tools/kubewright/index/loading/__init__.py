"""Runs BUILD files and their macros, as far as the work tree allows, to learn which targets they declare."""
