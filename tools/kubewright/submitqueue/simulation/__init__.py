"""Runs the planner and models of other merge queues against a simulated CI."""
