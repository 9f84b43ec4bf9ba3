"""The settings that a directory inherits from its parents' directives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from kubewright.buildfiles.model.globs import Patterns
from kubewright.buildfiles.model.loads import LoadRepairer, Source
from kubewright.buildfiles.model.merge import Merger
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.providers import MainLabel
from kubewright.buildfiles.model.rule import Kind
from kubewright.repo import patterns
from kubewright.starlark import labels
from kubewright.starlark.labels import Label

if TYPE_CHECKING:
    from kubewright.buildfiles.model.language import Language

_BUILTIN_KINDS = {
    "alias": Kind(needs=frozenset(["actual"]), managed=frozenset(["actual"])),
    "filegroup": Kind(needs=frozenset(["srcs"]), managed=frozenset(["srcs"])),
}

Overridden = tuple[str, str, str]
"""The language of an import, the language of the importing rule, and the import."""


class Common(NamedTuple):
    """The settings that belong to no language.

    A root may have thousands of some directives. Each file's are one frozenset, which the scopes below share and
    which remembers its hash, so that deriving a scope does not cost as much as all the directives above it.
    """

    build_names: tuple[str, ...]
    excludes: tuple[frozenset[str], ...]
    only: tuple[str, ...]
    """The languages that `-lang` or its directive chose; all, if empty."""
    follows: tuple[frozenset[str], ...] = ()
    update_only: bool = False
    mapped: tuple[tuple[str, str, str], ...] = ()
    """A kind, the kind to write in its place, and the file to load that from."""
    aliases: tuple[tuple[str, str], ...] = ()
    overrides: tuple[frozenset[tuple[Overridden, str]], ...] = ()
    """Imports and their labels."""
    override_patterns: tuple[tuple[Overridden, str], ...] = ()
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
        self.excludes, self.follows = Patterns(*common.excludes), Patterns(*common.follows)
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
        for group in reversed(self.common.overrides):
            if label := _table(group).get((written_in, language, text)):
                return _label(label)
        for (pattern_language, rule_language, pattern), template in reversed(self.common.override_patterns):
            if pattern_language == written_in and rule_language in ("", language) and patterns.matches(pattern, text):
                return _label(patterns.replace(pattern, template, text) if "$" in template else template)
        return None


@cache
def _table(group: frozenset[tuple[Overridden, str]]) -> dict[Overridden, str]:
    return dict(group)


def _label(text: str) -> Label:
    return MainLabel(*labels.parse(text)) if text.startswith("@//") else labels.parse(text)
