"""What has been read, kept on disk so that it can be checked whole and put in order in little memory."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from agentcore_memory.schemas.text import digest
from agentcore_memory.schemas.times import UNDATED
from memctl.operations.readers.messages import Message

LONG_AGO = datetime.combine(UNDATED, datetime.min.time(), UTC).timestamp()
"""No time that is read can be earlier, so what is put here displaces nothing that has a time."""
_COLUMNS = "actor, session, role, text, time, told, until, project"
STEP = 0.002


class Spool:
    """Its file has no name, so nobody else can open it and it ends with the process."""

    def __init__(self) -> None:
        self.formats: Counter[str] = Counter()
        """How many messages came in each."""
        self.left_out: Counter[str] = Counter()
        self.renamed: set[str] = set()
        self.torn: list[str] = []
        self.undated = self.unnamed = 0
        self._db = sqlite3.connect("")
        self._db.execute(f"CREATE TABLE messages ({_COLUMNS}, id UNIQUE)")
        self.begin()

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return self.formats.total()

    def __iter__(self) -> Iterator[Message]:
        """In the order in which they were said."""
        return self._messages(f"SELECT {_COLUMNS} FROM messages ORDER BY time, rowid")

    def begin(self, session: str = "", time: float | None = None) -> None:
        """A file or a conversation starts. One that gives no session is named after the user's first message."""
        self._first, self._session, self._time, self._actor = len(self) + 1, session, time, ("", "")

    def add(self, message: Message, format_: str) -> None:
        """Without a time it follows the one before, and a reply without an actor is to the one who last spoke."""
        if message.time and not self._time:
            self._time = message.time
            self._fill("time", message.time)
        if not message.text.strip():
            return
        self._time = message.time or self._time
        if not (self._session or message.session or message.told) and message.role == "USER":
            self._session = f"chat-{digest(message.text, self._time or len(self))[:12]}"
            self._fill("session", self._session)
        session = message.session or ("" if message.told else self._session or None)
        if message.role == "USER":
            self._actor = (message.session, message.actor)
        actor = message.actor or (self._actor[1] if self._actor[0] == message.session else "")
        copy = digest(message.id, message.text) if message.id else None
        row = (
            actor,
            session,
            message.role,
            message.text,
            self._time,
            message.told,
            message.until,
            message.project,
            copy,
        )
        if self._db.execute("INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).rowcount:
            self.formats[format_] += 1
        else:
            self.left_out["copies of messages that were already read"] += 1

    @property
    def is_dated(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM messages WHERE time LIMIT 1").fetchone())

    def finish(self, actor: str, undated: float) -> None:
        """Fills in what is still missing, and gives each of an actor's messages a time of its own."""
        execute = self._db.execute
        self.undated = execute("UPDATE messages SET time = ? WHERE time IS NULL", [undated]).rowcount
        [self.unnamed] = execute("SELECT count(*) FROM messages WHERE actor = '' AND role = 'USER'").fetchone()
        execute("UPDATE messages SET actor = ? WHERE actor = ''", [actor])
        execute("UPDATE messages SET session = 's-1' WHERE session IS NULL")
        execute(
            "CREATE TEMP TABLE places AS SELECT rowid AS row, actor, time FROM messages ORDER BY actor, time, rowid"
        )
        whose, last = None, 0.0
        for row, actor, time in execute("SELECT * FROM places ORDER BY rowid"):
            whose, last = actor, max(time, last + STEP) if actor == whose else time
            if last != time:
                execute("UPDATE messages SET time = ? WHERE rowid = ?", [last, row])
        execute("CREATE INDEX sessions ON messages (actor, session, time)")

    def actors(self) -> Iterator[str]:
        """Those who said something themselves."""
        rows = self._db.execute("SELECT DISTINCT actor FROM messages WHERE role = 'USER' ORDER BY actor")
        return (actor for (actor,) in rows)

    def sessions(self, actor: str) -> Iterator[str]:
        """Oldest first. Memories from a list have the session ""."""
        query = "SELECT session FROM messages WHERE actor = ? GROUP BY session ORDER BY min(time)"
        return (session for (session,) in self._db.execute(query, [actor]))

    def session(self, actor: str, session: str) -> Iterator[Message]:
        query = f"SELECT {_COLUMNS} FROM messages WHERE actor = ? AND session = ? ORDER BY time"
        return self._messages(query, actor, session)

    def _messages(self, query: str, *values: str) -> Iterator[Message]:
        return (Message(*row)._replace(told=bool(row[5])) for row in self._db.execute(query, values))

    def _fill(self, column: str, value: Any) -> None:
        query = f"UPDATE messages SET {column} = ? WHERE rowid >= ? AND {column} IS NULL"
        self._db.execute(query, [value, self._first])
