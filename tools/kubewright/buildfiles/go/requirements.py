"""Turns the requirements of go.mod, or of every module in go.work, into go_repository rules."""

import posixpath

from kubewright.buildfiles.go.names import repository_name
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.remarks import WARNING, Remark
from kubewright.buildfiles.model.rule import Rule, Value
from kubewright.index.go_modules import ModFile, parse_mod_file
from kubewright.repo.errors import UserError
from kubewright.repo.semver import parse_version
from kubewright.repo.text import decode

# Each flag of update-repos that sets an attribute: the attribute, and whether it is a list.
_BUILD_ATTRIBUTES = {
    "build_directives": ("build_directives", True),
    "build_external": ("build_external", False),
    "build_extra_args": ("build_extra_args", True),
    "build_file_generation": ("build_file_generation", False),
    "build_file_names": ("build_file_name", False),
    "build_file_proto_mode": ("build_file_proto_mode", False),
}


def repository_rules(inputs: Inputs, path: str, options: Options, remarks: list[Remark]) -> tuple[list[Rule], set[str]]:
    """The rules in order of name, and the names of all repositories that the build may need."""
    if posixpath.basename(path) not in ("go.mod", "go.work"):
        raise UserError(f"update-repos: -from_file must name a go.mod or a go.work, not {path}", status=1)
    files = {path: _read(inputs, path)}
    for used in files[path].uses:
        member = posixpath.normpath(posixpath.join(posixpath.dirname(path), used, "go.mod"))
        files[member] = _read(inputs, member)
    sums, graph = _sums(inputs, [name.removesuffix(".mod") + ".sum" for name in files])
    # The first file's replacements win, and among them those for one version.
    replacements = {each[:2]: each[2:] for file in reversed(files.values()) for each in file.replacements}
    rules: dict[str, Rule] = {}
    for module, version in sorted(_versions(list(files.values()), sums).items()):
        source, version = replacements.get((module, version)) or replacements.get((module, "")) or (module, version)
        name = repository_name(module)
        if name in rules:
            other = rules[name].string("importpath")
            raise UserError(f"{path}: {other} and {module} would both be the repository {name}", status=1)
        if version and (source, version) not in sums:
            remarks.append(
                (WARNING, path, 0, f"go.sum has no checksum of {source} {version}; run `go mod download {module}`")
            )
        elif version:
            attrs: dict[str, Value] = {
                "name": name,
                "importpath": module,
                "sum": sums[source, version],
                "version": version,
            }
            replaced = (module, "") in replacements or source != module
            rules[name] = Rule(
                "go_repository", attrs | ({"replace": source} if replaced else {}) | _build_attributes(options)
            )
    required = {module for file in files.values() for module in file.requires}
    return [rules[name] for name in sorted(rules)], set(map(repository_name, graph | required))


def _read(inputs: Inputs, path: str) -> ModFile:
    if (content := inputs.read(path)) is None:
        raise UserError(f"update-repos: {path} does not exist", status=1)
    return parse_mod_file(content, path)


def _sums(inputs: Inputs, paths: list[str]) -> tuple[dict[tuple[str, str], str], set[str]]:
    """The checksum of each module version's content, and every module that is mentioned at all."""
    lines = [line.split() for path in paths for line in decode(inputs.read(path) or b"", path).splitlines()]
    entries = [line for line in lines if len(line) == 3]
    sums = {(module, version): checksum for module, version, checksum in entries if not version.endswith("/go.mod")}
    return sums, {entry[0] for entry in entries}


def _versions(files: list[ModFile], sums: dict[tuple[str, str], str]) -> dict[str, str]:
    """The highest required version of each module. Those that only go.sum has are needed by dependencies' tests."""
    required = [pair for file in files for pair in file.requires.items()]
    stand_ins = {each.new_path for file in files for each in file.replacements if each.new_path != each.module}
    others = [pair for pair in sums if pair[0] not in stand_ins]
    versions = dict(sorted(others, key=_order)) | dict(sorted(required, key=_order))
    own = {file.module for file in files}
    return {module: version for module, version in versions.items() if module not in own}


def _order(requirement: tuple[str, str]) -> tuple[object, ...]:
    """A branch or a commit in place of a version comes before any version."""
    return parse_version(requirement[1], "v") or ()


def _build_attributes(options: Options) -> dict[str, Value]:
    attrs: dict[str, Value] = {
        attribute: value.split(",") if is_list else value
        for flag, (attribute, is_list) in _BUILD_ATTRIBUTES.items()
        if (value := getattr(options, flag))
    }
    return attrs | ({"build_tags": ",".join(options.build_tags).split(",")} if options.build_tags else {})
