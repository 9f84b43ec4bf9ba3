"""Runs the command line."""

from kubewright.cli.main import console

if __name__ == "__main__":
    console()
