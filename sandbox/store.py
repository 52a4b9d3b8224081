"""Everything that the sandbox holds, in one SQLite database: so it outlasts a crash, and takes no room in memory."""

import errno
import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Rank: TypeAlias = str | float | bytes
DAY = 86_400
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS entries(shelf TEXT, key TEXT, part TEXT, rank, expires REAL, value TEXT, UNIQUE(shelf, key));
CREATE INDEX IF NOT EXISTS ranked ON entries(shelf, part, rank);
CREATE INDEX IF NOT EXISTS expiring ON entries(expires) WHERE expires IS NOT NULL;
"""


class Entry(NamedTuple):
    key: str
    rank: Any
    value: Any


class Store:
    """`with store:` is a lock and a transaction, and nests. Without a file, what it holds ends with it."""

    def __init__(self, file: Path | None = None) -> None:
        self._database = sqlite3.connect(file or "", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._lock, self._depth = threading.RLock(), 0
        self.notes = Shelf(self, "notes")

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *raised: Any) -> None:
        try:
            self._depth -= 1
            if not self._depth:
                self._database.__exit__(*raised)
        finally:
            self._lock.release()

    def run(self, statement: str, *values: object) -> list[Any]:
        with self:
            return self._database.execute(statement, values).fetchall()

    def serial(self) -> int:
        """A number that it never gave before."""
        with self:
            self.notes.put("serial", number := int(self.notes.get("serial") or 0) + 1)
        return number

    def expire(self) -> None:
        self.run("DELETE FROM entries WHERE expires <= ?", time.time())

    def scrub(self, *, thoroughly: bool = False) -> None:
        """The write-ahead log still holds the bytes of what was deleted, and so may pages that rows were moved from."""
        if thoroughly:
            self.run("VACUUM")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._database.close()


class Shelf:
    """JSON values by key. Each also lies in a part of the shelf, in the order of its rank and then of arrival."""

    def __init__(self, store: Store, name: str) -> None:
        self._run, self._name = store.run, name

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM entries WHERE shelf = ?", self._name)[0][0])

    def __iter__(self) -> Iterator[Entry]:
        """Every part, in the order of arrival."""
        return self._select("ORDER BY rowid")

    def get(self, key: str) -> Any:
        return next((entry.value for entry in self._select("AND key = ?", key)), None)

    def put(self, key: str, value: object, *, part: str = "", rank: Rank = 0, expires: float | None = None) -> None:
        self._run(
            "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
            " ON CONFLICT(shelf, key) DO UPDATE SET part = ?3, rank = ?4, expires = ?5, value = ?6",
            *(self._name, key, part, rank, expires, json.dumps(value)),
        )

    def delete(self, key: str) -> None:
        self._run("DELETE FROM entries WHERE shelf = ? AND key = ?", self._name, key)

    def find(
        self,
        part: str = "",
        *,
        low: Rank | None = None,
        high: Rank | None = None,
        reverse: bool = False,
        limit: int = -1,
    ) -> Iterator[Entry]:
        """Both bounds are inclusive."""
        bounds = {sign: bound for sign, bound in ((">=", low), ("<=", high)) if bound is not None}
        within = "".join(f" AND rank {sign} ?" for sign in bounds)
        order = "rank DESC, rowid DESC" if reverse else "rank, rowid"
        return self._select(f"AND part = ?{within} ORDER BY {order} LIMIT ?", part, *bounds.values(), limit)

    def after(self, key: str, limit: int) -> Iterator[Entry]:
        """Every part, in the order of keys."""
        return self._select("AND key > ? ORDER BY key LIMIT ?", key, limit)

    def first(self, part: str = "") -> Entry | None:
        return next(self.find(part, limit=1), None)

    def take(self, until: float) -> list[Entry]:
        """Removes what is ranked by a time that has come."""
        found = list(self.find(high=until))
        for entry in found:
            self.delete(entry.key)
        return found

    def _select(self, clauses: str, *values: object) -> Iterator[Entry]:
        rows = self._run(f"SELECT key, rank, value FROM entries WHERE shelf = ? {clauses}", self._name, *values)
        return (Entry(key, rank, json.loads(value)) for key, rank, value in rows)


def last_with(prefix: str) -> str:
    """An upper bound for the texts that begin so."""
    return prefix + "\U0010ffff"


def disk_trouble(error: Exception) -> str | None:
    """In words, if that is what it is."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or getattr(error, "errno", 0) in _NO_ROOM:
        return "the sandbox's disk is full, or cannot be written; free some space, and try again. Nothing kept is lost"
    return None
