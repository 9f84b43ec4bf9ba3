"""Sets a repository up for kubewright: its settings, a pre-push hook, a pull request template and workflows."""
