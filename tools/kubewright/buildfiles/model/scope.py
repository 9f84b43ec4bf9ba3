"""The settings that a directory inherits from its parents' directives."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from kubewright.buildfiles.model.globs import Patterns, translate
from kubewright.buildfiles.model.loads import LoadRepairer, Source
from kubewright.buildfiles.model.merge import Merger
from kubewright.buildfiles.model.options import BOOLEANS, Options
from kubewright.buildfiles.model.providers import MainLabel
from kubewright.buildfiles.model.rule import Kind
from kubewright.repo import paths
from kubewright.starlark import labels
from kubewright.starlark.labels import Label

if TYPE_CHECKING:
    from kubewright.buildfiles.model.directory import Directory
    from kubewright.buildfiles.model.language import DirectiveHandler, Language

_BUILTIN_KINDS = {
    "alias": Kind(needs=frozenset(["actual"]), managed=frozenset(["actual"])),
    "filegroup": Kind(needs=frozenset(["srcs"]), managed=frozenset(["srcs"])),
}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}


class Common(NamedTuple):
    """The settings that belong to no language."""

    build_names: tuple[str, ...]
    excludes: tuple[str, ...]
    only: tuple[str, ...]
    """The languages that `-lang` or its directive chose; all, if empty."""
    follows: tuple[str, ...] = ()
    update_only: bool = False
    mapped: tuple[tuple[str, str, str], ...] = ()
    """A kind, the kind to write in its place, and the file to load that from."""
    aliases: tuple[tuple[str, str], ...] = ()
    overrides: tuple[tuple[str, str, str, str], ...] = ()
    """The language of an import, the language of the importing rule, the import, and its label."""
    override_patterns: tuple[tuple[str, str, str, str], ...] = ()
    excluded: bool = False
    """Below an excluded directory, which is visited only for kazel's sake."""


class Scope:
    """Shared by every directory that has the same settings, so that what follows from them is worked out once."""

    def __init__(
        self, common: Common, settings: dict[str, Any], languages: Sequence[Language], options: Options
    ) -> None:
        self.common, self.settings, self.languages, self._options = common, settings, languages, options
        self.active = [
            language for language in languages if not common.excluded and language.name in (common.only or settings)
        ]
        self.values = (tuple(common), *((name, tuple(values)) for name, values in settings.items()))
        """The plain form, which is cached and compared."""
        self.excludes, self.follows = Patterns(common.excludes), Patterns(common.follows)
        self.mapped = {kind: (replacement, module) for kind, replacement, module in common.mapped}
        self.memo: dict[Any, Any] = {}
        """For languages to keep what they work out from these settings during one run."""

    def mapped_kind(self, kind: str) -> str:
        """The kind to write for a kind, through any chain of map_kind directives."""
        chain = [kind]
        while kind in self.mapped and (kind := self.mapped[kind][0]) != chain[-1]:
            if kind in chain:
                raise ValueError(f"map_kind goes round in a loop: {' -> '.join([*chain, kind])}")
            chain.append(kind)
        return kind

    @cached_property
    def owners(self) -> Mapping[str, tuple[Language, str]]:
        """For each kind as it is written, the active language that understands it, and the kind it stands for."""
        owners = {kind: (language, kind) for language in self.active for kind in language.kinds}
        owners |= {self.mapped_kind(kind): owners[kind] for kind in self.mapped if kind in owners}
        return owners | {alias: owners[kind] for alias, kind in self.common.aliases if kind in owners}

    @cached_property
    def merger(self) -> Merger:
        kinds = _BUILTIN_KINDS | {
            kind: policy for language in self.languages for kind, policy in language.kinds.items()
        }
        kinds |= {self.mapped_kind(kind): kinds[kind] for kind in self.mapped if kind in kinds}
        drop_idle_keeps = self._options.remove_noop_keep_comments or self._options.command == "fix"
        return Merger(kinds, dict(self.common.aliases), drop_idle_keeps=drop_idle_keeps)

    @cached_property
    def load_repairer(self) -> LoadRepairer:
        sources = [Source("@bazel_gazelle//:def.bzl", ("gazelle",))]
        # Gazelle repairs the loads of every language built into it, and one built for Python alone has no Go.
        languages = self.active if "py" in self.common.only else self.languages
        sources += [source for language in languages for source in language.sources()]
        return LoadRepairer(sources + [Source(module, (kind,)) for kind, module in self.mapped.values()])

    def override(self, written_in: str, text: str, language: str) -> Label | None:
        """The label that a `resolve` or `resolve_regexp` directive gives an import."""
        if label := self._overrides.get((written_in, language, text)):
            return _label(label)
        for pattern_language, rule_language, pattern, template in reversed(self.common.override_patterns):
            if pattern_language == written_in and rule_language in ("", language) and re.search(pattern, text):
                return _label(_expand(pattern, template, text) if "$" in template else template)
        return None

    @cached_property
    def _overrides(self) -> dict[tuple[str, ...], str]:
        return {override[:3]: override[3] for override in self.common.overrides}


