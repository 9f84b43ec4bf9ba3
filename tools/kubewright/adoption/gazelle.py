"""Finds the flags with which a repository runs Gazelle today."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import Options, parse
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES

_CALL = re.compile(r"(?m)^[^#\n]*?(?::gazelle\s+--|(?:^|[\s/])gazelle)[ \t]+([^\n;|&<>#]*)")
_SCRIPT_DIRECTORIES = ("", "hack", "scripts", "build", "tools")


def flags_by_source(inputs: Inputs) -> dict[str, list[str]]:
    """The flags of the root's `gazelle` rule and of the script that adds most to them, by the file that has them."""
    calls = [(path, flags) for path, arguments in _script_calls(inputs) if (flags := _generation_flags(arguments))]
    found = [(path, flags) for path, arguments in _rule_calls(inputs) if (flags := _generation_flags(arguments))][:1]
    return dict(found + sorted(calls, key=lambda call: -len(call[1]))[:1])


def _rule_calls(inputs: Inputs) -> Iterator[tuple[str, list[str]]]:
    for path in BUILD_NAMES:
        rules = [rule for rule in BuildFile(path, inputs.read(path)).rules if rule.kind == "gazelle"]
        for rule in sorted(rules, key=lambda rule: rule.name != "gazelle"):
            named = {
                "go_prefix": rule.string("prefix"),
                "external": rule.string("external"),
                "build_tags": ",".join(rule.strings("build_tags")),
            }
            flags = [f"-{name}={value}" for name, value in named.items() if value]
            yield path, [rule.string("command") or "update", *flags, *rule.strings("extra_args"), *rule.strings("args")]


def _script_calls(inputs: Inputs) -> Iterator[tuple[str, list[str]]]:
    for directory in _SCRIPT_DIRECTORIES:
        for name in inputs.listing(directory).files:
            if name.endswith((".sh", ".mk", "Makefile")):
                path = f"{directory}/{name}".lstrip("/")
                text = re.sub(r"\\\r?\n", " ", (inputs.read(path) or b"").decode(errors="replace"))
                for call in _CALL.finditer(text):
                    with suppress(ValueError):
                        yield path, [word for word in shlex.split(call[1]) if "$" not in word]


def _generation_flags(arguments: list[str]) -> list[str]:
    """Those flags of a run over the whole tree that decide what is generated, in one spelling."""
    try:
        options = parse(arguments)
    except UserError:
        return []
    if options.command not in ("update", "fix") or set(options.directories) - {"."}:
        return []
    flags = []
    for field, default in list(Options._field_defaults.items())[2 : Options._fields.index("mode")]:
        name, value = "index" if field == "indexing" else field, getattr(options, field)
        if value != default:
            values = value if isinstance(value, tuple) else [str(value).lower() if isinstance(value, bool) else value]
            flags += [f"-{name}={each}" for each in values]
    return flags
