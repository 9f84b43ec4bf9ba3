"""Keeps the pods of DaemonSets, ReplicaSets and ReplicationControllers."""
