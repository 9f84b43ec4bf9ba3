"""Path patterns: `*`, `?` and `[a-z]` within a name, `**` across directories, and `{a,b}`."""

import re
from collections.abc import Callable
from functools import cache, partial

from kubewright.repo import patterns

_TOKEN = re.compile(r"(?:^|(?<=/))\*\*(?:/\*\*)*/|(?:^|/)\*\*$|\*+|\[[!^]?(?:\\.|[^\]\\])+\]|\\.|.", re.DOTALL)
_SIMPLE = {"?": "[^/]", "**": ".*", "/**": "(?:/.*)?"}
_SPECIAL = frozenset("*?[{\\")
# Python's engine is several times faster on a path, but each choice multiplies the time that a failing match can take.
_FEW_CHOICES = 3


@cache
def matcher(pattern: str, *, deep: bool = True) -> Callable[[str], object]:
    """A test of the whole of a path. Without `deep`, `**` and braces mean what they do to Go. Raises ValueError."""
    tokens = _TOKEN.findall(pattern)
    try:
        expression = _translate(tokens, deep)
        if sum("*" in token or token in "{," for token in tokens) <= _FEW_CHOICES:
            return re.compile(expression, re.DOTALL).fullmatch
        patterns.compiled(whole := f"(?s)^(?:{expression})$")
    except (ValueError, re.error, patterns.PatternError) as error:
        raise ValueError(f'"{pattern}" is not a valid pattern: {getattr(error, "msg", error)}') from None
    return partial(patterns.matches, whole)


def is_pattern(text: str) -> bool:
    """Whether a text may match anything but itself."""
    return not _SPECIAL.isdisjoint(text)


class Patterns:
    """Several patterns, matched together. Plain paths, which most are, cost one look-up."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        self._paths = frozenset(text for text in texts if not is_pattern(text))
        self._matchers = [matcher(text) for text in texts if text not in self._paths]
        self._parents = frozenset(path.rpartition("/")[0] for path in self._paths)

    def matches(self, path: str) -> bool:
        return path in self._paths or any(match(path) for match in self._matchers)

    def without_matches(self, directory: str, names: list[str]) -> list[str]:
        """The names in a directory that no pattern matches."""
        if not self._matchers and directory not in self._parents:
            return names
        prefix = f"{directory}/" if directory else ""
        paths = [prefix + name for name in names]
        matched = self._paths.intersection(paths).union(*(filter(match, paths) for match in self._matchers))
        return [name for name, path in zip(names, paths, strict=True) if path not in matched] if matched else names


def _translate(tokens: list[str], deep: bool) -> str:
    parts, depth = [], 0
    for token in tokens:
        if token in ("[", "\\"):
            raise ValueError(f"it has an unfinished {token}")
        if deep and (token == "{" or (depth and token in ",}")):
            depth += {"{": 1, "}": -1, ",": 0}[token]
            parts.append({"{": "(?:", "}": ")", ",": "|"}[token])
        else:
            parts.append(_translate_token(token, deep))
    if depth:
        raise ValueError("it has an unfinished {")
    return "".join(parts)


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
