"""Kubernetes objects, cut down to the fields that the components read."""
