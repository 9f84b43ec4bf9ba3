"""Running against an API server: the client, watches, queues, leader election, health and metrics."""
