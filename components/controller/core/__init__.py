"""The controller's decisions: values in, a plan out."""
