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
    """Groups of patterns, matched together. Plain paths, which most are, cost one look-up in each group."""

    def __init__(self, *groups: frozenset[str]) -> None:
        self._groups = groups
        self._parents = [_sorted_out(group)[0] for group in groups]
        self._matchers = [match for group in groups for match in _sorted_out(group)[1]]

    def matches(self, path: str) -> bool:
        directory, _, name = path.rpartition("/")
        return not self.without_matches(directory, [name])

    def without_matches(self, directory: str, names: list[str]) -> list[str]:
        """The names in a directory that no pattern matches."""
        if not self._groups or not (self._matchers or any(directory in parents for parents in self._parents)):
            return names
        prefix = f"{directory}/" if directory else ""
        paths = [prefix + name for name in names]
        plain = (path for group in self._groups for path in group.intersection(paths) if not is_pattern(path))
        matched = {*plain}.union(*(filter(match, paths) for match in self._matchers))
        return [name for name, path in zip(names, paths, strict=True) if path not in matched] if matched else names


@cache
def _sorted_out(group: frozenset[str]) -> tuple[set[str], list[Callable[[str], object]]]:
    """The directories of a group's plain paths, and a test for each of its other patterns."""
    wild = sorted(filter(is_pattern, group))
    return {path.rpartition("/")[0] for path in group.difference(wild)}, list(map(matcher, wild))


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
