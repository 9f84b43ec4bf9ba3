"""Replaces slices of a file, leaving every other byte."""

from collections.abc import Iterable

Change = tuple[int, int, bytes]
"""A slice of a file, and what replaces it."""


def spliced(data: bytes, changes: Iterable[Change]) -> bytes:
    """The data with some slices replaced. They do not overlap."""
    parts, position = [], 0
    for start, end, text in sorted(changes):
        parts += [data[position:start], text]
        position = end
    return b"".join([*parts, data[position:]])
