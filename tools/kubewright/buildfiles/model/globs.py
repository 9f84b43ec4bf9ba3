"""Path patterns: `*`, `?` and `[a-z]` within a name, `**` across directories, and `{a,b}`."""

import re
from functools import cache

_TOKEN = re.compile(r"(?:^|(?<=/))\*\*(?:/\*\*)*/|(?:^|/)\*\*$|\*+|\[[!^]?(?:\\.|[^\]\\])+\]|\\.|.", re.DOTALL)
_SIMPLE = {"?": "[^/]", "**": ".*", "/**": "(?:/.*)?"}
_SPECIAL = frozenset("*?[{\\")
# Each wildcard multiplies the time that a failing match can take.
MAX_WILDCARDS = 8


@cache
def translate(pattern: str, *, deep: bool = True) -> str:
    """A regular expression for the whole of a path. Without `deep`, `**` and braces mean what they do to Go."""
    parts, depth = [], 0
    tokens = _TOKEN.findall(pattern)
    for token in tokens:
        if token in ("[", "\\"):
            raise ValueError(f'"{pattern}" is not a valid pattern: it has an unfinished {token}')
        if deep and (token == "{" or (depth and token in ",}")):
            depth += {"{": 1, "}": -1, ",": 0}[token]
            parts.append({"{": "(?:", "}": ")", ",": "|"}[token])
        else:
            parts.append(_translate_token(token, deep))
    if depth:
        raise ValueError(f'"{pattern}" is not a valid pattern: it has an unfinished {{')
    if sum("*" in token for token in tokens) > MAX_WILDCARDS:
        raise ValueError(f'"{pattern}" has more than the limit of {MAX_WILDCARDS} wildcards')
    try:
        return re.compile("".join(parts)).pattern
    except re.error as error:
        raise ValueError(f'"{pattern}" is not a valid pattern: {error.msg}') from None


def is_pattern(text: str) -> bool:
    """Whether a text may match anything but itself."""
    return not _SPECIAL.isdisjoint(text)


class Patterns:
    """Several patterns, matched together. Plain paths, which most are, cost one look-up."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._paths = frozenset(pattern for pattern in patterns if not is_pattern(pattern))
        wild = "|".join(translate(pattern) for pattern in patterns if pattern not in self._paths)
        self._match = re.compile(wild, re.DOTALL).fullmatch if wild else None
        self._parents = frozenset(path.rpartition("/")[0] for path in self._paths)

    def matches(self, path: str) -> bool:
        return path in self._paths or bool(self._match and self._match(path))

    def without_matches(self, directory: str, names: list[str]) -> list[str]:
        """The names in a directory that no pattern matches."""
        if not self._match and directory not in self._parents:
            return names
        prefix = f"{directory}/" if directory else ""
        return [name for name in names if not self.matches(prefix + name)]


def _translate_token(token: str, deep: bool) -> str:
    if token == "?" or (deep and token in _SIMPLE):
        return _SIMPLE[token]
    if "*" in token and token[0] in "*/":
        return "(?:.*/)?" if deep and token.endswith("/") else re.sub(r"\*+", "[^/]*", token)
    if token.startswith("["):
        negated = token[1] == "^" or (deep and token[1] == "!")
        members = re.sub(r"\\(.)|([^-])", lambda part: re.escape(part[1] or part[2]), token[1 + negated : -1])
        return f"[{'^/' if negated else ''}{members}]"
    return re.escape(token[-1])
