"""Generates BUILD files: walks the tree, asks each language for rules, resolves their imports, and merges."""
