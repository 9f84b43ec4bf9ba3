"""Staged libraries by their published names, import restrictions, and moves of packages."""
