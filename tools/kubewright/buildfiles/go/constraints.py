"""Works out on which platforms a Go file is built, from its name and its build constraint."""

import re
from collections.abc import Callable
from functools import cache

from kubewright.buildfiles.model.platforms import ARCHITECTURES, PLATFORMS, SYSTEMS

Platforms = frozenset[tuple[str, str]]
"""Pairs of a system and an architecture. Either is empty, in every pair, where it does not matter."""

EVERYWHERE: Platforms = frozenset([("", "")])
MAX_TOKENS = 500
MAX_NESTING = 50

_UNIX = SYSTEMS - {"js", "osx", "plan9", "qnx", "windows"}
_ALSO_KNOWN_AS = {"android": "linux", "ios": "darwin"}
# Bazel's configuration decides these, so a file that asks for or against one may be needed.
_UNDECIDED = re.compile(r"cgo|purego|race|msan|goexperiment\..*|go\d\.\d+").fullmatch
_SINCE_RULES_GO_0_23 = {
    *(("aix", "ppc64"), ("illumos", "amd64"), ("linux", "riscv64"), ("windows", "arm")),
    *((system, "arm64") for system in ("freebsd", "netbsd", "openbsd", "windows")),
}

# Says whether a tag, or with True its negation, holds.
_Judge = Callable[[str, bool], bool]


def implied_by_name(name: str) -> tuple[str, ...]:
    """The system, the architecture or both that end a name such as `zsys_linux_arm64_test.go`."""
    words = name.rpartition(".")[0].removesuffix("_test").split("_")[1:]
    if not words or (words[-1] not in SYSTEMS and words[-1] not in ARCHITECTURES):
        return ()
    both = len(words) > 1 and words[-2] in SYSTEMS and words[-1] in ARCHITECTURES
    return tuple(words[-2:] if both else words[-1:])


@cache
def platforms_of(
    constraint: str, implied: tuple[str, ...], free_tags: tuple[str, ...], old_rules_go: bool
) -> Platforms:
    """Where a constraint holds, with `free_tags` counting as both set and unset. Raises ValueError if it is invalid."""
    tokens = re.findall(r"&&|\|\||[\w.]+|\S", " && ".join([*implied, *([f"({constraint})"] if constraint else [])]))
    if len(tokens) > MAX_TOKENS or tokens.count("(") > MAX_NESTING:
        raise ValueError("the build constraint is too long")
    by_system = "unix" in tokens or not SYSTEMS.isdisjoint(tokens)
    by_architecture = not ARCHITECTURES.isdisjoint(tokens)
    candidates = {
        (system * by_system, architecture * by_architecture)
        for system, architecture in PLATFORMS
        if not (old_rules_go and (system, architecture) in _SINCE_RULES_GO_0_23)
    }
    return frozenset(pair for pair in candidates if not tokens or _holds(tokens, _judge(*pair, free_tags)))


def union(first: Platforms, second: Platforms) -> Platforms:
    """Where either holds. Platforms named in different terms are spelt out as pairs."""
    if EVERYWHERE in (first, second):
        return EVERYWHERE
    if list(map(bool, next(iter(first)))) == list(map(bool, next(iter(second)))):
        return first | second
    both = first | second
    return frozenset(pair for pair in PLATFORMS if pair in both or (pair[0], "") in both or ("", pair[1]) in both)


def _judge(system: str, architecture: str, free_tags: tuple[str, ...]) -> _Judge:
    true_tags = {system, architecture, _ALSO_KNOWN_AS.get(system), "unix" if system in _UNIX else None}

    def judge(tag: str, negated: bool) -> bool:
        if tag in SYSTEMS or tag in ARCHITECTURES or tag == "unix":
            return (tag in true_tags) != (negated and tag not in free_tags)
        return negated or tag in free_tags or bool(_UNDECIDED(tag))

    return judge


def _holds(tokens: list[str], judge: _Judge) -> bool:
    pending = ["", *reversed(tokens)]

    # Negation is carried down to the tags, so under it "or" and "and" trade places.
    def chain(operator: str, negated: bool) -> bool:
        values: list[bool] = []
        while not values or (pending[-1] == operator and pending.pop()):
            values.append(chain("&&", negated) if operator == "||" else operand(negated))
        return any(values) if (operator == "||") != negated else all(values)

    def operand(negated: bool) -> bool:
        while (token := pending.pop()) == "!":
            negated = not negated
        if token == "(":
            value = chain("||", negated)
            if pending.pop() == ")":
                return value
        elif re.fullmatch(r"[\w.]+", token):
            return judge(token, negated)
        raise ValueError("the build constraint is not valid")

    value = chain("||", negated=False)
    if pending != [""]:
        raise ValueError("the build constraint is not valid")
    return value
