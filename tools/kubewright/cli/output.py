"""The output formats that commands share."""

import argparse
from collections.abc import Sequence

from kubewright.repo.findings import Finding


def add_format(parser: argparse.ArgumentParser, *formats: str) -> None:
    """Add `--format`. The first of the formats is the default."""
    parser.add_argument("--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")


def add_check_format(parser: argparse.ArgumentParser) -> None:
    """Add the `--format` that `print_findings` serves."""
    add_format(parser, "text", "json", "github")


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, indent=2))


def print_findings(findings: Sequence[Finding], output_format: str) -> int:
    """Print a check's findings and return its exit status."""
    if output_format == "json":
        print_json([finding._asdict() for finding in findings])
    elif output_format == "github":
        for finding in findings:
            print(_annotation(finding))
    else:
        for finding in findings:
            print(f"{finding}\n{finding.detail}".rstrip("\n"))
    return int(any(not finding.warning for finding in findings))


def _annotation(finding: Finding) -> str:
    """A GitHub Actions workflow command. The escapes keep a finding's text from starting a command of its own."""
    in_text = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
    path = finding.path.translate(in_text | {ord(":"): "%3A", ord(","): "%2C"})
    place = f"file={path},line={finding.line}" if finding.line else f"file={path}"
    text = f"{finding.message}\n{finding.detail}".rstrip("\n").translate(in_text)
    return f"::{'warning' if finding.warning else 'error'} {place}::{text}"
