"""The admission webhook's command line."""

import argparse

from kubekit.cli.program import add_files, console, print_json


def _review(arguments: argparse.Namespace) -> int:
    from admission.review import review_files

    print_json(review_files(arguments.files))
    return 0


def build_parser() -> argparse.ArgumentParser:
    """The commands. Each imports what it needs when it runs."""
    parser = argparse.ArgumentParser(prog="admission", description="Admit pods and priority classes.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    review = commands.add_parser("review", help="answer an AdmissionReview, given the objects that it depends on")
    add_files(review)
    review.set_defaults(run=_review)
    return parser


if __name__ == "__main__":
    console(build_parser())
