"""Runners that test candidates on this machine: a shell command, and Bazel."""
