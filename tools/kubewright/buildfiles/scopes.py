"""Derives each directory's scope from its parent's, and loads the languages that it needs."""

from __future__ import annotations

import re
from typing import Any

from kubewright.buildfiles.defaults import Defaults
from kubewright.buildfiles.go.language import Go
from kubewright.buildfiles.model.buildfile import Directive
from kubewright.buildfiles.model.directives import DIRECTIVES, apply_common, comma_list
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.globs import Patterns
from kubewright.buildfiles.model.language import Language
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.remarks import ERROR, FATAL, WARNING
from kubewright.buildfiles.model.scope import Common, Scope
from kubewright.buildfiles.proto.language import Proto
from kubewright.repo import paths
from kubewright.repo.config import Config
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.repo.text import decode

_LANGUAGE_NAMES = ("go", "proto", "py", Defaults.name)


class Scopes:
    def __init__(self, options: Options, config: Config, project: Project) -> None:
        self._options, self._config, self._project = options, config, project
        self._languages: dict[str, Language] = {
            kind.name: kind(options, config, project) for kind in (Defaults, Proto, Go)
        }
        self._known: dict[object, Scope] = {}

    def initial(self) -> Scope:
        """What the root inherits."""
        options = self._options
        excludes = frozenset((*map(paths.join, options.exclude), *self._project.ignored))
        try:
            Patterns(excludes)
        except ValueError as error:
            raise UserError(f"build-files: {error}", status=1) from None
        build_names = comma_list(options.build_file_name) or ("BUILD.bazel",)
        common = Common(build_names, (excludes,) if excludes else (), comma_list(options.lang))
        settings = {name: language.initial_settings() for name, language in self._languages.items() if name != "py"}
        wants_python = "py" in common.only or self._config.states("python")
        return self._scope(common, self._with_python(settings) if wants_python else settings)

    def restore(self, values: tuple[Any, ...]) -> Scope:
        """The scope that has a plain form."""
        settings = {name: self._language(name).settings_type(*fields) for name, fields in values[1:]}
        return self._scope(Common(*values[0]), settings)

    def excluded(self, scope: Scope) -> Scope:
        return self._scope(scope.common._replace(excluded=True), scope.settings)

    def enter(self, directory: Directory) -> None:
        """Replace the scope that a directory inherited by its own."""
        if directory.build and directory.build.directives:
            self._apply_common_directives(directory)
        scope, changed = directory.scope, None
        if not directory.path:
            for name in set(comma_list(self._options.lang)).difference(_LANGUAGE_NAMES):
                advice = did_you_mean(name, _LANGUAGE_NAMES) or "; choose from go, proto, py"
                directory.report("-lang", 0, f'"{name}" is not a supported language{advice}')
        for language in scope.languages:
            inherited = scope.settings[language.name]
            if (own := language.configure(inherited, directory)) is not inherited:
                changed = {**(changed or scope.settings), language.name: own}
        if changed:
            directory.scope = self._scope(scope.common, changed)

    def _apply_common_directives(self, directory: Directory) -> None:
        build, settings = directory.build, directory.scope.settings
        assert build
        build.directives = [each for directive in build.directives for each in _expanded(directive, directory)]
        common = apply_common(directory)
        if "py" in common.only or any(directive.key.startswith("python_") for directive in build.directives):
            settings = self._with_python(settings)
        directory.scope = self._scope(common, settings)
        for directive in build.directives:
            self._check(directive, directory)

    def _check(self, directive: Directive, directory: Directory) -> None:
        place, scope = (directive.path, directive.line), directory.scope
        known = [*DIRECTIVES, *(key for language in scope.languages for key in language.directives)]
        if directive.key not in known and directive.key not in self._config.get(BuildFilesSettings).foreign_directives:
            nearest = did_you_mean(directive.key, [*known, *self._language("py").directives], cutoff=0.7)
            advice = nearest or "; if it is another plugin's, list it in build-files.foreign-directives"
            level = FATAL if self._options.strict else ERROR
            directory.report(*place, f"gazelle:{directive.key} is not a supported directive{advice}", level)
        elif directive.key == "ignore" and directive.value:
            advice = "to leave out a path, use gazelle:exclude"
            directory.report(*place, f"gazelle:ignore takes no value, and ignores this whole file; {advice}", WARNING)
        elif directive.key == "map_kind" and directive.value:
            try:
                scope.mapped_kind(directive.value.split()[0])
            except ValueError as error:
                directory.report(*place, str(error), FATAL)
                directory.scope = self._scope(scope.common._replace(mapped=()), scope.settings)

    def _with_python(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings if "py" in settings else {**settings, "py": self._language("py").initial_settings()}

    def _language(self, name: str) -> Language:
        if name not in self._languages:
            from kubewright.buildfiles.python.language import Python

            self._languages[name] = Python(self._options, self._config, self._project)
        return self._languages[name]

    def _scope(self, common: Common, settings: dict[str, Any]) -> Scope:
        key = (common, *settings.items())
        if key not in self._known:
            self._known[key] = Scope(common, settings, list(map(self._language, settings)), self._options)
        return self._known[key]


def _expanded(directive: Directive, directory: Directory) -> list[Directive]:
    """A directive, or for directive_file those in the file that it names."""
    if directive.key != "directive_file":
        return [directive]
    path = paths.join(directory.path, directive.value)
    if (content := directory.inputs.read(path)) is None:
        directory.report(directive.path, directive.line, f"gazelle:directive_file: {path} does not exist", FATAL)
        return []
    found = []
    for number, line in enumerate(decode(content, path).splitlines(), 1):
        if match := re.fullmatch(r"(?:#\s*gazelle:)?(\w+)\s*(.*?)", line.strip()):
            if match[1] in ("gazelle", "directive_file"):
                directory.report(
                    path, number, "write `key value` or `# gazelle:key value`, and name no other file", FATAL
                )
            else:
                found.append(Directive(match[1], match[2], path, number))
    return found