def _label(text: str) -> Label:
    return MainLabel(*labels.parse(text)) if text.startswith("@//") else labels.parse(text)


def _expand(pattern: str, template: str, text: str) -> str:
    """Each match replaced by a template in which `$1`, `${1}` and `$name` are groups, as in Go."""

    def replace(match: re.Match[str]) -> str:
        groups = {str(number): match[number] for number in range(len(match.groups()) + 1)} | match.groupdict()
        return re.sub(r"\$(?:\{(\w+)\}|(\w+))", lambda name: groups.get(name[1] or name[2]) or "", template)

    return re.sub(pattern, replace, text)


def words(value: str, usage: str, *counts: int) -> list[str]:
    """A directive's value, split at spaces into one of the allowed numbers of words."""
    if len(value.split()) not in counts:
        raise ValueError(f"it takes {usage}")
    return value.split()


def one_of(value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise ValueError(f'it cannot be "{value}"; choose from {", ".join(filter(None, choices))}')
    return value


def boolean(value: str) -> bool:
    if value not in BOOLEANS:
        raise ValueError(f'it cannot be "{value}"; choose true or false')
    return BOOLEANS[value]


def _pattern(value: str, directory: Directory) -> str:
    pattern = paths.join(directory.path, value)
    translate(pattern)
    return pattern


def _map_kind(common: Common, value: str, _: Directory) -> Common:
    kind, replacement, module = words(value, "a kind, its replacement, and the file to load that from", 3)
    return common._replace(mapped=(*common.mapped, (kind, replacement, module)))


def _alias_kind(common: Common, value: str, _: Directory) -> Common:
    alias, kind = words(value, "a macro and the kind that it wraps", 2)
    if alias == kind:
        raise ValueError("a kind cannot be its own alias")
    return common._replace(aliases=(*common.aliases, (alias, kind)))


def _override(value: str, directory: Directory) -> tuple[str, str, str, str]:
    written_in, *language, text, label = words(value, "a language, optionally a second, an import and a label", 3, 4)
    absolute = label if label.startswith(("@", "//")) else str(labels.parse(label, directory.path))
    return written_in, "".join(language), text, absolute


def _resolve(common: Common, value: str, directory: Directory) -> Common:
    written_in, language, text, label = _override(value, directory)
    return common._replace(overrides=(*common.overrides, (written_in, language or written_in, text, label)))


def _resolve_regexp(common: Common, value: str, directory: Directory) -> Common:
    written_in, language, pattern, label = _override(value, directory)
    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", pattern).replace(r"\z", r"\Z")
    pattern = re.sub(r"\[:(\w+):\]", lambda name: _POSIX_CLASSES.get(name[1], name[0]), pattern)
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"its pattern is not valid: {error}") from None
    return common._replace(override_patterns=(*common.override_patterns, (written_in, language, pattern, label)))


def comma_list(value: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in value.split(",")) if value else ()


DIRECTIVES: Mapping[str, DirectiveHandler] = {
    "alias_kind": _alias_kind,
    "build_file_name": lambda common, value, _: common._replace(build_names=comma_list(value) or common.build_names),
    "exclude": lambda common, value, at: common._replace(excludes=(*common.excludes, _pattern(value, at))),
    "follow": lambda common, value, at: common._replace(follows=(*common.follows, _pattern(value, at))),
    "generation_mode": lambda common, value, _: common._replace(
        update_only=one_of(value, ("create_and_update", "update_only")) == "update_only"
    ),
    "ignore": lambda common, _, __: common,
    "lang": lambda common, value, _: common._replace(only=comma_list(value)),
    "map_kind": _map_kind,
    "resolve": _resolve,
    "resolve_regexp": _resolve_regexp,
}
