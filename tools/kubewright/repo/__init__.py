"""What every command needs of a repository: its root, settings, git, cache, findings and safe writes."""
