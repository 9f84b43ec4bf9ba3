"""What the generator asks of a language."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from kubewright.buildfiles.model.directory import Directory
    from kubewright.buildfiles.model.loads import Source
    from kubewright.buildfiles.model.options import Options
    from kubewright.buildfiles.model.project import Project
    from kubewright.buildfiles.model.providers import Export, Providers
    from kubewright.buildfiles.model.rule import Kind, Rule
    from kubewright.repo.config import Config

# Takes the settings, a directive's value and its directory, and returns new settings or raises ValueError.
DirectiveHandler = Callable[[Any, str, "Directory"], Any]


class Language:
    """One object serves a whole run. Its results are cached by directory, so they may depend only on the options,
    kubewright.toml, the project, the directory with its scope, and what is read through `directory.inputs`.
    """

    name: ClassVar[str]
    """As `-lang` spells it."""
    kinds: ClassVar[Mapping[str, Kind]] = {}
    directives: ClassVar[Mapping[str, DirectiveHandler]] = {}
    settings_type: ClassVar[Callable[..., Any]]
    """A NamedTuple of plain built-in values, which each directory inherits from its parent."""

    def __init__(self, options: Options, config: Config, project: Project) -> None:
        self.options, self.config, self.project = options, config, project

    def sources(self) -> Sequence[Source]:
        """Where its kinds of rule are loaded from."""
        return ()

    def initial_settings(self) -> Any:
        """The settings before any directive."""
        return self.settings_type()

    def configure(self, settings: Any, directory: Directory) -> Any:
        """A directory's settings, given its parent's. Return the same object when nothing changes.

        It is called before the directory's files are filtered by `exclude`, even where `-lang` leaves the language out.
        """
        return directory.apply_directives(settings, self.directives)

    def migrate(self, directory: Directory) -> None:
        """Bring outdated forms in an existing BUILD file up to date, before any language generates."""

    def generate(self, directory: Directory) -> None:
        """Call `directory.add` for each rule that should exist and `directory.retire` for each that should not."""

    def export(self, rule: Rule, kind: str, directory: Directory) -> Export | None:
        """What can be imported from a rule in a BUILD file. `kind` is its kind before any map_kind or alias_kind."""
        return None

    def resolve(self, rule: Rule, kind: str, directory: Directory, providers: Providers) -> None:
        """Turn a generated rule's `imports` into attributes. Add each text looked up to `directory.lookups`."""
