"""What kazel maintains: the package-srcs and all-srcs filegroups, and the index of +k8s: tags."""
