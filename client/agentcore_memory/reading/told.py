"""What a session has sent to the inbox, laid over the records until they show it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.ranking import words
from agentcore_memory.schemas import inbox, scopes
from agentcore_memory.schemas.namespaces import PROCESSOR
from agentcore_memory.schemas.text import fold, slug, tidy


@dataclass(eq=False)
class Told:
    object_key: str
    statement: inbox.Remember | inbox.Retract | None
    """None for a flush, which only calls for reading again."""
    pending_at: float
    """When it was last known to be in the inbox."""
    before: frozenset[str] | None = None
    """The related notes that were there already."""
    settled_at: float | None = None
    """Set once the processor is done: by then the records must show what came of it."""
    landed: bool = False

    @property
    def is_keyless(self) -> bool:
        return isinstance(self.statement, inbox.Remember) and not self.statement.key

    def related(self, notes: Iterable[Note]) -> list[Note]:
        """The answers to its key. Without a key, those that statements of its session have made."""
        if not self.statement:
            return []
        if self.statement.key:
            return [note for note in notes if slug(note.key or "") == slug(self.statement.key)]
        return [note for note in notes if self.statement.session in note.sessions and note.origin != "said"]

    def note_what_is_there(self, records: Sequence[Note]) -> None:
        self.before = frozenset(map(_identity, self.related(records)))

    def new(self, records: Sequence[Note]) -> list[Note]:
        return [note for note in self.related(records) if _identity(note) not in (self.before or ())]


def overlaid(records: Sequence[Note], told: Sequence[Told], now: float) -> list[Note]:
    """The person's answers and edges as they will be. A pinned one stays as it is."""
    _mark_landed(records, told)
    notes = list(records)
    for one in told:
        if isinstance(one.statement, inbox.Retract) and not one.landed:
            ended = list(map(scopes.identity, scopes.cells(one.statement.scope)))
            for note in one.related(notes):
                _take(notes, note, _within(note, ended))
        elif isinstance(one.statement, inbox.Remember) and not one.landed:
            ended = list(map(scopes.identity, scopes.cells(one.statement.scope)))
            for note in [note for note in notes if slug(note.key or "") in map(slug, one.statement.replaces)]:
                _take(notes, note, _within(note, ended))
            _remember(notes, one, _note(one.statement), now)
    return notes


def _remember(notes: list[Note], one: Told, new: Note, now: float) -> None:
    if new.has_ended(now):
        return
    parts = [new]
    for old in one.related(notes) if new.key else [note for note in notes if _plain(note.value) == _plain(new.value)]:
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


def _mark_landed(records: Sequence[Note], told: Sequence[Told]) -> None:
    """A statement with a key stays on top, since lists can fall back, unless someone else has since answered."""
    texts = {n: one.statement.text for n, one in enumerate(told) if isinstance(one.statement, inbox.Remember)}
    values = {_plain(text) for text in texts.values()}
    asked = {number: words(text) for number, text in texts.items()}
    later_is_shown = False
    for number, one in reversed(list(enumerate(told))):
        done = one.settled_at is not None
        if one.is_keyless:
            # The processor chooses the key and may reword the value, so a new answer goes to the likeliest statement.
            overlaps = [{n: len(words(note.text) & asked[n]) for n in asked} for note in one.new(records)]
            is_new = any(overlap[number] == max(overlap.values()) > 0 for overlap in overlaps)
            one.landed |= done and (is_new or later_is_shown)
            later_is_shown |= one.landed
        elif one.statement:
            if one.before is None:
                one.note_what_is_there(records)
            one.landed |= done and any(_plain(note.value) not in values for note in one.new(records))
            now_there = {_plain(note.value) for note in one.related(records)}
            later_is_shown |= done and (_plain(texts[number]) in now_there if number in texts else not now_there)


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


def _identity(note: Note) -> str:
    return f"{note.text} {note.scope} {note.until}"


def _plain(text: str) -> str:
    return fold(text).rstrip(".!")
