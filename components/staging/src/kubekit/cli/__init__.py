"""What the components' command lines share: reading manifests, and reporting errors."""
