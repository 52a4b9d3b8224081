"""A session's copy of the records that it can draw on, so that a turn costs one search and not seven."""

import math
import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial as bound
from typing import TypeAlias

from botocore.exceptions import ClientError

from agentcore_memory.errors import is_denied
from agentcore_memory.reading.actor_records import ActorRecords, OwnedRecord
from agentcore_memory.reading.calls import Calls, Patience
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.ranking import weight, words
from agentcore_memory.reading.told import Told, overlaid
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.namespaces import EDGES, PROCESSOR
from agentcore_memory.schemas.receipts import Outcome
from agentcore_memory.schemas.text import slug
from agentcore_memory.stack import Stack
from agentcore_memory.store import PAGE

SUMMARY = "SessionSummary"
OURS = (PROCESSOR, EDGES)
LAG_SECONDS = 120
"""Users have seen lists lag writes by 87 seconds."""
PROCESSING_SECONDS = 60
MAX_TOLD = 100
QUERY_CHARACTERS = 10_000

Name: TypeAlias = tuple[str | None, str]
"""A source: a group, or None for the person, and a strategy."""
_OWN: tuple[Name, ...] = tuple((None, strategy) for strategy in OURS)


@dataclass
class _Source:
    notes: list[Note] = field(default_factory=list)
    read_at: float = -math.inf
    inbox: tuple[object, ...] = ()
    """The session's entries that were done, and not yet settled, when it was read."""
    order: list[str] = field(default_factory=list)
    """Record ids, as the last search ranked them."""
    asked: frozenset[str] | None = None
    """That search's words."""
    this_session_only: bool = False
    """A role that is bound to one actor may not read by path, since `ann`'s holds `ann/x`'s."""

    def is_ranked_for(self, asked: frozenset[str]) -> bool:
        """A follow-up, most of whose words were in the last search, keeps its ranking."""
        return self.this_session_only or (self.asked is not None and 2 * len(asked - self.asked) < max(len(asked), 1))


