"""Release notes: read them from descriptions, collect them over a range of history, and render them."""
