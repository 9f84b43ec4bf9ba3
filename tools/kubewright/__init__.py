"""Build, merge and release tooling for Kubernetes-style repositories."""
