"""Installs what the development tasks need. The tasks are in noxfile.py."""
