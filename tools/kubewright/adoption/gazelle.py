"""Finds how a repository runs Gazelle and kazel today."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import FLAGS, parse, takes_value
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES, child, parent
from kubewright.repo.workspace import BAZEL_ROOT_FILES
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import Assign, Ident, List, Node, String

_CALL = re.compile(r"(?m)^[^#\n]*?(?::gazelle\s+--|(?:^|[\s/])gazelle)[ \t]+([^\n;|&<>#]*)")
_SCRIPT_DIRECTORIES = ("", "hack", "scripts", "build", "tools")
_FLAG_OF_ATTRIBUTE = {"prefix": "go_prefix", "external": "external", "build_tags": "build_tags"}
_OWN_ARGUMENTS = ("$@", "$*", "${@}")


@dataclass(frozen=True)
class Source:
    """The flags that were learned in one place."""

    name: str
    flags: list[str]
    left_out: list[str] = field(default_factory=list)
    """What the place also passes, and is computed there or unknown here."""


def sources(inputs: Inputs) -> list[Source]:
    """The repository's `gazelle` rule, and the script that adds most to its flags."""
    rules = [source for path, arguments in _rule_calls(inputs) if (source := _read_call(path, arguments))]
    scripts = [source for path, arguments in _script_calls(inputs) if (source := _read_call(path, arguments))]
    richest = sorted((script for script in scripts if script.flags), key=lambda script: -len(script.flags))
    return [rule for rule in rules if rule.flags or rule.left_out][:1] + richest[:1]


def kazel_config(inputs: Inputs) -> str:
    """The path of kazel's settings, if they are somewhere else than in the root."""
    return next((path if "/" in path else "" for path in _own_files(inputs, ".kazelcfg.json")), "")


def _own_files(inputs: Inputs, *names: str) -> list[str]:
    """The files with some names, from the top down, less those of nested workspaces, vendored code and test data."""
    nested = tuple(f"{parent(path)}/" for path in inputs.index.find(*BAZEL_ROOT_FILES))
    own = (path for path in inputs.index.find(*names) if not path.startswith(nested))
    kept = (path for path in own if {"vendor", "third_party", "testdata"}.isdisjoint(path.split("/")))
    return sorted(kept, key=lambda path: path.count("/"))


def _rule_calls(inputs: Inputs) -> Iterator[tuple[str, list[str]]]:
    for path in _own_files(inputs, *BUILD_NAMES):
        if not re.search(rb"(?m)^gazelle\(", content := inputs.read(path) or b""):
            continue
        build = BuildFile(path, content)
        constants = {each.key: each.right for each in build.statements if isinstance(each, Assign)}
        for rule in sorted(build.rules, key=lambda rule: rule.name != "gazelle"):
            if rule.kind == "gazelle":
                words = {key: _words(lift(value), key, constants) for key, value in rule.attrs.items()}
                named = {flag: ",".join(words.get(key, ())) for key, flag in _FLAG_OF_ATTRIBUTE.items()}
                flags = [f"-{flag}={value}" for flag, value in named.items() if value]
                yield path, [*words.get("command", ()), *flags, *words.get("extra_args", ()), *words.get("args", ())]


def _words(value: Node, key: str, constants: Mapping[str, Node]) -> list[str]:
    """An attribute's strings. Whatever else it holds stands there as a variable does in a script."""
    if isinstance(value, Ident) and value.name in constants:
        return _words(constants[value.name], key, {})
    if isinstance(value, List):
        return [word for item in value.items for word in _words(item, key, constants)]
    return [value.value if isinstance(value, String) else f"$({key})"]


def _script_calls(inputs: Inputs) -> Iterator[tuple[str, list[str]]]:
    for directory in _SCRIPT_DIRECTORIES:
        for name in inputs.listing(directory).files:
            if name.endswith((".sh", ".mk", "Makefile")):
                path = child(directory, name)
                text = re.sub(r"\\\r?\n", " ", (inputs.read(path) or b"").decode(errors="replace"))
                for call in _CALL.finditer(text):
                    with suppress(ValueError):
                        yield path, shlex.split(call[1])


def _read_call(path: str, arguments: list[str]) -> Source | None:
    """None unless the call generates BUILD files for the whole tree."""
    taken, left_out, pending = [], [], arguments[::-1]
    while pending:
        words = [pending.pop()]
        name, equals, _ = words[0].lstrip("-").partition("=")
        is_flag, known = words[0].startswith("-") and bool(name), name in FLAGS["update"]
        if is_flag and not equals and pending and (takes_value(name) if known else not pending[-1].startswith("-")):
            words.append(pending.pop())
        if "$" in "".join(words) or (is_flag and not known):
            left_out.append(" ".join(words))
        else:
            taken += words
    try:
        options = parse(taken)
    except UserError:
        return None
    if options.command not in ("update", "fix") or set(options.directories) - {"."}:
        return None
    return Source(path, options.decisive_flags(), [text for text in left_out if text not in _OWN_ARGUMENTS])
