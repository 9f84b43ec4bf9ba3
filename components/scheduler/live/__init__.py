"""Keeps the scheduler's picture of the cluster current, and binds pods."""
