"""Changes files so that an interruption leaves none half-written."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.repo.errors import UserError


class Edit(NamedTuple):
    """The change of one file. None stands for a file that does not exist."""

    path: str
    """From the repository's root."""
    before: bytes | None
    after: bytes | None


def write_file(path: str, *parts: bytes) -> None:
    """Replace a file by the parts, in one step. It keeps its mode, and a symbolic link stays one."""
    mode = os.stat(path).st_mode if os.access(path, os.F_OK) else None
    if mode is not None and os.path.islink(path):
        path = os.path.realpath(path)
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    _create(temporary, parts, mode)
    try:
        os.replace(temporary, path)
    except BaseException:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise


def _create(path: str, parts: Sequence[bytes], mode: int | None = None) -> None:
    """Write a file that does not exist yet, or leave none."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        try:
            if mode is not None:
                os.fchmod(descriptor, mode & 0o7777)
            for data in parts:
                while data:
                    data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)
    except BaseException:
        os.unlink(path)
        raise


def apply_edits(root: str, edits: Sequence[Edit]) -> None:
    """Make every edit or, if one fails or the run is interrupted, none."""
    placed = [(edit.path if edit.path[0] == "/" else f"{root}/{edit.path}", edit) for edit in edits]
    for path, edit in placed:
        # Another run may have created the file, and not yet filled it.
        if _content(path) not in (edit.before, edit.after, edit.before or b""):
            raise UserError(f"{edit.path}: the file changed while kubewright was running; run the command again")
    try:
        for path, edit in placed:
            _set_content(path, edit.after, is_new=edit.before is None)
    except BaseException:
        for path, edit in reversed(placed):
            if edit.before != edit.after == _content(path):
                _set_content(path, edit.before, is_new=edit.after is None)
        raise


def unified_diff(edit: Edit) -> str:
    """The edit as a patch that `git apply` takes."""
    import difflib

    old = "/dev/null" if edit.before is None else f"a/{edit.path}"
    new = "/dev/null" if edit.after is None else f"b/{edit.path}"
    lines = difflib.unified_diff(_lines(edit.before), _lines(edit.after), old, new)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(data: bytes | None) -> list[str]:
    from io import BytesIO

    return [line.decode(errors="surrogateescape") for line in BytesIO(data or b"")]


def _content(path: str) -> bytes | None:
    if not os.access(path, os.F_OK):
        return None
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _set_content(path: str, data: bytes | None, *, is_new: bool) -> None:
    if data is None:
        os.unlink(path)
        return
    if is_new:
        # With nothing to lose, it needs no temporary file, which would cost half as much again.
        try:
            _create(path, [data])
            return
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        except FileExistsError:
            pass
    write_file(path, data)
