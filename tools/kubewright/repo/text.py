"""Reads the text files that people write."""

from kubewright.repo.errors import UserError


def decode(data: bytes, name: str) -> str:
    """UTF-8 text without its byte-order mark. Line ends stay as they are."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


def read_bytes(path: str, name: str, limit: int) -> bytes:
    """A file of at most `limit` bytes. Messages call it `name`."""
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise UserError(f"{name}: the file is larger than the limit of {limit:,} bytes")
    return data


def read_text(path: str, name: str, limit: int = 1 << 20) -> str:
    """The text of a file of at most `limit` bytes. Messages call it `name`."""
    return decode(read_bytes(path, name, limit), name)
