"""Go's directives, and the settings that follow from where a directory lies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directives import boolean, comma_list, one_of
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import DirectiveHandler
from kubewright.buildfiles.model.options import NAMING_CONVENTIONS, Options
from kubewright.buildfiles.model.project import Project
from kubewright.index.go_modules import ModFile, parse_mod_file
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.starlark.syntax import String


class GoSettings(NamedTuple):
    prefix: str = ""
    """The import path of `prefix_root`."""
    prefix_root: str = ""
    prefix_origin: str = ""
    """Empty if there is no prefix yet; "module" if go.mod gave it; "stated" if a directive, rule or flag did."""
    importmap_prefix: str = ""
    importmap_root: str = ""
    tags: tuple[str, ...] = ("gc",)
    naming: str = ""
    naming_external: str = ""
    in_module: bool = False
    requires: tuple[str, ...] = ()
    """What the nearest go.mod below the root requires."""
    generate_proto: bool = True
    proto_compilers: tuple[str, ...] = ()
    grpc_compilers: tuple[str, ...] = ()
    visibility: tuple[str, ...] = ()
    test_per_file: bool = False
    search: tuple[tuple[str, str], ...] = ()
    """For `-index=lazy`: a directory, and the import path that it holds."""
    gc_goopts: tuple[str, ...] = ()
    gc_linkopts: tuple[str, ...] = ()
    copts: tuple[str, ...] = ()
    cppopts: tuple[str, ...] = ()
    cxxopts: tuple[str, ...] = ()
    clinkopts: tuple[str, ...] = ()

    def import_path(self, directory: str) -> str:
        rest = directory[len(self.prefix_root) :].lstrip("/")
        return f"{self.prefix.rstrip('/')}/{rest}" if self.prefix and rest else self.prefix or rest


def initial(options: Options) -> GoSettings:
    settings = GoSettings(
        prefix=options.go_prefix or "",
        prefix_origin="" if options.go_prefix is None else "stated",
        naming=options.go_naming_convention,
        naming_external=options.go_naming_convention_external,
        in_module=options.go_repository_module_mode,
        proto_compilers=options.go_proto_compiler,
        grpc_compilers=options.go_grpc_compiler,
    )
    try:
        return _add_tags(settings, ",".join(options.build_tags))
    except ValueError as error:
        raise UserError(f"build-files: -build_tags: {error}", status=1) from None


def configure(settings: GoSettings, directory: Directory, options: Options, project: Project) -> GoSettings:
    path = directory.path
    if path == "vendor" or path.endswith("/vendor"):
        settings = settings._replace(
            importmap_prefix=settings.import_path(path), importmap_root=path, prefix="", prefix_root=path
        )
    # A staging module goes by its published name, unless a directive between the root and here says otherwise.
    elif path and path in project.go_roots and not (settings.prefix_root and settings.prefix_origin == "stated"):
        settings = _with_prefix(settings, project.go_roots[path], path, "module")
    if directory.build and directory.build.directives:
        settings = directory.apply_directives(settings, DIRECTIVES)
    if not settings.prefix_origin:
        settings = _find_prefix(settings, directory)
    if "go.mod" in directory.files:
        # Gazelle would ask the network about the imports of a nested module.
        asks = path and options.external == "external" and not settings.importmap_prefix
        settings = settings._replace(in_module=True, requires=tuple(_mod_file(directory).requires) if asks else ())
    if not settings.naming:
        settings = settings._replace(naming=_guess_naming(directory) if options.indexing != "none" else "import")
    return settings


def split_quoted(text: str) -> list[str]:
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        raise ValueError("a quote or an escape is not finished") from None


def _find_prefix(settings: GoSettings, directory: Directory) -> GoSettings:
    for rule in directory.rules:
        argument = rule.args[0] if rule.kind == "go_prefix" and len(rule.args) == 1 else None
        if isinstance(argument, String):
            return _with_prefix(settings, argument.value, directory.path, "stated")
        if rule.kind == "gazelle" and rule.string("prefix"):
            return _with_prefix(settings, rule.string("prefix"), directory.path, "stated")
    if "go.mod" in directory.files and (module := _mod_file(directory).module):
        return _with_prefix(settings, module, directory.path, "module")
    return settings


def _mod_file(directory: Directory) -> ModFile:
    path = directory.join("go.mod")
    return parse_mod_file(directory.inputs.read(path) or b"", path)


def _with_prefix(settings: GoSettings, prefix: str, root: str, origin: str) -> GoSettings:
    search = (*settings.search, (root, prefix))
    return settings._replace(prefix=prefix, prefix_root=root, prefix_origin=origin, search=search)


def _guess_naming(directory: Directory) -> str:
    """The convention in this BUILD file, or else the one on which the top-level directories agree."""
    found = _conventions([directory.build] if directory.build else []) or _conventions(_top_level_files(directory))
    return found.pop() if len(found) == 1 else "import"


def _top_level_files(directory: Directory) -> Iterable[BuildFile]:
    for name in directory.inputs.listing("").subdirs:
        for build_name in reversed(directory.scope.common.build_names):
            if content := directory.inputs.read(f"{name}/{build_name}"):
                try:
                    # Parsing a long file that has no Go in it would tell nothing.
                    if b"go_" in content:
                        yield BuildFile(f"{name}/{build_name}", content)
                    break
                except UserError:
                    continue


def _conventions(files: Iterable[BuildFile]) -> set[str]:
    found = set()
    for build in files:
        for rule in build.rules:
            if rule.kind != "alias" and rule.name == "go_default_library":
                found.add("go_default_library")
                break
            if rule.kind in LIBRARY_KINDS and rule.name == paths.base(rule.string("importpath")):
                found.add("import")
                break
    return found


def _add_tags(settings: GoSettings, value: str) -> GoSettings:
    if any(tag.startswith("!") for tag in comma_list(value)):
        raise ValueError("a tag cannot be negated")
    return settings._replace(tags=tuple(sorted({*settings.tags, *comma_list(value)})))


def _set_prefix(settings: GoSettings, value: str, directory: Directory) -> GoSettings:
    if value.startswith(("/", "./", "../")) or value in (".", ".."):
        raise ValueError("it takes an import path, not a file path")
    return _with_prefix(settings, value, directory.path, "stated")


def _add_search(settings: GoSettings, value: str, directory: Directory) -> GoSettings:
    if not value:
        return settings._replace(search=())
    path, *prefix = split_quoted(value)
    if len(prefix) > 1:
        raise ValueError("it takes a directory and, optionally, an import path")
    return settings._replace(search=(*settings.search, (paths.join(directory.path, path), "".join(prefix))))


def _compiler_flags(field: str) -> DirectiveHandler:
    return lambda go, value, _: go._replace(**{field: (*getattr(go, field), *split_quoted(value)) if value else ()})


LIBRARY_KINDS = ("go_library", "go_proto_library", "go_grpc_library")
C_OPTIONS = ("copts", "cppopts", "cxxopts", "clinkopts")

DIRECTIVES: Mapping[str, DirectiveHandler] = {
    "build_tags": lambda go, value, _: _add_tags(go, value),
    "go_generate_proto": lambda go, value, _: go._replace(generate_proto=boolean(value)),
    "go_grpc_compilers": lambda go, value, _: go._replace(grpc_compilers=comma_list(value)),
    "go_naming_convention": lambda go, value, _: go._replace(naming=one_of(value, NAMING_CONVENTIONS)),
    "go_naming_convention_external": lambda go, value, _: go._replace(
        naming_external=one_of(value, NAMING_CONVENTIONS)
    ),
    "go_proto_compilers": lambda go, value, _: go._replace(proto_compilers=comma_list(value)),
    "go_search": _add_search,
    "go_test": lambda go, value, _: go._replace(test_per_file=one_of(value, ("default", "file")) == "file"),
    "go_visibility": lambda go, value, _: go._replace(visibility=(*go.visibility, value)),
    "importmap_prefix": lambda go, value, at: go._replace(importmap_prefix=value, importmap_root=at.path),
    "prefix": _set_prefix,
    **{f"go_{field}": _compiler_flags(field) for field in ("gc_goopts", "gc_linkopts", *C_OPTIONS)},
}
