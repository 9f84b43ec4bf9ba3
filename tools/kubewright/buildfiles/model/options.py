"""Gazelle's command line, which follows Go's rules for flags and not argparse's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from kubewright.repo.errors import UserError, did_you_mean

NAMING_CONVENTIONS = ("go_default_library", "import", "import_alias", "")
PROTO_MODES = ("default", "package", "file", "legacy", "disable", "disable_global")
BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


class Options(NamedTuple):
    """One run's command and flags. Each flag's field has the flag's name."""

    command: str = "update"
    directories: tuple[str, ...] = ()
    build_file_name: str = "BUILD.bazel,BUILD"
    build_tags: tuple[str, ...] = ()
    bzlmod: bool = False
    exclude: tuple[str, ...] = ()
    experimental_read_build_files_dir: str = ""
    experimental_write_build_files_dir: str = ""
    external: str = "external"
    go_grpc_compiler: tuple[str, ...] = ()
    go_naming_convention: str = ""
    go_naming_convention_external: str = ""
    go_prefix: str | None = None
    go_proto_compiler: tuple[str, ...] = ()
    go_repository_mode: bool = False
    go_repository_module_mode: bool = False
    indexing: str = "all"
    known_import: tuple[str, ...] = ()
    lang: str = ""
    proto: str = "default"
    proto_group: str = ""
    proto_import_prefix: str = ""
    r: bool = True
    remove_noop_keep_comments: bool = False
    repo_config: str = ""
    strict: bool = False
    mode: str = "fix"
    repo_root: str = ""
    patch: str = ""
    print0: bool = False
    dry_run: bool = False
    verbose: bool = False
    explain: str = ""
    format: str = "text"
    from_file: str = ""
    to_macro: str = ""
    prune: bool = False
    build_directives: str = ""
    build_external: str = ""
    build_extra_args: str = ""
    build_file_generation: str = ""
    build_file_names: str = ""
    build_file_proto_mode: str = ""

    def decisive_flags(self) -> list[str]:
        """The flags that decide what is generated for a directory, in one spelling. Their fields precede `mode`."""
        flags = []
        for field in self._fields[self._fields.index("directories") + 1 : self._fields.index("mode")]:
            name, value = "index" if field == "indexing" else field, getattr(self, field)
            if value != self._field_defaults[field]:
                spelt = str(value).lower() if isinstance(value, bool) else value
                flags += [f"-{name}={each}" for each in (spelt if isinstance(spelt, tuple) else [spelt])]
        return flags


class Flag(NamedTuple):
    help: str
    choices: tuple[str, ...] = ()


