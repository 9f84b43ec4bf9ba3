"""What the controller, the admission webhook and the scheduler share."""
