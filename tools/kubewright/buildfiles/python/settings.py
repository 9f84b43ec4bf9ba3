"""The directives for Python."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from kubewright.buildfiles.model.directives import boolean, comma_list, one_of
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.globs import matcher
from kubewright.buildfiles.model.language import DirectiveHandler

MANIFEST_DIRECTIVE = "python_manifest_file_name"

ManifestPlace = tuple[str, int, str, str]
"""A manifest's path and stamp, and the label convention and normalization in force where it lies."""


class PySettings(NamedTuple):
    enabled: bool = True
    root: str = ""
    mode: str = "package"
    include_init: bool = False
    require_test_entry_point: bool = True
    ancestor_conftest: bool = True
    test_patterns: tuple[str, ...] = ("*_test.py", "test_*.py")
    ignored_files: tuple[str, ...] = ()
    library_name: str = "$package_name$"
    binary_name: str = "$package_name$_bin"
    test_name: str = "$package_name$_test"
    proto_name: str = "$proto_name$_py_pb2"
    default_visibility: tuple[str, ...] = ("//:__subpackages__",)
    extra_visibility: tuple[str, ...] = ()
    protos: bool = False
    pyi_deps: bool = True
    pyi_srcs: bool = True
    ignored_imports: tuple[str, ...] = ()
    validate: bool = True
    relative_imports: bool | None = None
    """None until a directive says. They are then resolved, but one that fails does not stop the run."""
    sibling_imports: bool = False
    label_convention: str = "$distribution_name$"
    label_normalization: str = "snake_case"
    manifests: tuple[ManifestPlace, ...] | None = None
    """The nearest first. None until the directories above have been searched."""

    @property
    def visibility(self) -> list[str]:
        return sorted({*self.default_visibility, *self.extra_visibility})


def _sets(field: str, convert: Callable[[str], Any]) -> DirectiveHandler:
    return lambda settings, value, _: settings._replace(**{field: convert(value)})


def _extends(field: str) -> DirectiveHandler:
    return lambda settings, value, _: settings._replace(**{field: getattr(settings, field) + comma_list(value)})


def _required(value: str) -> str:
    if not value:
        raise ValueError("it needs a value")
    return value


def _patterns(value: str) -> tuple[str, ...]:
    patterns = comma_list(_required(value))
    for pattern in patterns:
        matcher(pattern)
    return patterns


def _labels(settings: PySettings, value: str) -> tuple[str, ...]:
    return tuple(filter(None, comma_list(value.replace("$python_root$", settings.root))))


def _default_visibility(settings: PySettings, value: str, _: Directory) -> PySettings:
    listed = {"NONE": "", "DEFAULT": "//$python_root$:__subpackages__"}.get(value, value)
    return settings._replace(default_visibility=_labels(settings, listed))


def _visibility(settings: PySettings, value: str, _: Directory) -> PySettings:
    return settings._replace(extra_visibility=settings.extra_visibility + _labels(settings, value))


def _root(settings: PySettings, _: str, directory: Directory) -> PySettings:
    return _default_visibility(settings._replace(root=directory.path), "DEFAULT", directory)


def _normalization(value: str) -> str:
    return one_of(value.lower(), ("snake_case", "pep503", "none", "")) or "snake_case"


STRICT_DIRECTIVES: Mapping[str, DirectiveHandler] = {
    "python_extension": _sets("enabled", lambda value: one_of(value, ("enabled", "disabled")) == "enabled"),
    "python_root": _root,
    # It holds for its own directory alone, so it is no setting.
    MANIFEST_DIRECTIVE: lambda settings, _, __: settings,
    "python_ignore_files": _extends("ignored_files"),
    "python_ignore_dependencies": _extends("ignored_imports"),
    "python_validate_import_statements": _sets("validate", boolean),
    "python_generation_mode": _sets("mode", lambda value: one_of(value, ("package", "file", "project"))),
    "python_generation_mode_per_file_include_init": _sets("include_init", boolean),
    "python_library_naming_convention": _sets("library_name", _required),
    "python_binary_naming_convention": _sets("binary_name", _required),
    "python_test_naming_convention": _sets("test_name", _required),
    "python_proto_naming_convention": _sets("proto_name", _required),
    "python_default_visibility": _default_visibility,
    "python_visibility": _visibility,
    "python_test_file_pattern": _sets("test_patterns", _patterns),
    "python_label_convention": _sets("label_convention", _required),
    "python_generate_pyi_deps": _sets("pyi_deps", boolean),
    "python_generate_pyi_srcs": _sets("pyi_srcs", boolean),
    "python_generate_proto": _sets("protos", boolean),
    "python_resolve_sibling_imports": _sets("sibling_imports", boolean),
    "python_include_ancestor_conftest": _sets("ancestor_conftest", boolean),
}
"""A wrong value for one of these stops the run."""

LENIENT_DIRECTIVES: Mapping[str, DirectiveHandler] = {
    "python_generation_mode_per_package_require_test_entry_point": _sets("require_test_entry_point", boolean),
    "python_experimental_allow_relative_imports": _sets("relative_imports", boolean),
    "python_label_normalization": _sets("label_normalization", _normalization),
}
