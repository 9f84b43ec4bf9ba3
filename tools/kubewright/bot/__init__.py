"""The merge bot: slash commands, the submit queue on GitHub, the webhook and the dashboard."""
