"""Reads kubewright.toml and holds it against the tables in the settings package."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal, TypeVar, get_args, get_origin

from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.text import read_text

FILE_NAME = "kubewright.toml"

Table = TypeVar("Table")

# A table's schema is the class `<Name>Settings` in the module of its name, imported only if the file has the table.
TABLES = (
    "affected",
    "bazel",
    "bot",
    "build-files",
    "github",
    "imports",
    "notes",
    "owners",
    "python",
    "queue",
    "release",
)

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


class _MismatchError(Exception):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Config:
    """The settings of one repository. A table that the file leaves out has its defaults."""

    def __init__(self, tables: Mapping[type, Any] | None = None) -> None:
        self._tables = tables or {}

    def states(self, table: str) -> bool:
        """Whether the file has a table."""
        return bool(self._tables) and schema_of(table) in self._tables

    def __repr__(self) -> str:
        return repr(list(self._tables.values()))

    def get(self, schema: type[Table]) -> Table:
        table: Table = self._tables.get(schema) or schema()
        return table


def load(root: str) -> Config:
    """The settings in a work tree."""
    path = os.path.join(root, FILE_NAME)
    return parse(read_text(path, FILE_NAME)) if os.path.exists(path) else Config()


def parse(text: str) -> Config:
    """The settings in the text of a kubewright.toml. Every table is checked, whichever command is running."""
    import tomllib

    try:
        tables = {}
        for name, value in tomllib.loads(text).items():
            if name not in TABLES:
                raise _unknown(name, name, TABLES)
            tables[schema_of(name)] = _convert(value, schema_of(name), name)
    except tomllib.TOMLDecodeError as error:
        problem, _, place = str(error).partition(" (at ")
        line = place.split()[1].rstrip(",") if place.startswith("line") else len(text.splitlines())
        raise UserError(f"{FILE_NAME}:{line}: this is not valid TOML: {problem}") from None
    except RecursionError:
        raise UserError(f"{FILE_NAME}: values are nested too deeply") from None
    except _MismatchError as error:
        raise UserError(f"{FILE_NAME}:{_line_of(error.key, text)}: {error}") from None
    return Config(tables)


def schema_of(table: str) -> Any:
    """The NamedTuple that describes a table."""
    module = import_module(f"kubewright.repo.settings.{table.replace('-', '_')}")
    return getattr(module, f"{table.title().replace('-', '')}Settings")


def _convert(value: object, kind: Any, key: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if hasattr(kind, "_fields") or origin is dict:
        if not isinstance(value, dict):
            raise _MismatchError(key, f"{key} must be a table")
        if origin is dict:
            return {name: _convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
        return _convert_table(value, kind, key)
    if origin is tuple:
        if not isinstance(value, list):
            raise _MismatchError(key, f"{key} must be a list, such as [{value!r}]")
        return tuple(_convert(item, arguments[0], key) for item in value)
    if origin is Literal:
        if value not in arguments:
            raise _MismatchError(key, f"{key} must be one of {', '.join(map(repr, arguments))}, not {value!r}")
        return value
    if type(None) in arguments:
        return _convert(value, arguments[0], key)
    if type(value) is not kind and not (kind is float and type(value) is int):
        raise _MismatchError(key, f"{key} must be {_TYPE_NAMES[kind]}, not {value!r}")
    if isinstance(value, int | float) and not value >= 0:
        raise _MismatchError(key, f"{key} must be 0 or more, not {value!r}")
    return value


def _convert_table(table: dict[str, object], schema: Any, key: str) -> Any:
    fields = {field.replace("_", "-"): field for field in schema._fields}
    for name in table.keys() - fields.keys():
        raise _unknown(f"{key}.{name}", name, tuple(fields))
    for name, field in fields.items():
        if name not in table and field not in schema._field_defaults:
            raise _MismatchError(key, f'{key} needs the key "{name}"')
    kinds = schema.__annotations__
    return schema(
        **{fields[name]: _convert(item, kinds[fields[name]], f"{key}.{name}") for name, item in table.items()}
    )


def _unknown(key: str, name: str, known: tuple[str, ...]) -> _MismatchError:
    advice = did_you_mean(name, known) or f"; the keys here are {', '.join(known)}"
    return _MismatchError(key, f'"{key}" is not a setting{advice}')


def _line_of(key: str, text: str) -> int:
    """The line that sets a dotted key, since tomllib keeps no positions."""
    import re

    position = 0
    for part in key.split("."):
        found = re.compile(rf"""^[^#\n]*?(?<![\w-])({re.escape(part)})["']?\s*[=.\]]""", re.MULTILINE)
        if match := found.search(text, text.rfind("\n", 0, position) + 1):
            position = match.start(1)
    return text.count("\n", 0, position) + 1
