"""The cached index of a work tree: its directories, and what their sources and BUILD files declare."""
