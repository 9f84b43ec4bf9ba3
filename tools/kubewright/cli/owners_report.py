"""`kubewright owners check`, `report` and `codeowners`."""

import argparse
import csv
import sys
from collections.abc import Sequence
from typing import Any

from kubewright.cli.output import print_findings, print_json
from kubewright.cli.owners_tree import Tree
from kubewright.owners import lint
from kubewright.owners.codeowners import export
from kubewright.owners.names import listed, printable
from kubewright.owners.report import Load, Report, Sole, Unowned, measure
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace

_TITLES = ("Directories that rest on one person", "Files for each person", "Unowned code")
_COLUMNS = (Sole._fields, Load._fields, Unowned._fields)


def check(arguments: argparse.Namespace) -> int:
    owners = Tree(Workspace.find(), arguments.rev).owners
    if not owners.files():
        print("there are no OWNERS files; `kubewright owners add LOGIN --approver` makes one", file=sys.stderr)
    return print_findings(lint.findings(owners), arguments.format)


def report(arguments: argparse.Namespace) -> int:
    tree = Tree(Workspace.find(), arguments.rev)
    known = set(tree.owners.source.paths())
    paths = tree.files(arguments.paths) if arguments.paths else sorted(known)
    if unknown := [path or "." for path in paths if path not in known]:
        raise UserError(f"{listed(unknown)}: git knows no file there; check the path")
    measured = measure(paths, tree.owners)
    if arguments.format == "json":
        print_json({part: [row._asdict() for row in getattr(measured, part)] for part in Report._fields})
    elif arguments.format == "csv":
        _print_csv(measured)
    else:
        parts: list[Any] = list(measured)
        print("\n\n".join(map(_table, _TITLES, _COLUMNS, parts)))
    return 0


def codeowners(arguments: argparse.Namespace) -> int:
    owners = Tree(Workspace.find(), arguments.rev).owners
    if not owners.files():
        raise UserError("there are no OWNERS files to make a CODEOWNERS file from")
    exported = export(owners, nearest=arguments.nearest)
    sys.stdout.write(exported.text)
    for loss in exported.losses:
        print(f"CODEOWNERS cannot express {loss}", file=sys.stderr)
    return 0


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return f"{title}: none"
    cells = [
        [column.replace("_", " ") for column in columns],
        *([printable(str(cell)) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{'>' if isinstance(cell, int) else '<'}{width}" for cell, width in zip(rows[0], widths, strict=True)]
    return "\n".join([title, *(f"  {'  '.join(map(format, row, formats))}".rstrip() for row in cells)])


def _print_csv(measured: Report) -> None:
    writer = csv.DictWriter(sys.stdout, ["section", *dict.fromkeys(sum(_COLUMNS, ()))], lineterminator="\n")
    writer.writeheader()
    for part in Report._fields:
        for row in getattr(measured, part):
            writer.writerow({"section": part} | {column: _inert(cell) for column, cell in row._asdict().items()})


def _inert(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return printable(f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell)
