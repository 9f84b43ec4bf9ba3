"""Kubernetes' rules for selectors, taints, resources, priority and ownership, as pure functions."""
