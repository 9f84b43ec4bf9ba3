"""Keeps the rules that kazel keeps. It leaves alone any of them that is not tagged `automanaged`."""

from __future__ import annotations

from typing import Any

from kubewright.buildfiles.kazel.settings import KazelSettings
from kubewright.buildfiles.kazel.tags import index_text, tags_in
from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.providers import Export, Providers
from kubewright.buildfiles.model.remarks import FATAL
from kubewright.buildfiles.model.rule import Rule, Value
from kubewright.repo import paths, patterns
from kubewright.repo.writes import Edit
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import Assign, Call, Glob, Ident

_OPENAPI_PACKAGE = "pkg/generated/openapi"
_OPENAPI_TAG = "openapi-gen"
_STAGING = "staging/src"


class Kazel:
    """A directory's tags travel as exports, so that whatever lists them is worked out again when they change."""

    def __init__(self, values: dict[str, Any], ignored: list[str]) -> None:
        settings = self._settings = KazelSettings(**values)
        self._ignored = frozenset(ignored)
        self._untagged = (*settings.SkippedK8sCodegenPaths, *settings.SkippedOpenAPIGenPaths)
        self._tags = set(settings.K8sCodegenTags if settings.K8sCodegenBzlFile else ())
        self._tags |= {_OPENAPI_TAG} if settings.K8sOpenAPIGen else set()
        self._covered: dict[str, bool] = {"": True}

    def covers(self, path: str) -> bool:
        """Whether neither a directory nor any above it is skipped."""
        if path not in self._covered:
            skipped = path in self._ignored or path.startswith((".git", "bazel")) or path.endswith("/.git")
            skipped = skipped or any(patterns.matches(pattern, path) for pattern in self._settings.SkippedPaths)
            self._covered[path] = not skipped and self.covers(paths.parent(path))
        return self._covered[path]

    def exports(self, directory: Directory) -> list[Export]:
        path = directory.path
        if not self._tags or not self.covers(path) or self._is_untagged(path):
            return []
        tags = [(tag, value) for tag, value in tags_in(directory.index, path) if tag in self._tags]
        return [(f"+k8s:{tag}={value}", "kazel", (("k8s", f"+k8s:{tag}"),), ()) for tag, value in tags]

    def update_rules(self, directory: Directory, providers: Providers) -> bool:
        """True if the directory's BUILD file is one that kazel maintains."""
        build = directory.build
        if not build or not self.covers(directory.path):
            return False
        if self._settings.AddSourcesRules:
            children = [f"//{package}:all-srcs" for package in directory.packages_below if self.covers(package)]
            _keep_filegroup(build, "package-srcs", _everything(directory.path), "private")
            _keep_filegroup(build, "all-srcs", [":package-srcs", *children], "public")
        else:
            for rule in [rule for rule in build.rules if rule.name in ("package-srcs", "all-srcs") and _is_ours(rule)]:
                build.delete(rule)
        if self._settings.K8sOpenAPIGen and directory.path == _OPENAPI_PACKAGE:
            self._update_openapi(build, directory, providers)
        return True

    def tag_index(self, directory: Directory, providers: Providers) -> list[Edit]:
        """The change that the .bzl index needs. It counts as part of the root."""
        settings = self._settings
        if directory.path or not settings.K8sCodegenBzlFile:
            return []
        path, licence_path = paths.join(settings.K8sCodegenBzlFile), settings.K8sCodegenBoilerplateFile
        licence = directory.inputs.read(licence_path) if licence_path else b""
        if licence is None:
            directory.report(licence_path, 0, "this is kazel's K8sCodegenBoilerplateFile, but it does not exist", FATAL)
        uses = {tag: _uses(tag, directory, providers) for tag in settings.K8sCodegenTags}
        before, after = (
            directory.inputs.read(path),
            (licence or b"") + index_text(path, settings.GoPrefix, uses).encode(),
        )
        return [Edit(path, before, after)] if before != after else []

    def _is_untagged(self, path: str) -> bool:
        return bool(self._untagged and path) and (
            any(patterns.matches(pattern, path) for pattern in self._untagged) or self._is_untagged(paths.parent(path))
        )

    def _update_openapi(self, build: BuildFile, directory: Directory, providers: Providers) -> None:
        # A package counts even if its tag says false, since single types in it may ask.
        packages = sorted({package for package, _ in _uses(_OPENAPI_TAG, directory, providers)})
        staged = [package for package in packages if paths.within(package, _STAGING) or paths.within(package, "vendor")]
        for rule in build.rules:
            if rule.kind == "openapi_library" and _is_ours(rule):
                rule.set("openapi_targets", [package for package in packages if package not in staged])
                rule.set(
                    "vendor_targets", sorted(paths.below(paths.below(each, _STAGING), "vendor") for each in staged)
                )


def _uses(tag: str, directory: Directory, providers: Providers) -> list[tuple[str, str]]:
    """The package and value of each use of a tag."""
    directory.lookups.add(f"+k8s:{tag}")
    found = providers.find("kazel", "k8s", f"+k8s:{tag}")
    return [(package or ".", name.partition("=")[2]) for package, name, _ in found]


def _is_ours(rule: Rule) -> bool:
    return "automanaged" in rule.strings("tags") and not rule.kept


def _everything(package: str) -> Value:
    if package:
        return Glob("**")
    return Call(Ident("glob"), [lift(["**"]), Assign(Ident("exclude"), "=", lift(["bazel-*/**", ".git/**"]))])


def _keep_filegroup(build: BuildFile, name: str, sources: Value, visibility: str) -> None:
    rule = next((rule for rule in build.rules if rule.name == name), None)
    if rule is None:
        attrs: dict[str, Value] = {"name": name, "srcs": sources, "tags": ["automanaged"]}
        build.insert(Rule("filegroup", attrs | {"visibility": [f"//visibility:{visibility}"]}))
    elif _is_ours(rule) and not rule.keeps("srcs"):
        rule.set("srcs", sources)
