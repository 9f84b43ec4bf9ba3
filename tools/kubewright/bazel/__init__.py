"""Runs Bazel and reads its build events."""
