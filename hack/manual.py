"""Writes the command reference from the parser, and the settings reference from the tables' definitions."""

import argparse
import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from kubewright.cli.main import build_parser
from kubewright.repo import config

DOCS = Path(__file__).parent.parent / "docs"

_GENERATED = "<!-- Written by `python3 hack/dev.py -s docs`. -->"
_COMMANDS = f"""\
{_GENERATED}

# Commands

Every command works from any directory of the repository. Results go to standard output, and diagnostics to standard
error. The exit status is 0 when all is well, 1 for findings or rejected changes, and 2 for bad usage, settings or
environment; `build-files` keeps Gazelle's statuses. `kubewright --version` prints the version.
"""
_SETTINGS = f"""\
{_GENERATED}

# Settings

Settings live in `kubewright.toml` at the repository's root, and every one is optional. An unknown key is an error.

| Environment variable | Meaning |
|---|---|
| `KUBEWRIGHT_CACHE_DIR` | Where caches go; by default `kubewright` in `XDG_CACHE_HOME` or `~/.cache` |
| `GITHUB_*`, `KUBEWRIGHT_WEBHOOK_SECRET` | See [the bot's reference](bot.md#reference) |
"""


def pages() -> dict[Path, str]:
    commands = [
        section for name, parser, text in _subcommands(build_parser()) for section in _command(name, parser, text)
    ]
    tables = [section for table in config.TABLES for section in _table(f"[{table}]", config.schema_of(table))]
    return {
        DOCS / "commands.md": "\n".join([_COMMANDS, *commands]),
        DOCS / "settings.md": "\n".join([_SETTINGS, *tables]),
    }


def _subcommands(parser: argparse.ArgumentParser) -> Iterator[tuple[str, argparse.ArgumentParser, str]]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from ((each.dest, action.choices[each.dest], each.help or "") for each in action._choices_actions)


def _command(name: str, parser: argparse.ArgumentParser, summary: str) -> Iterator[str]:
    shown = (argparse._HelpAction, argparse._SubParsersAction)
    actions = [
        action for action in parser._actions if not isinstance(action, shown) and action.help != argparse.SUPPRESS
    ]
    rows = [_row(f"`{_spelling(action)}`", (action.help or "") % vars(action)) for action in actions]
    table = "".join(["\n| Argument | Meaning |\n|---|---|\n", *rows]) if rows else ""
    yield f"{'#' * (name.count(' ') + 2)} kubewright {name}\n\n{summary[0].upper()}{summary[1:]}.\n{table}"
    for inner, subparser, text in _subcommands(parser):
        yield from _command(f"{name} {inner}", subparser, text)


def _spelling(action: argparse.Action) -> str:
    """It is not argparse's own, whose layout differs between versions of Python."""
    value = str(action.metavar or ("|".join(map(str, action.choices)) if action.choices else action.dest.upper()))
    forms: dict[object, str] = {
        0: "",
        "?": f"[{value}]",
        "*": f"[{value}...]",
        "+": f"{value}...",
        "...": f"[{value}...]",
    }
    return " ".join(filter(None, [", ".join(action.option_strings), forms.get(action.nargs, value)]))


def _table(title: str, schema: Any) -> Iterator[str]:
    [definition] = ast.parse(inspect.getsource(schema)).body
    assert isinstance(definition, ast.ClassDef)
    meanings = {
        ast.unparse(field.target): ast.literal_eval(comment.value)
        for field, comment in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(comment, ast.Expr)
    }
    rows, inner = [], []
    for field, kind in schema.__annotations__.items():
        key, default = field.replace("_", "-"), schema._field_defaults.get(field)
        shown = "required" if field not in schema._field_defaults else f"`{json.dumps(default)}`"
        rows.append(_row(f"`{key}`", "" if default is None and shown != "required" else shown, meanings.get(field, "")))
        inner += [(f"{title} {key}", part) for part in (kind, *get_args(kind)) if hasattr(part, "_fields")]
    yield "".join([f"## `{title}`\n\n| Key | Default | Meaning |\n|---|---|---|\n", *rows])
    for name, part in inner:
        yield from _table(name, part)


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |\n"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