class View:
    """Hold `lock` while using it."""

    def __init__(self, stack: Stack, actor: str, session: str) -> None:
        self._stack, self._actor, self._session = stack, actor, session
        self._sources: dict[Name, _Source] = {}
        self._told: deque[Told] = deque(maxlen=MAX_TOLD)
        self._calls, self._settled = Calls(), 0
        self.lock = threading.Lock()
        self.flushed_until = 0

    def sent(self, object_key: str, statement: inbox.Remember | inbox.Retract | None, now: float) -> None:
        self._told.append(Told(object_key, statement, now))

    def refresh(self, names: Sequence[Name], query: str, now: float, max_age: float, patience: Patience) -> list[Name]:
        """Returns those that could not be read in time."""
        done = self._follow_inbox(now, patience)

        def is_stale(name: Name) -> bool:
            source = self._sources.get(name, _Source())
            # The answer that an ended one displaced is on its way back.
            awaited = any(note.has_ended(now) for note in source.notes)
            changed = name in _OWN and source.inbox != (self._settled, *done)
            return awaited or changed or not -1 < now - source.read_at < (max_age or -1)

        read = bound(self._read, query=query, now=now, done=done, settled=self._settled)
        return self._each(read, list(filter(is_stale, names)), patience)

    def rank(self, left_out: Sequence[Note], query: str, searches: int, patience: Patience) -> bool:
        """Has AgentCore rank the sources that lost most to the budget. False if none needed it."""
        asked, losses = words(query), Counter[Name]()
        for note in left_out:
            if note.id and not self._sources[note.group, note.source].is_ranked_for(asked):
                losses[note.group, note.source] += weight(note.source)
        names = [name for name, _ in losses.most_common(searches)]
        return len(self._each(bound(self._search, query=query), names, patience)) < len(names)

    def notes(self, names: Sequence[Name], now: float) -> list[Note]:
        days = self._stack.outputs.answer_retention_days
        held = (
            note for name in names if name in self._sources and name not in _OWN for note in self._sources[name].notes
        )
        own = [note for note in self._own() if not note.has_ended(now)]
        told = (note for note in overlaid(own, self._told, now) if (None, note.source) in names)
        return [note for note in (*told, *held) if not (note.has_ended(now) or note.is_past_retention(now, days))]

    def closeness(self, query: str) -> dict[str, float]:
        """A ranking for another query of the session still counts for a little."""
        asked = words(query)
        return {
            id_: (1 if source.is_ranked_for(asked) else 0.25) / (1 + place / 5)
            for source in list(self._sources.values())
            for place, id_ in enumerate(source.order)
        }

    def _own(self) -> list[Note]:
        return [note for name in _OWN if name in self._sources for note in self._sources[name].notes]

    def _follow_inbox(self, now: float, patience: Patience) -> list[Told]:
        """Returns the entries that are done, and that lists may not show yet."""
        stack = self._stack.hasty if patience.partial else self._stack

        def look(told: Told) -> None:
            if stack.is_pending(told.object_key):
                told.pending_at = now
                return
            if told.statement and stack.outputs.receipts:
                told.outcome = stack.receipt(told.object_key) or Outcome()  # an erasure takes receipts too
            told.settled_at = min(now, told.pending_at + PROCESSING_SECONDS) + LAG_SECONDS

        self._calls.failed({t: bound(look, t) for t in self._told if t.settled_at is None}, patience.third())
        for told in [told for told in self._told if (told.settled_at or math.inf) <= now]:
            self._told.remove(told)
            self._settled += 1
        return [told for told in self._told if told.settled_at]

    def _each(self, call: "bound[None]", names: list[Name], patience: Patience) -> list[Name]:
        stack = self._stack.hasty if patience.partial else self._stack
        calls = {(call.func, name): bound(call, name, ActorRecords(stack, name[0] or self._actor)) for name in names}
        return [name for _, name in self._calls.failed(calls, patience)]

    def _read(
        self, name: Name, owned: ActorRecords[Stack], query: str, now: float, done: list[Told], settled: int
    ) -> None:
        """All of the processor's records, since any may be a standing order; of others, the 100 nearest the query."""
        strategy, source = name[1], self._sources.get(name, _Source())
        source.read_at = -math.inf  # in case this fails
        found = [] if strategy == PROCESSOR else self._nearest(name, owned, query, source)
        if strategy == PROCESSOR or (strategy == EDGES and len(found) == PAGE):
            found = owned.listed(strategy)
        elif strategy == SUMMARY and len(found) == PAGE:
            found += owned.listed(strategy, self._session)
        if name in _OWN:
            found = _as_they_are(found, [told.outcome for told in done if told.outcome], owned, strategy)
        source.notes, source.read_at, source.inbox = self._notes(name, owned, found), now, (settled, *done)
        self._sources[name] = source

    def _search(self, name: Name, owned: ActorRecords[Stack], query: str) -> None:
        source = self._sources[name]
        found = self._nearest(name, owned, query, source)
        if (
            name[1] not in OURS
        ):  # searches and lists lag apart, so mixing them could show an answer beside its successor
            kept = {note.id: note for note in source.notes if note.sessions}  # this session's summary
            source.notes = list((kept | {note.id: note for note in self._notes(name, owned, found)}).values())

    def _nearest(self, name: Name, owned: ActorRecords[Stack], query: str, source: _Source) -> list[OwnedRecord]:
        try:
            found = [] if source.this_session_only else owned.search(name[1], query[:QUERY_CHARACTERS], PAGE)
        except ClientError as error:
            if not (is_denied(error) and "{sessionId}" in owned.namespace(name[1]) and _is_denied_every_path(owned)):
                raise
            found, source.this_session_only = [], True
        if source.this_session_only and name[1] == SUMMARY:
            found = owned.listed(SUMMARY, self._session)
        source.order, source.asked = [held.record.id for held in found], words(query)
        return found

    def _notes(self, name: Name, owned: ActorRecords[Stack], found: Sequence[OwnedRecord]) -> list[Note]:
        here = owned.namespace(SUMMARY, self._session) if name[1] == SUMMARY else None
        once = {held.record.id: held for held in found}.values()
        return [Note.of(held, name[0], self._session if held.record.namespace == here else None) for held in once]


def _is_denied_every_path(owned: ActorRecords[Stack]) -> bool:
    """Tells a role that is bound to one actor from one that lacks a source by mistake."""
    try:
        owned.stack.records.search(owned.namespace(PROCESSOR), "any", 1, and_below=True)
    except ClientError as error:
        if is_denied(error):
            return True
        raise
    return False


def _as_they_are(
    listed: list[OwnedRecord], outcomes: list[Outcome], owned: ActorRecords[Stack], strategy: str
) -> list[OwnedRecord]:
    """The keys that the session has changed are read by id. So they show at once, and go when an operator ends them."""
    keys = {slug(kept.key) for outcome in outcomes for kept in (*outcome.stored, *outcome.replaced)}
    ids = {held.record.id for held in listed if keys and slug(held.key or "") in keys}
    ids.update(id_ for outcome in outcomes for id_ in outcome.records.get(strategy, ()))
    found = [held for held in listed if held.record.id not in ids]
    for id_ in sorted(ids):
        try:
            found += filter(None, [owned.by_id(id_)])
        except ClientError as error:
            if not is_denied(error):  # a record that is gone has no namespace for a bound role's condition to match
                raise
    return found
