"""Finds how a repository runs Gazelle and kazel today."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import FLAGS, parse, takes_value
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES, child, parent
from kubewright.repo.workspace import BAZEL_ROOT_FILES
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import Assign, Ident, List, Node, String

_SUBSTITUTION = r"\$\([^()\n]*\)"
_CALL = re.compile(
    rf"""
    ^(?P<before>[^\#\n]*?)
    (?: :gazelle\s+-- | (?:^|[\s/(`@])gazelle"? | \$[({{]?GAZELLE[)}}]?"? )
    (?P<arguments>[ \t] (?: "[^"\n]*" | '[^'\n]*' | {_SUBSTITUTION} | (?![ \t]\d[<>]) [^\n;|&<>\#)`] )*)
    """,
    re.MULTILINE | re.VERBOSE,
)
_GOES_ELSEWHERE = re.compile(r"""\b(?:cd|pushd)\s+["']?[\w-]""")
_SCRIPT_DIRECTORIES = ("", "hack", "scripts", "build", "tools")
_FLAG_OF_ATTRIBUTE = {"prefix": "go_prefix", "external": "external", "build_tags": "build_tags"}
_OWN_ARGUMENTS = ("$@", "$*", "${@}")


@dataclass(frozen=True)
class Source:
    """The flags that were learned in one place."""

    name: str
    flags: list[str]
    left_out: list[str] = field(default_factory=list)
    """What the place also passes, and is computed there, unknown here, or may be meant for that one call."""
    stated: list[str] = field(default_factory=list)
    """The flags as they were given, with those that repeat a default."""


def sources(inputs: Inputs) -> list[Source]:
    """The repository's `gazelle` rule, and the script that adds most to its flags."""
    rules = [source for call in _rule_calls(inputs) if (source := _read_call(*call))]
    # A script's -lang often serves one side job, and would make `verify` blind to the other languages.
    scripts = [source for call in _script_calls(inputs) if (source := _read_call(*call, refused="lang"))]
    telling = [each for each in scripts if each.stated or any(_name(text) in FLAGS["update"] for text in each.left_out)]
    richest = sorted(telling, key=lambda script: -len(script.flags))
    return _in_effect([rule for rule in rules if rule.flags or rule.left_out][:1] + richest[:1])


def stated_names(found: list[Source]) -> set[str]:
    """The names of the flags that need no inferring."""
    return {_name(flag) for source in found for flag in source.stated}


def _in_effect(found: list[Source]) -> list[Source]:
    """Each flag once, and none that a later source overrules."""
    pending = parse([flag for source in found for flag in source.stated]).decisive_flags()
    settled = []
    for source in found:
        own = [flag for flag in pending if flag in source.flags or source is found[-1]]
        pending = [flag for flag in pending if flag not in own]
        settled.append(replace(source, flags=own))
    return settled


def _name(flag: str) -> str:
    return re.split("[= ]", flag.lstrip("-"))[0]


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
                    if not _GOES_ELSEWHERE.search(call["before"]):
                        with suppress(ValueError):
                            yield path, _split(call["arguments"])


def _split(arguments: str) -> list[str]:
    """A command's words, of which `$(shell date)` is one."""
    joined = re.sub(_SUBSTITUTION, lambda found: found[0].replace(" ", "\0"), arguments)
    return [word.replace("\0", " ") for word in shlex.split(joined)]


def _read_call(path: str, arguments: list[str], refused: str = "") -> Source | None:
    """None unless the call generates BUILD files for the whole tree."""
    taken, stated, left_out, pending = [], [], [], arguments[::-1]
    while pending:
        words = [pending.pop()]
        name, equals, _ = words[0].lstrip("-").partition("=")
        is_flag, known = words[0].startswith("-") and bool(name), name in FLAGS["update"]
        if is_flag and not equals and pending and (takes_value(name) if known else not pending[-1].startswith("-")):
            words.append(pending.pop())
        if "$" in "".join(words) or (is_flag and (name == refused or not known)):
            left_out.append(" ".join(words))
        else:
            taken += words
            stated += ["=".join(words)] if is_flag else []
    try:
        options = parse(taken)
    except UserError:
        return None
    if options.command not in ("update", "fix") or {*options.directories, options.repo_root} - {"", ".", "./"}:
        return None
    return Source(path, options.decisive_flags(), [text for text in left_out if text not in _OWN_ARGUMENTS], stated)
