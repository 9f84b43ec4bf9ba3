"""Go's regular expressions. RE2 has the same syntax, and its time is linear in the path whatever the pattern."""

import os
import re
from functools import lru_cache
from typing import Any

MAX_LENGTH = 4_000
MAX_INSTRUCTIONS = 20_000


class PatternError(Exception):
    """Why a pattern is refused."""


@lru_cache(maxsize=1024)
def compiled(pattern: str, *, capture: bool = False) -> Any:
    """A pattern ready to search bytes, since a path need not be UTF-8."""
    import re2

    if len(pattern) > MAX_LENGTH:
        raise PatternError(f"it is longer than {MAX_LENGTH:,} characters")
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, not capture, 1 << 20
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace")[:200]) from None


def matches(pattern: str, path: str) -> bool:
    """Whether a pattern is found anywhere in a path."""
    return compiled(pattern).search(os.fsencode(path)) is not None


def replace(pattern: str, template: str, text: str) -> str:
    """Each match replaced by a template in which `$1`, `${1}` and `$name` are groups, as Go's ReplaceAllString does."""

    def expand(match: Any) -> bytes:
        groups = {b"%d" % number: group for number, group in enumerate((match[0], *match.groups()))} | match.groupdict()
        groups[b"$"] = b"$"
        reference = rb"\$(?:\{(\w+)\}|(\w+|\$))"
        return re.sub(reference, lambda name: groups.get(name[1] or name[2]) or b"", os.fsencode(template))

    return os.fsdecode(compiled(pattern, capture=True).sub(expand, os.fsencode(text)))
