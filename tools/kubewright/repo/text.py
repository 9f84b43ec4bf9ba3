"""Reads the text files that people write."""

import os

from kubewright.repo.errors import UserError


def decode(data: bytes, name: str) -> str:
    """UTF-8 text without its byte-order mark. Line ends stay as they are."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


def read_bytes(path: str, name: str, limit: int) -> bytes:
    """A file of at most `limit` bytes. Messages call it `name`."""
    # A file object would cost more than the read itself, for the thousands of small BUILD files.
    descriptor, chunks, size = os.open(path, os.O_RDONLY), [], 0
    try:
        while size <= limit and (chunk := os.read(descriptor, 1 << 16)):
            chunks.append(chunk)
            size += len(chunk)
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(descriptor)
    if size > limit:
        raise UserError(f"{name}: the file is larger than the limit of {limit:,} bytes")
    return b"".join(chunks)


def read_text(path: str, name: str, limit: int = 1 << 20) -> str:
    """The text of a file of at most `limit` bytes. Messages call it `name`."""
    return decode(read_bytes(path, name, limit), name)
