"""Cuts releases and prepares cherry-picks."""
