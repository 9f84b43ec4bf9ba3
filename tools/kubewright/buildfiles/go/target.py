"""What one Go rule is made of, with the platforms on which each part is needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from kubewright.buildfiles.go.constraints import EVERYWHERE, Platforms, union
from kubewright.buildfiles.model.rule import Value
from kubewright.starlark.syntax import Choice


class PlatformStrings:
    """Strings, each needed everywhere or on some platforms."""

    __slots__ = ("everywhere", "somewhere")

    def __init__(self) -> None:
        self.everywhere: set[str] = set()
        self.somewhere: dict[str, Platforms] = {}

    def add(self, strings: Iterable[str], platforms: Platforms) -> None:
        if platforms is EVERYWHERE or platforms == EVERYWHERE:
            self.everywhere.update(strings)
        elif platforms:
            for text in strings:
                known = self.somewhere.get(text)
                self.somewhere[text] = union(known, platforms) if known else platforms

    def without(self, unwanted: frozenset[str] = frozenset()) -> Settled:
        """The final form, less some strings."""
        everywhere = tuple(self.everywhere - unwanted)
        only = self.somewhere.keys() - self.everywhere - unwanted if self.somewhere else ()
        return Settled(everywhere, {text: self.somewhere[text] for text in only})


class Settled(NamedTuple):
    """Every rule's imports are held until all can be resolved, and this form takes far less memory than sets."""

    everywhere: tuple[str, ...]
    somewhere: dict[str, Platforms]

    def value(
        self,
        rules_go: str,
        convert: Callable[[str], str | None] = str,
        arrange: Callable[[Iterable[str]], list[str]] = list,
    ) -> Value | None:
        """The attribute's value, with a select() where platforms differ. `convert` may drop a string."""
        always = arrange(filter(None, map(convert, sorted(self.everywhere))))
        cases: dict[tuple[int, str], list[str]] = {}
        for text in sorted(self.somewhere):
            for platform in self.somewhere[text] if (item := convert(text)) else ():
                cases.setdefault(_condition(rules_go, *platform), []).append(item or "")
        selects: dict[int, dict[str, list[str]]] = {}
        for (part, condition), items in sorted(cases.items()):
            selects.setdefault(part, {})[condition] = arrange(items)
        return Choice(always, list(selects.values())) if selects else always or None


@cache
def _condition(rules_go: str, system: str, architecture: str) -> tuple[int, str]:
    """Which select a platform belongs in, by system, by architecture or by both, and its key there."""
    name = f"{system}_{architecture}".strip("_")
    return bool(system) + 2 * bool(architecture), f"@{rules_go}//go/platform:{name}"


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
