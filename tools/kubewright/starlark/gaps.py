"""The blank lines and comment lines between statements."""

import re

from kubewright.starlark.syntax import CommentBlock, Node

GAP = re.compile(r"(?:[ \t\r]*+(?:#.*)?\n)*+")


def place_comments(gap: str, line: int, statements: list[Node], *, trailing: bool, followed: bool) -> list[str]:
    """Add a gap's comments to the statements so far, and return those that belong to the next one.

    `trailing` says that the last statement may own the comments right below it; `followed`, that there is a next one.
    """
    run: list[str] = []
    rows = gap.split("\n")
    for number, row in enumerate(rows[:-1] if followed else rows, line):
        if comment := row.strip():
            run.append(comment)
            continue
        if run and trailing:
            statements[-1].after += run
        elif run:
            block = CommentBlock(run)
            block.line = block.end_line = number - len(run)
            statements.append(block)
        run, trailing = [], False
    return run
