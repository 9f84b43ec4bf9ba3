"""The table of which rule provides each import."""

from collections.abc import Iterable, Sequence

from kubewright.starlark.labels import Label

# These are plain tuples because they are cached.
Import = tuple[str, str]
"""The language that an import is written in, and its text."""
Export = tuple[str, str, tuple[Import, ...], tuple[tuple[str, str], ...]]
"""A rule's name, its language, the imports that it provides, and the package and name of each rule that it embeds."""
Provider = tuple[str, str, tuple[tuple[str, str], ...]]
"""A rule's package and name, and those of every rule of its language that it embeds, however indirectly."""

_Key = tuple[str, str]


class Providers:
    """A rule also provides the imports of what it embeds, and a rule embedded by one of its language provides none."""

    def __init__(self, exports: Iterable[tuple[str, Sequence[Export]]]) -> None:
        self._table: dict[tuple[str, str, str], list[Provider]] = {}
        rules = {(package, export[0]): export for package, listed in exports for export in reversed(listed)}
        embedded = {
            key for export in rules.values() for key in export[3] if key in rules and rules[key][1] == export[1]
        }
        for key, (name, language, imports, embeds) in rules.items():
            if key in embedded:
                continue
            if embeds:
                imports, embeds = _with_embedded(key, rules)
            for written_in, text in imports:
                self._table.setdefault((language, written_in, text), []).append((key[0], name, embeds))

    def find(self, language: str, written_in: str, text: str) -> list[Provider]:
        """The rules of a language that provide an import, in order of their labels."""
        return sorted(self._table.get((language, written_in, text), ()))

    def differences(self, other: "Providers") -> set[str]:
        """The texts of the imports that the two tables answer differently."""
        return {key[2] for key in self._table.keys() | other._table.keys() if self.find(*key) != other.find(*key)}


def _with_embedded(start: _Key, rules: dict[_Key, Export]) -> tuple[tuple[Import, ...], tuple[_Key, ...]]:
    reached = [start]
    for key in reached:
        reached += [inner for inner in rules[key][3] if inner not in reached] if key in rules else []
    imports = dict.fromkeys(item for key in reached if key in rules for item in rules[key][2])
    return tuple(imports), tuple(reached[1:])


class MainLabel(Label):
    """One written `@//...`, which names the main repository even where this one is built as an external one."""

    def __str__(self) -> str:
        return f"@{super().__str__()}"


def spell(label: Label, package: str | None, workspace_name: str) -> str:
    """A label as Gazelle writes it in a package's BUILD file; with None, as it does in any other package."""
    if label.repo in ("", workspace_name) and type(label) is Label:
        return f":{label.name}" if label.package == package else str(label._replace(repo=""))
    return f"@{label.repo}" if not label.package and label.name == label.repo else str(label)
