"""Writes gazelle_python.yaml from the installed distributions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.python import manifest
from kubewright.buildfiles.python.environment import Distribution, installed, search_path
from kubewright.buildfiles.python.names import normalized
from kubewright.index.tree import Index
from kubewright.repo import paths, yamlfile
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.text import decode
from kubewright.repo.writes import Edit

_HEADER = "# Which distribution provides each module. `kubewright build-files update-manifest` brings it up to date."
# One installer puts these in every environment, and another does not.
_SEEDS = frozenset(("pip", "setuptools", "wheel"))
# Careless wheels install these, and the manifest would put them before the repository's own.
_STRAYS = frozenset(
    ("benchmarks", "build", "conftest", "doc", "docs", "examples", "samples", "scripts", "test", "tests")
)
_STUBS = re.compile(r"(?:types|stubs)_.+|.+_(?:stubs|types)")


def update_manifest(index: Index, directory: str) -> list[Edit]:
    """The change that makes a directory's manifest agree with the environment, if it needs one."""
    inputs, root = Inputs(index), index.workspace.root
    candidates = (paths.join(directory, name) for name in BUILD_NAMES)
    build = next((BuildFile(path, content) for path in candidates if (content := inputs.read(path))), None)
    path = paths.join(directory, manifest.file_name(build))
    before = inputs.read(path)
    document = yamlfile.parse(before or b"", path, scale=manifest.SCALE)
    old = manifest.read(document, path)
    modules = module_mapping(installed(search_path(root), root), old.distributions)
    if before and modules == old.distributions:
        return []
    text = decode(before or b"", path)
    lines = _edited(text.splitlines(), document, modules) or _written(text.splitlines(), old.repository, modules)
    ending = "\r\n" if "\r\n" in text else "\n"
    return [Edit(path, before, (ending.join(lines) + ending).encode())]


def module_mapping(distributions: Sequence[Distribution], old: Mapping[str, str]) -> dict[str, str]:
    """The shortest names that tell the distributions apart. Where the environment leaves a choice, `old` decides."""
    spellings = {normalized(name): name for name in old.values()}
    required = {name for each in distributions for name in each.requires}
    distributions = [each for each in distributions if each.name not in _SEEDS - required - spellings.keys()]
    namespaces = _shared_namespaces(distributions)
    wants_stubs = not old or any(_STUBS.fullmatch(module) and module == name for module, name in old.items())
    mapping: dict[str, str] = {}
    for each in distributions:
        name, modules = spellings.get(each.name, each.name), each.modules - namespaces
        for module in modules:
            outermost = modules.isdisjoint(_parents(module)) and module.partition(".")[0] not in _STRAYS
            if outermost and (module not in mapping or old.get(module) == name):
                mapping[module] = name
        if wants_stubs and not each.modules and _STUBS.fullmatch(each.name):
            mapping[each.name] = each.name
    elsewhere = {name for each in distributions for name in each.may_require} - {each.name for each in distributions}
    return {module: name for module, name in old.items() if normalized(name) in elsewhere} | mapping


def _parents(module: str) -> list[str]:
    return [module[:position] for position, character in enumerate(module) if character == "."]


def _shared_namespaces(distributions: Sequence[Distribution]) -> set[str]:
    """The packages whose __init__.py several distributions install, each to put modules of its own below it.

    Rival builds of one library also share a package, but they share the modules in it too.
    """
    counts = Counter(module for each in distributions for module in each.modules)
    shared = {module for module, count in counts.items() if count > 1}
    packages = {parent for module in counts for parent in _parents(module)}
    rivalled = {parent for module in shared - packages for parent in _parents(module)}
    return (shared & packages) - rivalled


def _edited(lines: list[str], document: yamlfile.Node | None, modules: Mapping[str, str]) -> list[str] | None:
    """The file with only its entries changed. An entry keeps its comments. None unless each has a line to itself."""
    body = document.get("manifest") if isinstance(document, yamlfile.Mapping) else None
    table = body.get("modules_mapping") if isinstance(body, yamlfile.Mapping) else None
    if (
        not isinstance(table, yamlfile.Mapping)
        or table.flow
        or any(key.line != value.line for key, value in table.pairs)
    ):
        return None
    first = table.pairs[0][0].line - 1
    indent = lines[first][: -len(lines[first].lstrip())]
    while lines[first - 1].lstrip().startswith("#"):
        first -= 1
    position = first
    chunks = {module: [f"{indent}{_scalar(module)}: {_scalar(name)}"] for module, name in modules.items()}
    for key, _ in table.pairs:
        comment = re.search(r"\s+#.*", lines[key.line - 1])
        entry = [line + (comment[0] if comment else "") for line in chunks.get(key.text, ())[-1:]]
        chunks[key.text] = lines[position : key.line - 1] + entry
        position = key.line
    return [*lines[:first], *(line for module in sorted(chunks) for line in chunks[module]), *lines[position:]]


def _written(lines: list[str], repository: str, modules: Mapping[str, str]) -> list[str]:
    comments = [comment[1] for line in lines if (comment := re.search(r"(?:^|\s)(#.*)", line))]
    entries = [f"    {_scalar(module)}: {_scalar(name)}" for module, name in sorted(modules.items())]
    table = ["  modules_mapping:" if entries else "  modules_mapping: {}", *entries]
    return [*(comments or [_HEADER]), "manifest:", *table, "  pip_repository:", f"    name: {repository or 'pip'}"]


def _scalar(name: str) -> str:
    """Quoted where YAML would read anything but text."""
    return f'"{name}"' if re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null|\d.*", name) else name