_SHARED = {
    "repo_root": Flag("the workspace's root, if it is not the nearest directory with a WORKSPACE or MODULE.bazel"),
    "bzlmod": Flag("external repositories come from MODULE.bazel"),
    "build_tags": Flag("comma-separated Go build tags to take as both set and unset"),
    "dry-run": Flag("print the changes as a diff, and write nothing"),
}
_GENERATION = _SHARED | {
    "build_file_name": Flag("comma-separated names of BUILD files; new ones get the first"),
    "exclude": Flag("a path or pattern to leave alone; may be repeated"),
    "experimental_read_build_files_dir": Flag("read BUILD files from this parallel tree"),
    "experimental_write_build_files_dir": Flag("write BUILD files to this parallel tree"),
    "external": Flag("where imports from outside the workspace live", ("external", "static", "vendored")),
    "go_grpc_compiler": Flag("a compiler for go_proto_library rules with services; may be repeated"),
    "go_naming_convention": Flag("how Go libraries are named", NAMING_CONVENTIONS),
    "go_naming_convention_external": Flag("how external Go libraries are named", NAMING_CONVENTIONS),
    "go_prefix": Flag("the import path of the root; by default, the module in go.mod"),
    "go_proto_compiler": Flag("a compiler for go_proto_library rules; may be repeated"),
    "go_repository_mode": Flag("the workspace is a go_repository"),
    "go_repository_module_mode": Flag("the workspace is a go_repository that holds a module"),
    "index": Flag("which BUILD files are searched for libraries", ("all", "lazy", "none", "true", "false")),
    "known_import": Flag("the root import path of an external repository; may be repeated"),
    "lang": Flag("comma-separated languages to generate: go, proto, py"),
    "mode": Flag("write the files, print them, or print a diff and fail if there is one", ("fix", "print", "diff")),
    "patch": Flag("with -mode=diff, write the diff to this file"),
    "print0": Flag("print the name of each file written, ended by a NUL"),
    "proto": Flag("how .proto files are grouped into rules", PROTO_MODES),
    "proto_group": Flag("the option that groups .proto files in package mode"),
    "proto_import_prefix": Flag("the import_prefix of proto_library rules"),
    "r": Flag("update subdirectories too (default true)"),
    "remove_noop_keep_comments": Flag("remove `# keep` from what would be generated anyway"),
    "repo_config": Flag("the file that declares external repositories, instead of WORKSPACE"),
    "strict": Flag("fail on an unknown or invalid directive, and write nothing"),
    "verbose": Flag("say why each source or rule was left out"),
    "explain": Flag("show the import behind each dependency of this label, and write nothing"),
    "format": Flag("report the changed files and the findings as JSON", ("text", "json")),
}
_REPOSITORIES = _SHARED | {
    "from_file": Flag("the go.mod or go.work to read"),
    "to_macro": Flag("FILE%FUNCTION: write the rules into a macro instead of WORKSPACE"),
    "prune": Flag("remove the go_repository rules of modules that are no longer required"),
    "build_directives": Flag("sets build_directives on the rules"),
    "build_external": Flag("sets build_external on the rules", ("external", "static", "vendored")),
    "build_extra_args": Flag("sets build_extra_args on the rules"),
    "build_file_generation": Flag("sets build_file_generation on the rules", ("auto", "on", "off", "clean")),
    "build_file_names": Flag("sets build_file_name on the rules"),
    "build_file_proto_mode": Flag("sets build_file_proto_mode on the rules", PROTO_MODES),
}
FLAGS: Mapping[str, Mapping[str, Flag]] = {
    "update": _GENERATION,
    "fix": _GENERATION,
    "update-repos": _REPOSITORIES,
    "update-manifest": {name: _SHARED[name] for name in ("repo_root", "dry-run")},
}


def parse(arguments: Sequence[str], base: Options | None = None, source: str = "build-files") -> Options:
    """The options that a command line gives, on top of `base`. Errors begin with `source`."""
    values: dict[str, Any] = (base or Options())._asdict()
    pending = list(reversed(arguments))
    if pending and pending[-1] in FLAGS:
        values["command"] = pending.pop()
    while pending:
        argument = pending.pop()
        if argument == "--":
            values["directories"] += tuple(reversed(pending))
            break
        if not argument.startswith("-"):
            values["directories"] += (argument,)
            continue
        try:
            _read_flag(argument, pending, values)
        except ValueError as error:
            raise UserError(f"{source}: {error}", status=1) from None
    if values["patch"] and values["mode"] != "diff":
        raise UserError(f"{source}: -patch needs -mode=diff", status=1)
    return Options(**values)


def takes_value(name: str) -> bool:
    """Whether a flag written without `=` takes the next argument."""
    return name != "index" and not isinstance(Options._field_defaults[name.replace("-", "_")], bool)


def _read_flag(argument: str, pending: list[str], values: dict[str, Any]) -> None:
    name, equals, value = argument.lstrip("-").partition("=")
    flags = FLAGS[values["command"]]
    if name not in flags:
        raise ValueError(f"-{name} is not a supported flag of {values['command']}{did_you_mean(name, flags)}")
    if not equals:
        if takes_value(name) and not pending:
            raise ValueError(f"-{name} needs a value")
        value = pending.pop() if takes_value(name) else "true"
    if (choices := flags[name].choices) and value not in choices:
        raise ValueError(f'-{name} cannot be "{value}"; choose from {", ".join(filter(None, choices))}')
    field = name.replace("-", "_")
    if name == "index":
        values["indexing"] = {"true": "all", "false": "none"}.get(value, value)
    elif not takes_value(name):
        if value not in BOOLEANS:
            raise ValueError(f'-{name} cannot be "{value}"; choose true or false')
        values[field] = BOOLEANS[value]
    elif isinstance(values[field], tuple):
        values[field] += (value,)
    else:
        values[field] = value
