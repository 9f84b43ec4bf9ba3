"""What a code host offers: local git, and GitHub."""
