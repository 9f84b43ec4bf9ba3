"""Carries the cache between runs that share no disk, in a file that may pass through anybody's hands."""

import base64
import hmac
import json
import logging
import zlib

from cryptography.fernet import Fernet, InvalidToken

from kubewright.bot.store import Row
from kubewright.repo.errors import UserError
from kubewright.repo.text import read_bytes
from kubewright.repo.writes import write_file

log = logging.getLogger("kubewright.bot")

_MOST_BYTES = 64 << 20
# An older file can be put in the place of the latest. That is as if the bot had been stopped for so long.
_FRESH_SECONDS = 3600


class Carrier:
    """Only a holder of `secret` can read the file or make one that is believed."""

    def __init__(self, path: str, secret: str) -> None:
        key = hmac.digest(secret.encode(), b"kubewright: carried cache", "sha256")
        self._path, self._seal = path, Fernet(base64.urlsafe_b64encode(key))

    def read(self) -> list[Row]:
        """Nothing if the file is absent or not to be believed: whoever could spoil it must not stop the bot."""
        try:
            packed = self._seal.decrypt(read_bytes(self._path, self._path, _MOST_BYTES), _FRESH_SECONDS)
        except FileNotFoundError:
            return []
        except (InvalidToken, UserError):
            log.warning("%s: not written with these credentials in the last hour; starting without it", self._path)
            return []
        return list(map(Row._make, json.loads(zlib.decompress(packed))))

    def write(self, rows: list[Row]) -> None:
        try:
            write_file(self._path, self._seal.encrypt(zlib.compress(json.dumps(rows).encode())))
        except OSError as error:
            raise UserError(f"{self._path}: {error.strerror}; give --carry a file that can be written") from None
