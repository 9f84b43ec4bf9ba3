"""The tables of kubewright.toml: a module for each, holding one NamedTuple whose defaults are the product's."""
