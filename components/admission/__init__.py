"""An admission webhook for pods and priority classes."""
