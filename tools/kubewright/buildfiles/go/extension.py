"""Works out the repositories that the go_deps extension in MODULE.bazel declares, without running Bazel."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from kubewright.buildfiles.go.names import DEFAULT_LIBRARY, repository_name
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.rule import Rule
from kubewright.index.go_modules import parse_mod_file
from kubewright.starlark import labels

# Go modules that are Bazel modules too, which take their place.
_BAZEL_MODULES = {"github.com/bazelbuild/rules_go": "rules_go", "github.com/bazelbuild/bazel-gazelle": "gazelle"}
# The extension keeps these modules' own BUILD files, which have only the old names.
_OLD_NAMING = ("github.com/authzed/cel-go", "github.com/google/cel-go", "github.com/google/go-jsonnet")


def required_modules(calls: Sequence[Rule], inputs: Inputs) -> set[str]:
    """The modules of the `module` tags, and the requirements in the files of the `from_file` tags."""
    modules = {tag.string("path") for tag in _tags(calls, "module") if tag.string("sum")}
    named = [
        text for tag in _tags(calls, "from_file") for text in (tag.string("go_mod"), tag.string("go_work")) if text
    ]
    files = [posixpath.join(label.package, label.name) for label in map(labels.parse, named) if not label.repo]
    own = set()
    for path in files:
        file = parse_mod_file(inputs.read(path) or b"", path)
        if path.endswith(".work"):
            files += [posixpath.normpath(posixpath.join(path, "..", used, "go.mod")) for used in file.uses]
        modules.update(file.requires)
        own.add(file.module)
    return modules - own


def repositories(modules: set[str], calls: Sequence[Rule], apparent: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """By module: its repository's name and naming convention."""
    stated = {tag.string("path"): tag.strings("directives") for tag in _tags(calls, "gazelle_override")}
    usual = [text for tag in _tags(calls, "gazelle_default_attributes") for text in tag.strings("directives")]
    names = {module: repository_name(module) for module in sorted(modules)}
    names |= {module: apparent[name] for module, name in _BAZEL_MODULES.items() if name in apparent}

    def convention(module: str) -> str:
        if module in _OLD_NAMING and module not in stated and not usual:
            return DEFAULT_LIBRARY
        words = [text.split() for text in stated.get(module, usual)]
        return next(
            (each[-1] for each in reversed(words) if each[:-1] == ["gazelle:go_naming_convention"]), "import_alias"
        )

    return {module: (name, convention(module)) for module, name in names.items()}


def _tags(calls: Sequence[Rule], name: str) -> Iterator[Rule]:
    """The extension's variable can have any name, so its tags are known by theirs."""
    return (call for call in calls if call.kind.endswith(f".{name}"))
