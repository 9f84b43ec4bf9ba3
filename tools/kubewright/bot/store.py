"""The bot's cache, in SQLite. Losing it costs requests and nothing else, so one that does not fit is dropped."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, MutableMapping, Sequence
from typing import Any, NamedTuple

from kubewright.repo.errors import UserError
from kubewright.version import VERSION

_FORMAT = 2
_KEPT_SECONDS = 3 * 3600


class Row(NamedTuple):
    shelf: str
    key: str
    value: str
    written: float


class Store:
    def __init__(self, path: str, scope: str) -> None:
        """`scope` names the GitHub and the repository. A path of ":memory:" keeps nothing."""
        try:
            self._open(path, scope)
        except sqlite3.OperationalError as error:
            raise UserError(f"{path}: {error}; choose a writable directory with --state") from None
        except sqlite3.DatabaseError:
            self.connection.close()
            os.remove(path)
            self._open(path, scope)

    def shelf(self, name: str) -> "Shelf":
        return Shelf(self.connection, name)

    def rows(self) -> list[Row]:
        return list(map(Row._make, self.connection.execute("SELECT * FROM cache")))

    def start_from(self, rows: Sequence[Row]) -> None:
        """Take over another store's rows, if it had the same scope and this one is still empty."""
        about = [row[:3] for row in rows if row.shelf == "about"]
        if about and about == [row[:3] for row in self.rows()]:
            with self.connection:
                self.connection.execute("BEGIN")
                self.connection.executemany("REPLACE INTO cache VALUES (?, ?, ?, ?)", rows)

    def forget_old(self, name: str) -> None:
        """Drop what has not been written for some hours, such as the checks of every candidate there has been."""
        self.connection.execute(
            "DELETE FROM cache WHERE shelf = ? AND written < ?", (name, time.time() - _KEPT_SECONDS)
        )

    def _open(self, path: str, scope: str) -> None:
        self.connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.connection.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS cache (shelf TEXT, key TEXT, value TEXT, written REAL, PRIMARY KEY (shelf, key));
        """)
        about, expected = self.shelf("about"), [_FORMAT, VERSION, scope]
        if about.get("scope") != expected:
            self.connection.execute("DELETE FROM cache")
            about["scope"] = expected


class Shelf(MutableMapping[str, Any]):
    """A dictionary of JSON values."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._run, self._name = connection.execute, name

    def __getitem__(self, key: str) -> Any:
        for (value,) in self._run("SELECT value FROM cache WHERE shelf = ? AND key = ?", (self._name, key)).fetchall():
            return json.loads(value)
        raise KeyError(key)

    def __setitem__(self, key: str, value: Any) -> None:
        self._run(
            "REPLACE INTO cache VALUES (?, ?, ?, ?)", (self._name, key, json.dumps(value, default=sorted), time.time())
        )

    def __delitem__(self, key: str) -> None:
        self._run("DELETE FROM cache WHERE shelf = ? AND key = ?", (self._name, key))

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._run("SELECT key FROM cache WHERE shelf = ?", (self._name,)).fetchall())

    def __len__(self) -> int:
        return sum(1 for _ in self)
