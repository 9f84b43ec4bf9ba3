"""Says who owns a path. The command line, the checks and the bot all ask here."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Set
from functools import cache, cached_property
from typing import NamedTuple

from kubewright.owners import aliases, ownersfile
from kubewright.owners.names import (
    ALIASES,
    APPROVERS,
    LABELS,
    OWNERS,
    REQUIRED_REVIEWERS,
    REVIEWERS,
    ROLES,
    is_login,
    owners_path,
    quoted,
)
from kubewright.owners.ownersfile import OwnersFile
from kubewright.owners.sources import LinkError, Overlay, Revision, Source, WorkTree
from kubewright.repo import patterns
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.findings import Finding
from kubewright.repo.git import Git
from kubewright.repo.paths import base, parent, steps_down_to, upwards
from kubewright.repo.settings.owners import OwnersSettings
from kubewright.repo.yamlfile import YamlError


class Grant(NamedTuple):
    """A login or a label, and the line that grants it."""

    name: str
    path: str
    line: int
    alias: str = ""
    """The alias on that line, if the login is not there itself."""


class Layer(NamedTuple):
    """What one file grants a path in one role."""

    path: str
    grants: dict[str, Grant]


class Ownership:
    """Who owns a path. Paths that the same rules govern share one object, so it serves as a key to group them."""

    def __init__(self, layers: dict[str, list[Layer]], blocked_by: Finding | None, auto_approved: bool) -> None:
        self.layers = layers
        """For each role, the files that grant it, nearest first."""
        self.blocked_by = blocked_by
        """What is wrong with the broken OWNERS file above the path, if there is one."""
        self.auto_approved = auto_approved
        """The path needs no approval, by `auto_approve_unowned_subfolders`."""
        self.approvers = self._names(APPROVERS)
        self.reviewers = self._names(REVIEWERS)
        self.required_reviewers = self._names(REQUIRED_REVIEWERS)
        self.labels = self._names(LABELS)
        nearest = layers[APPROVERS][0].path if layers[APPROVERS] else ""
        self.owners_file = blocked_by.path if blocked_by else nearest
        """The nearest file that names approvers, or the broken one. Empty for a path that nobody owns."""

    def grants(self, role: str) -> list[Grant]:
        """The nearest grant of each name."""
        nearest: dict[str, Grant] = {}
        for layer in self.layers[role]:
            for name in sorted(layer.grants):
                nearest.setdefault(name, layer.grants[name])
        return list(nearest.values())

    def _names(self, role: str) -> frozenset[str]:
        return frozenset().union(*(layer.grants for layer in self.layers[role]))


class _Site(NamedTuple):
    """What decides a path, short of its name."""

    chain: tuple[OwnersFile, ...]
    waivers: tuple[str, ...]
    """The files of the chain whose auto-approval reaches here."""
    selective: list[OwnersFile]
    """Those that have a pattern."""


class Owners:
    """The OWNERS files of one tree. Each is parsed when first needed, and once. Logins come out in lower case."""

    def __init__(self, source: Source, settings: OwnersSettings) -> None:
        self.source, self.settings = source, settings
        self.required_approvers = max(settings.required_approvers, 1)
        self._files: dict[str, OwnersFile | None] = {}
        self._all: list[OwnersFile] | None = None
        self._chains: dict[str, tuple[OwnersFile, ...]] = {}
        self._ignored: dict[str, bool] = {"": False}
        self._ownerships: dict[object, Ownership] = {}
        self._layers: dict[tuple[str, tuple[int, ...], str], Layer | None] = {}
        self._sites: dict[str, _Site] = {}
        for pattern in settings.ignore:
            try:
                patterns.compiled(pattern)
            except patterns.PatternError as error:
                problem = f"{quoted(pattern)} in owners.ignore is not a Go regular expression: {error}"
                raise UserError(f"{FILE_NAME}: {problem}") from None

    @classmethod
    def at(cls, git: Git, commit: str, settings: OwnersSettings, near: Collection[str] = ()) -> Owners:
        """The owners at a commit, given by its id. Needs no checkout. `near` are the paths likely to be asked about."""
        return cls(Revision(git, commit, near), settings)

    @classmethod
    def in_work_tree(cls, root: str, settings: OwnersSettings) -> Owners:
        return cls(WorkTree(root), settings)

    def edited(self, contents: Mapping[str, bytes]) -> Owners:
        """The owners once some files are written. The others are not parsed again."""
        after = Owners(Overlay(self.source, contents), self.settings)
        after._files = {path: file for path, file in self._files.items() if path not in contents}
        after._ignored = self._ignored
        return after

    @cached_property
    def aliases(self) -> aliases.Aliases:
        try:
            return aliases.parse(self.source.read(ALIASES) or b"")
        except YamlError as error:
            return aliases.refused(error, None)

    def of(self, path: str) -> Ownership:
        """Who owns a file, which need not exist. A directory's path ends in a slash; the root's is empty."""
        chain, waivers, selective = self._site_of(path)
        key = chain and chain[0].path, waivers, *[_matching_rules(file, path) for file in selective]
        if key not in self._ownerships:
            self._ownerships[key] = self._resolve(chain, [_matching_rules(file, path) for file in chain], waivers)
        return self._ownerships[key]

    def file(self, path: str) -> OwnersFile | None:
        """An OWNERS file or a Markdown file's front matter, unless it is missing or in an ignored directory."""
        if path not in self._files:
            self._files[path] = self._read(path)
        return self._files[path]

    def files(self) -> list[OwnersFile]:
        """All of them."""
        if self._all is None:
            self._all = [file for file in map(self.file, filter(self.may_name_owners, self.source.paths())) if file]
        return self._all

    def paths_in(self, directories: Set[str]) -> list[str]:
        """The files in and below some directories. To git a submodule is one file, so it stands for itself."""
        is_inside = cache(lambda directory: not directories.isdisjoint(upwards(directory)))
        return [path for path in self.source.paths() if is_inside(parent(path)) or path in directories]

    def may_name_owners(self, path: str) -> bool:
        return path == OWNERS or path.endswith(f"/{OWNERS}") or (self.settings.markdown and path.endswith(".md"))

    def chain(self, directory: str) -> tuple[OwnersFile, ...]:
        """The OWNERS files at and above a directory, nearest first."""
        for step in steps_down_to(directory, self._chains):
            above = self._chains[parent(step)] if step else ()
            file = self.file(owners_path(step))
            self._chains[step] = (file, *above) if file else above
        return self._chains[directory]

    def ignores(self, directory: str) -> bool:
        for step in steps_down_to(directory, self._ignored):
            matched = (patterns.matches(pattern, step) for pattern in self.settings.ignore)
            self._ignored[step] = self._ignored[parent(step)] or any(matched)
        return self._ignored[directory]

    def logins(self, name: str) -> list[str]:
        """The people behind a name in an OWNERS file. Aliases expand one level."""
        if (alias := self.aliases.get(name)) is None:
            return [name] if is_login(name) else []
        members = (member.name for member in alias.members)
        return [login for login in members if is_login(login) and (login == name or not self.aliases.get(login))]

    def bans(self, label: str) -> bool:
        return label.lower() in map(str.lower, self.settings.banned_labels)

    def _site_of(self, path: str) -> _Site:
        directory = parent(path)
        if self.may_name_owners(path) and (own := self.file(path)) and (own.broken or base(path) != OWNERS):
            above = tuple(file for file in self.chain(directory) if file is not own)
            # A broken file's repair is for those above it to approve, and is never waived.
            return _site(above, None) if own.broken else _site((own, *above), directory)
        if directory not in self._sites:
            self._sites[directory] = _site(self.chain(directory), directory)
        return self._sites[directory]

    def _read(self, path: str) -> OwnersFile | None:
        markdown = path.endswith(".md")
        try:
            data = self.source.read(path)
        except YamlError as error:
            if self.ignores(parent(path)) or (markdown and isinstance(error, LinkError)):
                return None
            if isinstance(error, LinkError):
                return OwnersFile(path, findings=(Finding(path, 0, error.problem, warning=True),))
            return ownersfile.refused(error, [])
        if data is None or self.ignores(parent(path)):
            return None
        return ownersfile.parse_front_matter(data, path) if markdown else ownersfile.parse(data, path)

    def _resolve(
        self, chain: tuple[OwnersFile, ...], matched: list[tuple[int, ...]], waivers: tuple[str, ...]
    ) -> Ownership:
        layers: dict[str, list[Layer]] = {role: [] for role in ROLES}
        climbing = set(ROLES)
        waived = False
        for file, rules in zip(chain, matched, strict=True):
            if file.broken and APPROVERS in climbing:
                return Ownership(layers | {APPROVERS: []}, file.broken, auto_approved=False)
            is_nearest = not layers[APPROVERS]
            for role in climbing:
                if (file.path, rules, role) not in self._layers:
                    self._layers[file.path, rules, role] = self._layer(file, rules, role)
                if layer := self._layers[file.path, rules, role]:
                    layers[role].append(layer)
            if is_nearest and file.path in waivers:
                waived |= bool(layers[APPROVERS]) or not any(APPROVERS in rule.lists for rule in file.rules)
            if file.no_parent_owners:
                climbing = {role for role in climbing if not layers[role]}
        return Ownership(layers, None, auto_approved=waived)

    def _layer(self, file: OwnersFile, rules: tuple[int, ...], role: str) -> Layer | None:
        entries = [entry for rule in rules for entry in file.rules[rule].lists.get(role, ())]
        grants: dict[str, Grant] = {}
        if role == LABELS:
            grants = {name: Grant(name, file.path, line) for name, line in entries if not self.bans(name)}
            return Layer(file.path, grants) if grants else None
        claimed = False
        for name, line in dict(reversed(entries)).items():
            alias = self.aliases.get(name)
            # A name that is mistyped or whose alias is broken grants nothing, but must not lift no_parent_owners.
            claimed |= alias is None or bool(alias.members or alias.fault)
            for login in self.logins(name):
                grants[login] = Grant(login, file.path, line, name if alias else "")
        return Layer(file.path, grants) if claimed else None


def _matching_rules(file: OwnersFile, path: str) -> tuple[int, ...]:
    relative = path[file.path.rfind("/") + 1 :].removesuffix("/") or "."
    rules = enumerate(file.rules)
    return tuple(number for number, rule in rules if rule.pattern is None or patterns.matches(rule.pattern, relative))


def _site(chain: tuple[OwnersFile, ...], directory: str | None) -> _Site:
    """Without a directory, no approval is waived."""
    waiving = (file.path for file in chain if file.auto_approve_unowned_subfolders and directory is not None)
    selective = [file for file in chain if file.is_selective]
    return _Site(chain, tuple(path for path in waiving if parent(path) != directory), selective)
