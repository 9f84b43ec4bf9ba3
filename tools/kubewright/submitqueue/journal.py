"""Keeps a queue's state and history in SQLite, so that any later process can go on from the last commit."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.submitqueue.board import Board, Entry, Rates, Trial
from kubewright.submitqueue.records import FlakyTarget, Pause, Run, Verdict, Waiting

FILE_NAME = "journal.db"
VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE state (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key));
CREATE TABLE verdicts (id INTEGER PRIMARY KEY, at REAL NOT NULL, value TEXT NOT NULL);
CREATE TABLE runs (id INTEGER PRIMARY KEY, at REAL NOT NULL, commit_id TEXT NOT NULL, value TEXT NOT NULL);
CREATE INDEX runs_by_commit ON runs (commit_id);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_HISTORY_SECONDS = 90 * 24 * 3600
# A run lists its targets, which can be thousands.
_MOST_RUNS = 10_000
_PRUNING_SECONDS = 3600

Record = TypeVar("Record")


@dataclass(frozen=True)
class Header:
    base: str = ""
    tip: str = ""
    """The commit that the board is relative to."""
    runner: str = ""
    paused: Pause | None = None
    losses: int = 0
    """Runs that have vanished one after another."""
    merged: int = 0
    rejected: int = 0
    runs: int = 0


@dataclass
class State:
    header: Header = field(default_factory=Header)
    board: Board = field(default_factory=Board)
    waiting: dict[int, Waiting] = field(default_factory=dict)
    """By the id of the board's entry."""
    runs: dict[int, Run] = field(default_factory=dict)
    """By the id of the board's trial."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By name, for the changes that are still offered."""
    flaky: dict[str, FlakyTarget] = field(default_factory=dict)


def queues_directory(git: Git) -> str:
    return os.path.join(os.path.realpath(git.repo.common_dir), "kubewright", "queue")


def state_directory(git: Git, base: str) -> str:
    """Where the queue of a base branch keeps its journal and logs. All work trees of a repository share it."""
    return os.path.join(queues_directory(git), quote(base, safe="", errors="surrogateescape"))


