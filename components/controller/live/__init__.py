"""Reads the cluster and carries out the controller's plans."""
