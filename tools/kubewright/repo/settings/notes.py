"""The `[notes]` table."""

from typing import NamedTuple


class NotesSettings(NamedTuple):
    template: str | None = None
    """A Jinja2 template for the Markdown, in place of the built-in one."""
    maps: tuple[str, ...] = ()
    """Directories of krel's map files, which override, add or hide notes."""
    dependency_files: tuple[str, ...] = ("go.mod", "pyproject.toml", "requirements.txt", "poetry.lock", "uv.lock")
    """The files whose changes are listed as dependencies. Where two name one package, the later file counts."""
    tag_prefix: str = "v"
    """What comes before the number in a version's tag."""