class Journal:
    """Nothing that is written counts until `save`."""

    def __init__(self, directory: str) -> None:
        self.path = os.path.join(directory, FILE_NAME)
        self._saved: dict[str, dict[Any, object]] = {}
        self._pruned = 0.0
        with self._explained():
            self._database = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            self.version: int = self._database.execute("PRAGMA user_version").fetchone()[0]
        if self.version > VERSION:
            self.close()
            raise UserError(f"{self.path}: a newer kubewright wrote this journal; upgrade kubewright")

    def prepare(self) -> None:
        """Make a new journal ready. Only the holder of the queue's lock may."""
        with self._explained():
            if not self.version:
                self._database.executescript(_SCHEMA)
                self.version = VERSION

    def close(self) -> None:
        self._database.close()

    def load(self) -> State:
        """The state as last saved. Whatever was written since is dropped."""
        state, rows = State(), dict[str, dict[Any, str]]()
        with self._explained():
            self._database.rollback()
            for kind, key, value in self._database.execute("SELECT kind, key, value FROM state ORDER BY rowid"):
                rows.setdefault(kind, {})[json.loads(key)] = value

            def read(kind: str, record: type[Record]) -> dict[Any, Record]:
                return {key: _decode(value, record) for key, value in rows.get(kind, {}).items()}

            state.header = read("header", Header).get(0, Header())
            state.board.rates = read("rates", Rates).get(0, Rates())
            state.board.serial = read("serial", int).get(0, 0)
            state.board.entries, state.board.trials = read("entry", Entry), read("trial", Trial)
            state.waiting, state.runs = read("waiting", Waiting), read("run", Run)
            state.verdicts, state.flaky = read("verdict", Verdict), read("flaky", FlakyTarget)
        self._saved = _tables(state)
        return state

    def save(self, state: State) -> None:
        """Commit the state. Records never change in place, so only those that were replaced are written."""
        suspicions = [entry.suspicion for entry in state.board.entries.values() if entry.suspicion]
        cited = {number for suspicion in suspicions for number in (suspicion.since, suspicion.judged)}
        cited |= {entry.red_group for entry in state.board.entries.values()}
        for number in state.runs.keys() - state.board.trials.keys() - cited:
            del state.runs[number]
        tables = _tables(state)
        with self._explained():
            for kind, table in tables.items():
                if table != self._saved[kind]:
                    self._write(kind, self._saved[kind], table)
            self._database.commit()
        self._saved = tables

    def add_verdict(self, verdict: Verdict) -> None:
        self._query("INSERT INTO verdicts (at, value) VALUES (?, ?)", verdict.at, _encode(verdict))

    def add_run(self, run: Run) -> None:
        insert = "INSERT INTO runs (at, commit_id, value) VALUES (?, ?, ?)"
        self._query(insert, run.finished, run.request.commit, _encode(run))

    def prune(self, state: State, now: float) -> None:
        """Drop old history. It does so at most once an hour, however often it is asked."""
        if 0 <= now - self._pruned < _PRUNING_SECONDS:
            return
        self._pruned = now
        state.flaky = {name: flaky for name, flaky in state.flaky.items() if flaky.last_seen > now - _HISTORY_SECONDS}
        for table in ("verdicts", "runs"):
            self._query(f"DELETE FROM {table} WHERE at < ?", now - _HISTORY_SECONDS)
        self._query("DELETE FROM runs WHERE id <= (SELECT max(id) FROM runs) - ?", _MOST_RUNS)

    def verdicts(self, limit: int) -> list[Verdict]:
        """Newest first."""
        rows = self._query("SELECT value FROM verdicts ORDER BY id DESC LIMIT ?", limit)
        return [_decode(value, Verdict) for (value,) in rows]

    def runs(self, limit: int) -> list[Run]:
        """Those that have ended, newest first."""
        return [
            _decode(value, Run) for (value,) in self._query("SELECT value FROM runs ORDER BY id DESC LIMIT ?", limit)
        ]

    def has_tested(self, commit: str) -> bool:
        return bool(self._query("SELECT 1 FROM runs WHERE commit_id = ? LIMIT 1", commit))

    def _write(self, kind: str, old: Mapping[Any, object], new: Mapping[Any, object]) -> None:
        gone = [(kind, json.dumps(key)) for key in old.keys() - new.keys()]
        changed = [(kind, json.dumps(key), _encode(value)) for key, value in new.items() if old.get(key) is not value]
        self._database.executemany("DELETE FROM state WHERE kind = ? AND key = ?", gone)
        upsert = "INSERT INTO state VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
        self._database.executemany(upsert, changed)

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return self._database.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise UserError(f"{self.path}: the queue's journal cannot be used: {error}") from None
        except (sqlite3.DatabaseError, msgspec.ValidationError, json.JSONDecodeError) as error:
            raise UserError(
                f"{self.path}: the queue's journal is damaged ({error}); delete it, which loses only history"
            ) from None


def _tables(state: State) -> dict[str, dict[Any, object]]:
    """A copy of the records, by kind and key."""
    tables: dict[str, Mapping[Any, object]] = {
        "header": {0: state.header},
        "rates": {0: state.board.rates},
        "serial": {0: state.board.serial},
        "entry": state.board.entries,
        "trial": state.board.trials,
        "waiting": state.waiting,
        "run": state.runs,
        "verdict": state.verdicts,
        "flaky": state.flaky,
    }
    return {kind: dict(table) for kind, table in tables.items()}


def _encode(record: object) -> str:
    # Unlike msgspec's own encoder, json takes the lone surrogates that stand for bytes that are not UTF-8.
    return json.dumps(msgspec.to_builtins(record))


def _decode(text: str, kind: type[Record]) -> Record:
    return msgspec.convert(json.loads(text), kind)
