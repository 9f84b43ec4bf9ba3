"""Serves the webhook over HTTPS."""
