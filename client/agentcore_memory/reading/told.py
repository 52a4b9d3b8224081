"""What a session has sent to the inbox, laid over the records until its receipt says what came of it."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from agentcore_memory.reading.notes import Note
from agentcore_memory.schemas import inbox, scopes
from agentcore_memory.schemas.namespaces import PROCESSOR
from agentcore_memory.schemas.receipts import Outcome
from agentcore_memory.schemas.text import fold, slug, tidy


@dataclass(eq=False)
class Told:
    object_key: str
    statement: inbox.Remember | inbox.Retract | None
    """None for a flush, which only calls for reading again."""
    pending_at: float
    """When it was last known to be in the inbox."""
    settled_at: float | None = None
    """Set once the processor is done: by then lists must show what came of it."""
    outcome: Outcome | None = None
    """Its receipt. A stack of an earlier release gives none, so there the statement stays on top until it settles."""


def overlaid(records: Sequence[Note], told: Iterable[Told], now: float) -> list[Note]:
    """A statement hides what it plainly replaces, and waits beside a pin. Anything finer is the processor's to say."""
    notes = list(records)
    for statement in (one.statement for one in told if one.statement and not one.outcome):
        ended = set(map(slug, statement.replaces if isinstance(statement, inbox.Remember) else [statement.key]))
        notes = _outside(notes, [n for n in notes if slug(n.key or "") in ended], statement.scope, scopes.covers)
        if isinstance(statement, inbox.Remember) and not (new := _note(statement)).has_ended(now):
            same = [n for n in notes if (slug(n.key or "") == slug(new.key) if new.key else _says(n, new.value))]
            if not any(old.pinned and not _outside([new], [new], old.scope, scopes.covers) for old in same):
                notes = [*_outside(notes, same, new.scope, operator.eq), new]
    return notes


def _note(statement: inbox.Remember) -> Note:
    value = tidy(statement.text)
    return Note(
        text=f"{statement.key} = {value}" if statement.key else value,
        source=PROCESSOR,
        key=statement.key,
        value=value,
        scope=statement.scope,
        sessions=(statement.session,),
        origin="agent",
        as_of=datetime.fromtimestamp(statement.at / 1000, UTC).date(),
        until=datetime.fromtimestamp(statement.until // 1000, UTC) if statement.until else None,
    )


def _outside(notes: list[Note], hit: list[Note], scope: scopes.Scope, takes: Callable[[Any, Any], bool]) -> list[Note]:
    """The notes, where those that are hit and not pinned have lost what the scope takes of theirs."""
    taken, left = list(map(scopes.identity, scopes.cells(scope))), list[Note]()
    for note in notes:
        if note.pinned or note not in hit:
            left.append(note)
        else:
            own = {cell for cell in scopes.cells(note.scope) if not any(takes(t, scopes.identity(cell)) for t in taken)}
            left += (replace(note, scope=rest) for rest in scopes.combine(own))
    return left


def _says(note: Note, value: str) -> bool:
    return fold(note.value).rstrip(".!") == fold(value).rstrip(".!")
