"""What a session has sent to the inbox, laid over the records until the processor is done with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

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
    """The person's answers and edges as they will be. A pinned one stays as it is."""
    notes = list(records)
    for statement in (one.statement for one in told if one.statement and not one.outcome):
        ended = list(map(scopes.identity, scopes.cells(statement.scope)))
        for note in _under(notes, statement.replaces if isinstance(statement, inbox.Remember) else [statement.key]):
            _take(notes, note, _within(note, ended))
        if isinstance(statement, inbox.Remember):
            _remember(notes, _note(statement), now)
    return notes


def _under(notes: Sequence[Note], keys: Sequence[str]) -> list[Note]:
    return [note for note in notes if slug(note.key or "") in map(slug, keys)]


def _remember(notes: list[Note], new: Note, now: float) -> None:
    if new.has_ended(now):
        return
    parts = [new]
    for old in (
        _under(notes, [new.key]) if new.key else [note for note in notes if _plain(note.value) == _plain(new.value)]
    ):
        if old.pinned:  # the processor holds back a narrower answer too
            parts = [rest for part in parts for rest in _without(part, _within(part, _cells(old)))]
        elif (_plain(old.value), old.until) == (_plain(new.value), new.until):
            parts = [rest for part in parts for rest in _without(part, _cells(old))]
        else:
            _take(notes, old, _cells(new))
    notes += parts


def _take(notes: list[Note], note: Note, cells: Sequence[scopes.Cell]) -> None:
    if not note.pinned:
        place = notes.index(note)
        notes[place : place + 1] = _without(note, cells)


def _without(note: Note, cells: Sequence[scopes.Cell]) -> list[Note]:
    """The note for the rest of its scope, if there is any."""
    rest = [cell for cell in scopes.cells(note.scope) if scopes.identity(cell) not in cells]
    return [replace(note, scope=scope) for scope in scopes.combine(rest)]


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


def _cells(note: Note) -> list[scopes.Cell]:
    return list(map(scopes.identity, scopes.cells(note.scope)))


def _within(note: Note, wider: Sequence[scopes.Cell]) -> list[scopes.Cell]:
    return [cell for cell in _cells(note) if any(scopes.covers(wide, cell) for wide in wider)]


def _plain(text: str) -> str:
    return fold(text).rstrip(".!")
