"""What one Go rule is made of, with the platforms on which each part is needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from kubewright.buildfiles.go.constraints import EVERYWHERE, Platforms, union
from kubewright.buildfiles.model.rule import Value


class PlatformStrings:
    """Strings, each needed everywhere or on some platforms."""

    __slots__ = ("everywhere", "somewhere")

    def __init__(self) -> None:
        self.everywhere: set[str] = set()
        self.somewhere: dict[str, Platforms] = {}

    def add(self, strings: Iterable[str], platforms: Platforms) -> None:
        if platforms == EVERYWHERE:
            self.everywhere.update(strings)
        elif platforms:
            for text in strings:
                known = self.somewhere.get(text)
                self.somewhere[text] = union(known, platforms) if known else platforms

    def value(self, rules_go: str, convert: Callable[[str], str | None] = str) -> Value | None:
        """The attribute's value, with a select() where platforms differ. `convert` may drop a string."""
        everywhere = [*filter(None, map(convert, sorted(self.everywhere)))]
        converted = [
            (item, self.somewhere[text])
            for text in sorted(self.somewhere.keys() - self.everywhere)
            if (item := convert(text))
        ]
        if not converted:
            return everywhere or None

        from kubewright.buildfiles.model import selects

        cases: dict[int, dict[str, list[str]]] = {}
        for item, platforms in converted:
            for system, architecture in platforms:
                part = selects.BY_SYSTEM * bool(system) + selects.BY_ARCHITECTURE * bool(architecture)
                condition = f"@{rules_go}//go/platform:{f'{system}_{architecture}'.strip('_')}"
                cases.setdefault(part, {}).setdefault(condition, []).append(item)
        return selects.build(everywhere, cases)


class Target:
    """The files of a library or of a test."""

    __slots__ = ("cgo", "extra", "has_go", "imports", "internal", "sources")

    def __init__(self) -> None:
        self.sources: list[str] = []
        self.imports = PlatformStrings()
        self.extra: dict[str, PlatformStrings] = {}
        """By attribute: embedded files, and options for the C compiler and the linker."""
        self.cgo = self.has_go = False
        self.internal = False
        """Whether a test has a file of the library's own package."""

    def add_extra(self, attribute: str, strings: Iterable[str], platforms: Platforms) -> None:
        self.extra.setdefault(attribute, PlatformStrings()).add(strings, platforms)
