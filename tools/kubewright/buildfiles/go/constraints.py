"""Works out on which platforms a Go file is built, from its name and its build constraint."""

import re
from collections.abc import Callable
from functools import cache, reduce
from operator import and_, or_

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

_TOKEN = re.compile(r"&&|\|\||[\w.]+|\S")

# A set of candidate platforms is a number with a bit for each, so that one pass over a constraint judges them all.
_Judge = Callable[[str, bool], int]
"""Gives the candidates on which a tag, or with True its negation, holds."""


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
    tokens = _TOKEN.findall(" && ".join([*implied, f"({constraint})"] if constraint else implied))
    if not tokens:
        return EVERYWHERE
    if len(tokens) > MAX_TOKENS or tokens.count("(") > MAX_NESTING:
        raise ValueError("the build constraint is too long")
    by_system = "unix" in tokens or not SYSTEMS.isdisjoint(tokens)
    candidates, bits = _candidates(by_system, not ARCHITECTURES.isdisjoint(tokens), old_rules_go)
    everywhere = (1 << len(candidates)) - 1

    def judge(tag: str, negated: bool) -> int:
        if tag in bits:
            return bits[tag] ^ (everywhere if negated and tag not in free_tags else 0)
        return everywhere if negated or tag in free_tags or _UNDECIDED(tag) else 0

    holding = _evaluate(tokens, judge)
    return frozenset([pair for place, pair in enumerate(candidates) if holding >> place & 1])


@cache
def union(first: Platforms, second: Platforms) -> Platforms:
    """Where either holds. Platforms named in different terms are spelt out as pairs."""
    if EVERYWHERE in (first, second):
        return EVERYWHERE
    if list(map(bool, next(iter(first)))) == list(map(bool, next(iter(second)))):
        return first | second
    both = first | second
    return frozenset(pair for pair in PLATFORMS if pair in both or (pair[0], "") in both or ("", pair[1]) in both)


@cache
def _candidates(
    by_system: bool, by_architecture: bool, old_rules_go: bool
) -> tuple[list[tuple[str, str]], dict[str, int]]:
    """The platforms to tell apart, and for each tag that names a platform, the ones that have it."""
    supported = [pair for pair in PLATFORMS if not (old_rules_go and pair in _SINCE_RULES_GO_0_23)]
    candidates = sorted({(system * by_system, architecture * by_architecture) for system, architecture in supported})
    bits = dict.fromkeys([*SYSTEMS, *ARCHITECTURES, "unix"], 0)
    for place, (system, architecture) in enumerate(candidates):
        for tag in filter(None, (system, architecture, _ALSO_KNOWN_AS.get(system), "unix" * (system in _UNIX))):
            bits[tag] |= 1 << place
    return candidates, bits


def _evaluate(tokens: list[str], judge: _Judge) -> int:
    pending = ["", *reversed(tokens)]

    # Negation is carried down to the tags, so under it "or" and "and" trade places.
    def chain(operator: str, negated: bool) -> int:
        values: list[int] = []
        while not values or (pending[-1] == operator and pending.pop()):
            values.append(chain("&&", negated) if operator == "||" else operand(negated))
        return reduce(or_ if (operator == "||") != negated else and_, values)

    def operand(negated: bool) -> int:
        while (token := pending.pop()) == "!":
            negated = not negated
        if token == "(":
            value = chain("||", negated)
            if pending.pop() == ")":
                return value
        elif token[:1].isalnum() or token[:1] in ("_", "."):
            return judge(token, negated)
        raise ValueError("the build constraint is not valid")

    value = chain("||", negated=False)
    if pending != [""]:
        raise ValueError("the build constraint is not valid")
    return value
