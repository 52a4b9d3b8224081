"""What a session has sent to the inbox, laid over the records until its receipt says what came of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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


def overlaid(records: Sequence[Note], told: Iterable[Told]) -> list[Note]:
    """A statement hides what it plainly replaces, and waits beside a pin. Anything finer is the processor's to say."""
    notes = list(records)
    for statement in (one.statement for one in told if one.statement and not one.outcome):
        ended = statement.replaces if isinstance(statement, inbox.Remember) else [statement.key]
        notes = [n for n in notes if n.pinned or not (slug(n.key or "") in map(slug, ended) and _within(n, statement))]
        if isinstance(statement, inbox.Remember):
            new = _note(statement)
            same = [n for n in notes if (slug(n.key or "") == slug(new.key) if new.key else _says(n, new.value))]
            if not any(old.pinned and _within(new, old) for old in same):
                notes = [n for n in notes if n.pinned or not (n in same and _within(n, new) and _within(new, n))]
                notes.append(new)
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


def _within(note: Note, wider: Note | inbox.Remember | inbox.Retract) -> bool:
    own, wide = (list(map(scopes.identity, scopes.cells(one.scope))) for one in (note, wider))
    return all(any(scopes.covers(one, cell) for one in wide) for cell in own)


def _says(note: Note, value: str) -> bool:
    return fold(note.value).rstrip(".!") == fold(value).rstrip(".!")
