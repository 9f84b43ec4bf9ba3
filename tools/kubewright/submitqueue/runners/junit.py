"""Reads the names of the failed tests from a JUnit XML report."""

import os
from xml.parsers import expat

from kubewright.repo.errors import UserError

MAX_BYTES = 256 << 20
_MAX_NAME = 500


def failed_tests(path: str) -> list[str]:
    """Each as CLASSNAME::NAME."""
    if os.path.getsize(path) > MAX_BYTES:
        raise UserError(f"{path}: the report is larger than the limit of {MAX_BYTES:,} bytes")
    cases: list[str] = []
    failed: set[int] = set()
    inside = False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal inside
        if tag == "testcase":
            inside = True
            name = "::".join(filter(None, (attributes.get("classname"), attributes.get("name"))))
            cases.append(" ".join(name.split())[:_MAX_NAME])
        elif inside and tag in ("failure", "error"):
            failed.add(len(cases) - 1)

    def end(tag: str) -> None:
        nonlocal inside
        inside = inside and tag != "testcase"

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        with open(path, "rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UserError(f"{path}: this is not a JUnit XML report: {error}") from None
    return list(dict.fromkeys(cases[index] for index in sorted(failed) if cases[index] not in ("", "*")))
