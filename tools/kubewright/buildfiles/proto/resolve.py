"""Turns the imports of .proto files into deps, for proto_library and for the rules built on it."""

from collections.abc import Callable, Mapping

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.providers import Providers, spell
from kubewright.buildfiles.model.rule import Rule
from kubewright.starlark.labels import Label

_WELL_KNOWN_NAMES = (
    *("any", "api", "compiler/plugin", "descriptor", "duration", "empty", "field_mask", "go_features"),
    *("source_context", "struct", "timestamp", "type", "wrappers"),
)
WELL_KNOWN = {f"google/protobuf/{name}.proto": f"{name.replace('/', '_')}_proto" for name in _WELL_KNOWN_NAMES}
"""The name of each well-known type's rule in protobuf's own repository."""


def set_deps(
    rule: Rule,
    imports: Mapping[str, tuple[str, int]],
    directory: Directory,
    providers: Providers,
    project: Project,
    *,
    language: str,
    fallback: Callable[[str], Label],
    fixed: Callable[[str], Label | None] = lambda _: None,
) -> None:
    """An import's label comes from a directive, else `fixed`, else a rule of the language, else `fallback`."""
    deps = set()
    own = {f":{rule.name}", rule.string("proto"), *rule.strings("protos")}
    directory.lookups.update(imports)
    for text, place in sorted(imports.items()):
        label = directory.scope.override("proto", text, language) or fixed(text)
        found = [] if label else providers.find(language, "proto", text)
        if len(found) > 1:
            first, second = (Label("", *provider[:2]) for provider in found[:2])
            directory.report(
                *place, f'"{text}" is provided by both {first} and {second}; choose with `# gazelle:resolve`'
            )
        elif not (found and (directory.path, rule.name) in found[0][2]):
            label = label or (Label("", *found[0][:2]) if found else fallback(text))
            if (dependency := spell(label, directory.path, project.name)) not in own:
                deps.add(dependency)
                if directory.reasons is not None:
                    directory.reasons.append(((rule.twin or rule).name, dependency, *place, text))
    if deps:
        rule.set("deps", sorted(deps))
