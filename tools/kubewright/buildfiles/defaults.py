"""Keeps each BUILD file's package() call in step with the default_visibility and default_features directives."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from kubewright.buildfiles.model.directives import comma_list
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import DirectiveHandler, Language
from kubewright.buildfiles.model.rule import Kind, Rule, Value


class DefaultsSettings(NamedTuple):
    default_visibility: tuple[str, ...] = ()
    features: tuple[str, ...] = ()


def _collect(field: str) -> DirectiveHandler:
    """All of one file's directives together replace what is inherited."""

    def handle(settings: DefaultsSettings, value: str, directory: Directory) -> DefaultsSettings:
        directory.shared[field] = directory.shared.get(field, ()) + comma_list(value)
        return settings._replace(**{field: directory.shared[field]})

    return handle


class Defaults(Language):
    name = "visibility_extension"
    kinds: ClassVar[Mapping[str, Kind]] = {
        "package": Kind(managed=frozenset(DefaultsSettings._fields), pairs_with_any=True)
    }
    directives: ClassVar[Mapping[str, DirectiveHandler]] = {
        "default_features": _collect("features"),
        "default_visibility": _collect("default_visibility"),
    }
    settings_type = DefaultsSettings

    def generate(self, directory: Directory) -> None:
        settings: DefaultsSettings = directory.scope.settings[self.name]
        if directory.build and any(settings):
            existing = next((rule.attrs for rule in directory.rules_of("package")), {})
            attrs: dict[str, Value] = {key: existing[key] for key in settings._fields if key in existing}
            directory.add(
                Rule("package", attrs | {key: list(items) for key, items in settings._asdict().items() if items})
            )
