"""Keeps go.mod, go.work and go.sum files true through a move."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterator

from kubewright.imports.graph import Graph
from kubewright.imports.layout import nearest
from kubewright.imports.move.relocation import Relocation
from kubewright.index.go_modules import ModFile, parse_mod_file
from kubewright.repo import paths

Read = Callable[[str], bytes | None]
"""The content that a file will have, by its new path."""

_WORD = re.compile(r"//.*|[\w.~/-]+")
_BEFORE_TOOL = re.compile(r"(?m)^tool[ \t]*(?:\([^)]*)?\Z")


def rewrite_mod_file(relocation: Relocation, path: str, data: bytes) -> bytes:
    """Modules' names and directories, and tools, in a go.mod, a go.work or vendor/modules.txt."""
    directory = paths.parent(path.removesuffix("/modules.txt"))
    names = relocation.renamed_modules()

    def rename(match: re.Match[str]) -> str:
        word = match[0]
        if word.partition("/")[0] in (".", ".."):
            moved = relocation.relative(word, directory)
            return word if moved == word else _as_directory(moved)
        if relocation.go(word) != word and _BEFORE_TOOL.search(match.string, 0, match.start()):
            return relocation.go(word)
        return names.get(word, word)

    return os.fsencode(_WORD.sub(rename, os.fsdecode(data)))


def new_module(relocation: Relocation, read: Read) -> dict[str, bytes]:
    """A go.mod for the staged library that a move starts, and its line in go.work."""
    library = relocation.new_library()
    source = read(paths.join(relocation.before.module_of(relocation.old), "go.mod"))
    if library is None or source is None:
        return {}
    version = re.search(rb"(?m)^go[ \t]+\S+", source)
    lines = [b"module " + os.fsencode(relocation.after.modules[library]), *([version[0]] if version else [])]
    files = {f"{library}/go.mod": b"\n\n".join(lines) + b"\n"}
    if work := read("go.work"):
        files["go.work"] = _with_line(work, "use", f"./{library}")
    return files


def requirements(relocation: Relocation, graph: Graph, read: Read) -> dict[str, bytes]:
    """The go.mod and go.sum files that must say more, once packages have passed from one module to another."""
    mods = {
        directory: parse_mod_file(data, path)
        for directory in graph.layout.modules
        if (data := read(path := paths.join(directory, "go.mod")))
    }
    source = relocation.path(relocation.before.module_of(relocation.old))
    if source not in mods:
        return {}
    used = {paths.join(each) for each in parse_mod_file(read("go.work") or b"", "go.work").uses}
    if any(not each.new_version for mod in mods.values() for each in mod.replacements):
        # The modules are kept buildable on their own as well.
        used.clear()
    owned: dict[str, list[str]] = {directory: [] for directory in graph.layout.modules}
    for directory in graph.index.walk():
        if directory in graph.nodes(directory):
            owned.setdefault(graph.layout.module_of(directory), []).append(directory)
    files = {}
    for home, mod in mods.items():
        data = original = read(paths.join(home, "go.mod")) or b""
        needs = _needs(relocation, graph, owned[home], mods[source])
        for name, (place, direct) in sorted(needs.items()):
            if place != home and not {home, place} <= used:
                for verb, line in _statements(name, place, direct, home, source, mods):
                    data = _with_line(data, verb, line)
        if data != original:
            files[paths.join(home, "go.mod")] = data
            files |= _sums(home, source, needs.keys() - mod.requires.keys(), read)
    return files


def _needs(
    relocation: Relocation, graph: Graph, packages: list[str], source: ModFile
) -> dict[str, tuple[str | None, bool]]:
    """By module that some packages need for the moved ones: its directory if it is here, and whether they import it."""
    direct = {name: places[0] for package in packages for name, places in graph.imports(package).items()}
    reached = graph.reach(direct.values()).values()
    starts = [step for step, _ in reached if paths.within(graph.target(step) or "", relocation.new)]
    own = [package for package in packages if paths.within(package, relocation.new)]
    starts += [places[0] for package in own for places in graph.imports(package).values()]
    needs: dict[str, tuple[str | None, bool]] = {}
    for name, (step, _) in graph.reach(starts).items():
        target = graph.target(step)
        place = None if target is None or target.startswith("vendor/") else graph.layout.module_of(target)
        module = nearest(name, source.requires) if place is None else graph.layout.modules.get(place)
        if module:
            needs[module] = place, name in direct or needs.get(module, (None, False))[1]
    return needs


def _statements(
    name: str, place: str | None, direct: bool, home: str, source: str, mods: dict[str, ModFile]
) -> Iterator[tuple[str, str]]:
    if name in mods[home].requires:
        return
    major = re.search(r"/(v[2-9]|v\d\d+)$", name)
    stated = (mod.requires[name] for mod in (mods[source], *mods.values()) if name in mod.requires)
    version = next(stated, f"{major[1]}.0.0" if major else "v0.0.0")
    yield "require", f"{name} {version}" if direct else f"{name} {version} // indirect"
    if any(replacement.module == name for replacement in mods[home].replacements):
        return
    if place is not None:
        yield "replace", f"{name} => {_as_directory(posixpath.relpath(f'/{place}', f'/{home}'))}"
        return
    for module, version, new_path, new_version in mods[source].replacements:
        if module == name:
            if new_path.startswith("."):
                new_path = _as_directory(posixpath.relpath(posixpath.join(source, new_path), home or "."))
            yield "replace", " ".join(filter(None, (name, version, "=>", new_path, new_version)))


def _sums(home: str, source: str, modules: set[str], read: Read) -> dict[str, bytes]:
    """The checksums of the added modules, and of every go.mod that their requirements may lead to."""
    path, names = paths.join(home, "go.sum"), {os.fsencode(module) for module in modules}
    lines = (read(paths.join(source, "go.sum")) or b"").splitlines()
    if not any(line.partition(b" ")[0] in names for line in lines):
        return {}
    wanted = {line for line in lines if line.partition(b" ")[0] in names or b"/go.mod " in line}
    return {path: b"".join(line + b"\n" for line in sorted(wanted.union((read(path) or b"").splitlines())) if line)}


def _with_line(data: bytes, verb: str, line: str) -> bytes:
    """Add a statement: in order in the verb's first block, or else at the end."""
    text = os.fsdecode(data)
    ending = "\r\n" if "\r\n" in text else "\n"
    block = re.search(rf"(?m)^{verb} \(\r?\n((?:(?!\)).*\n)*)\)", text)
    if not block:
        return os.fsencode(f"{text.rstrip()}{ending}{ending}{verb} {line}{ending}")
    later = (each.start() for each in re.finditer(r"(?m)^\t(?!//)(.+)", block[1]) if each[1] > line)
    at = block.start(1) + next(later, len(block[1]))
    return os.fsencode(f"{text[:at]}\t{line}{ending}{text[at:]}")


def _as_directory(path: str) -> str:
    """The go command takes a path for a directory only if it starts with ./ or ../."""
    return f"{path}/" if path in (".", "..") else path if path.startswith(("./", "../")) else f"./{path}"
