"""The directives that belong to no language, and the kinds of value that any directive takes."""

from collections.abc import Mapping, Sequence

from kubewright.buildfiles.model import globs
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import DirectiveHandler
from kubewright.buildfiles.model.options import BOOLEANS
from kubewright.buildfiles.model.scope import Common
from kubewright.repo import paths, patterns
from kubewright.starlark import labels


def apply_common(directory: Directory) -> Common:
    """The settings after a directory's directives."""
    common = directory.apply_directives(directory.scope.common, DIRECTIVES)
    if overrides := directory.shared.pop("overrides", None):
        common = common._replace(overrides=(*common.overrides, frozenset(overrides.items())))
    if excludes := directory.shared.pop("excludes", None):
        common = common._replace(excludes=(*common.excludes, frozenset(excludes)))
    if follows := directory.shared.pop("follows", None):
        common = common._replace(follows=(*common.follows, frozenset(follows)))
    return common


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


def comma_list(value: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in value.split(",")) if value else ()


def _collect_pattern(field: str) -> DirectiveHandler:
    def handle(common: Common, value: str, directory: Directory) -> Common:
        if globs.is_pattern(pattern := paths.join(directory.path, value)):
            globs.matcher(pattern)
        directory.shared.setdefault(field, []).append(pattern)
        return common

    return handle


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
    directory.shared.setdefault("overrides", {})[written_in, language or written_in, text] = label
    return common


def _resolve_regexp(common: Common, value: str, directory: Directory) -> Common:
    written_in, language, pattern, label = _override(value, directory)
    try:
        patterns.compiled(pattern)
    except patterns.PatternError as error:
        raise ValueError(f"its pattern is not valid: {error}") from None
    return common._replace(override_patterns=(*common.override_patterns, ((written_in, language, pattern), label)))


DIRECTIVES: Mapping[str, DirectiveHandler] = {
    "alias_kind": _alias_kind,
    "build_file_name": lambda common, value, _: common._replace(build_names=comma_list(value) or common.build_names),
    "exclude": _collect_pattern("excludes"),
    "follow": _collect_pattern("follows"),
    "generation_mode": lambda common, value, _: common._replace(
        update_only=one_of(value, ("create_and_update", "update_only")) == "update_only"
    ),
    "ignore": lambda common, _, __: common,
    "lang": lambda common, value, _: common._replace(only=comma_list(value)),
    "map_kind": _map_kind,
    "resolve": _resolve,
    "resolve_regexp": _resolve_regexp,
}
