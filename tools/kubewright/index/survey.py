"""Reads WORKSPACE, MODULE.bazel and .bazelrc for their words, and runs none: any string may be a label or a path."""

import os
import re
from collections.abc import Iterator

from kubewright.index.foundations import ROOT_FILES, Foundations
from kubewright.index.starlark_source import read_starlark
from kubewright.index.tree import Index
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES, child, within
from kubewright.starlark import labels, syntax
from kubewright.starlark.parser import MAX_CHARACTERS

_LOCAL_REPOSITORIES = ("local_repository", "new_local_repository", "local_path_override")
_LOADABLE_SUFFIXES = (".bzl", ".scl")
_NAMING_SUFFIXES = (*_LOADABLE_SUFFIXES, "bazelrc", ".bazel", ".build", ".diff", ".patch", "go.mod", "go.work")
_LABEL = re.compile(r"""(?<![\w:/@.~+}])(?:@@?[\w.~+-]*+)?//[^\s"',=()\[\]]*""")


class Survey:
    """`found` is what the files say, and holds for as long as `stamps` do. `options` are flags from the settings."""

    def __init__(self, index: Index, options: str) -> None:
        self._index = index
        self.found = Foundations({}, {}, {}, {}, [], [], [])
        self.stamps: dict[str, int] = {}
        self._option_files = {".bazelrc"}
        self._pending = [(path, "") for path in (".bazelrc", *ROOT_FILES)]
        self._read_pending()
        self._read_options(options, FILE_NAME)
        self._read_pending()

    def _read_pending(self) -> None:
        while self._pending:
            path, package = self._pending.pop()
            if path not in self.stamps:
                self.stamps[path] = self._index.file_stamp(path)
                self.found.files.setdefault(path, path)
                if os.path.isfile(self._index.workspace.path(path)):
                    self._read(path, package)

    def _read(self, path: str, package: str) -> None:
        try:
            if path in ROOT_FILES or path.endswith((*_LOADABLE_SUFFIXES, ".MODULE.bazel")):
                self._read_starlark(path, package)
                return
            with open(self._index.workspace.path(path), encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MAX_CHARACTERS)
        except UserError as error:
            self.found.notes.append(str(error))
            return
        if path in self._option_files or "bazelrc" in path:
            self._read_options(text, path)
        elif path.endswith(("go.mod", "go.work")):
            for target in re.findall(r"=>\s*(\.\.?/\S*)", text):
                self._note_directory(child(os.path.dirname(path), target), path)
        else:
            # A BUILD file or a patch for another repository, where `//` alone means that one.
            self._note_labels([label for label in _LABEL.findall(text) if label[0] == "@"], "", path)

    def _read_options(self, text: str, path: str) -> None:
        for line in re.sub(r"(?m)(?:^|\s)#.*", "", text.replace("\\\n", " ")).splitlines():
            line = re.sub(r"--\w*filter[= ]\S*", "", line).replace("%workspace%/", "")
            self._note_labels(_LABEL.findall(re.sub(r"--(?:no)?(?=[/@])", " ", line)), "", path)
            for word in re.split(r"""[\s"',=]+""", line):
                self._note_path(word, path)
            if imported := re.match(r"""\s*(?:try-)?import\s+["']?([^"']*)""", line):
                self._option_files.add(name := os.path.normpath(imported[1].strip()))
                self._pending += [] if name[0] == "/" or "\0" in name else [(name, "")]
            if deleted := re.match(r"\s*(?:build|common|test)\s.*--deleted_packages[= ](\S+)", line):
                self.found.deleted_packages.extend(name.lstrip("/") for name in deleted[1].strip("\"'").split(","))

    def _read_starlark(self, path: str, package: str) -> None:
        strings: list[str] = []
        for statement in read_starlark(self._index, path).statements:
            if isinstance(statement, syntax.PlainCall):
                given = {key: value for key, value in statement.attrs.items() if isinstance(value, str)}
                self._read_call(statement.kind, given, path)
                strings += given.values()
                strings += [item for value in statement.attrs.values() if isinstance(value, list) for item in value]
            elif isinstance(statement, syntax.Load):
                strings.append(statement.module if ":" in statement.module else f":{statement.module}")
            else:
                strings += self._read_code(statement, path)
        for text in dict.fromkeys(strings):
            if text[:1] == ":" or "//" in text:
                self._note_labels([text] if text[0] == ":" else _LABEL.findall(text), package, path)
            else:
                for directory in {"", package}:
                    self._note_path(child(directory, text), path)

    def _read_code(self, statement: syntax.Node, path: str) -> Iterator[str]:
        """Read a statement's calls, and give its strings less those that are documentation."""
        prose = {id(statement)}
        for node in syntax.walk(statement):
            if isinstance(node, syntax.Def):
                prose.add(id(node.body[0]))
            elif isinstance(node, syntax.Call):
                keywords = [(arg.key, arg.right) for arg in node.args if isinstance(arg, syntax.Assign)]
                given = {key: value.value for key, value in keywords if isinstance(value, syntax.String)}
                self._read_call(node.kind.removeprefix("native."), given, path)
                prose.add(id(node.keyword("doc")))
            elif isinstance(node, syntax.String) and id(node) not in prose:
                yield node.value

    def _read_call(self, kind: str, given: dict[str, str], path: str) -> None:
        if kind in ("workspace", "module"):
            self.found.repos.update({given[key]: "" for key in ("name", "repo_name") if given.get(key)})
        elif kind == "bazel_dep" and given.get("repo_name") and "name" in given:
            self.found.repos[given["repo_name"]] = given["name"]
        elif (directory := given.get("path") or given.get("local_path")) and directory[0] != "/":
            self._note_directory(directory, path)
            if kind in _LOCAL_REPOSITORIES:
                self._read_local_repository(os.path.normpath(directory), holds_packages=kind[:3] == "new")

    def _read_local_repository(self, directory: str, holds_packages: bool) -> None:
        """Its targets may depend on ours, and any of ours on them."""
        if directory == "." or within(directory, ".."):
            return
        if not holds_packages:
            self.found.local_repos.append(directory)
        for folder in self._index.walk(directory):
            self.stamps[folder] = self._index.file_stamp(folder)
            files = self._index.listing(folder).files
            names = [name for name in files if name in BUILD_NAMES or name.endswith(_LOADABLE_SUFFIXES)]
            self._pending += [(child(folder, name), folder) for name in names]

    def _note_labels(self, texts: list[str], package: str, source: str) -> None:
        for text in texts:
            repo, directory, name = labels.parse(text, package)
            if self.found.repos.get(repo, repo):
                continue
            # An option names an aspect as //package:file.bzl%name.
            name = re.sub(r"(?<=\.bzl)%.*", "", name)
            if text.endswith(("/", ":")) or re.search("[%{]", directory):
                # The rest of the label is worked out when the file runs.
                self._note_directory(re.sub(r"[^/]*[%{].*", "", directory), source)
            elif re.search("[%{]", name):
                self._note_directory(child(directory, re.sub(r"[^/]*[%{].*", "", name)), source)
            else:
                self.found.labels.setdefault((directory, name), source)
                self._note_path(child(directory, name), source, directory)

    def _note_path(self, text: str, source: str, package: str = "") -> None:
        if "\0" in text or "\n" in text or not text or text[0] in "/@":
            return
        path = os.path.normpath(text)
        self.found.files.setdefault(path, source)
        if "BUILD" in path or path.endswith(_NAMING_SUFFIXES):
            self._pending.append((path, package))

    def _note_directory(self, text: str, source: str) -> None:
        path = os.path.normpath(text)
        self.found.directories.setdefault("" if path == "." else path, source)
