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
from agentcore_memory.reading import matching, past
from agentcore_memory.reading.actor_records import ActorRecords, OwnedRecord
from agentcore_memory.reading.archive import read_past
from agentcore_memory.reading.calls import Calls, Patience
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.periods import Period, period_in
from agentcore_memory.reading.ranking import Closeness, closeness_of, weight
from agentcore_memory.reading.told import Told, overlaid
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.namespaces import EDGES, PASSAGES, PROCESSOR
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

Name: TypeAlias = tuple[str | None, str]
"""A source: a group, or None for the person, and a strategy."""
PAST: Name = (None, PASSAGES)
_OWN: tuple[Name, ...] = tuple((None, strategy) for strategy in OURS)


@dataclass
class _Source:
    notes: list[Note] = field(default_factory=list)
    read_at: float = -math.inf
    inbox: tuple[object, ...] = ()
    """The session's entries that were done, and not yet settled, when it was read."""
    listed: list[OwnedRecord] | None = None
    """Of a source of the processor's that is too large to hold: its standing orders. A search adds the rest."""
    outcomes: list[Outcome] = field(default_factory=list)
    said: list[past.Candidate] = field(default_factory=list)
    period: Period | None = None
    projects: Sequence[str] = ()
    order: dict[str, Closeness] = field(default_factory=dict)
    """By record id, from the last search."""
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
        self.shown: dict[str, str] = {}
        """Keys by handle, since a large source holds other notes at each turn."""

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
        return self._each(read, [name for name in names if name != PAST and is_stale(name)], patience)

    def said(
        self, query: str, projects: Sequence[str], now: float, max_age: float, patience: Patience, *, search: bool
    ) -> list[past.Candidate] | None:
        """The passages that bear on the query; None if they could not be read in time."""
        source, period = self._sources.get(PAST, _Source()), period_in(query, now)
        fresh = -1 < now - source.read_at < (max_age or -1) and not self._told and source.projects == projects
        due = not fresh or (search and not (source.is_ranked_for(_words(query)) and source.period == period))
        read = bound(self._read_past, query=query, period=period, projects=projects, now=now)
        failed = due and self._each(read, [PAST], patience)
        return None if failed else self._sources[PAST].said

    def rank(
        self, names: Sequence[Name], left_out: Sequence[Note], query: str, searches: int, patience: Patience
    ) -> bool:
        """Has AgentCore rank the sources that lost most to the budget. False if none needed it."""
        sources = {name: self._sources[name] for name in names if name in self._sources}
        losses = Counter({name: PAGE * weight(name[1]) for name, one in sources.items() if one.listed is not None})
        for note in filter(lambda note: note.id, left_out):
            losses[note.group, note.source] += weight(note.source)
        unranked = [name for name, _ in losses.most_common() if not sources[name].is_ranked_for(_words(query))]
        # A large source that was ranked for this very query has had the turn's search.
        due = unranked[
            : max(searches - sum(s.listed is not None and s.asked == _words(query) for s in sources.values()), 0)
        ]
        return len(self._each(bound(self._search, query=query), due, patience)) < len(due)

    def notes(self, names: Sequence[Name], now: float) -> list[Note]:
        days = self._stack.outputs.answer_retention_days
        held = (
            note for name in names if name in self._sources and name not in _OWN for note in self._sources[name].notes
        )
        own = [note for note in self._own() if not note.has_ended(now)]
        told = (note for note in overlaid(own, self._told, now) if (None, note.source) in names)
        return [note for note in (*told, *held) if not (note.has_ended(now) or note.is_past_retention(now, days))]

    def closeness(self, query: str) -> dict[str, Closeness]:
        """A ranking for another query of the session still counts for a little."""
        asked = _words(query)
        return {
            id_: near if is_current else Closeness(near.rank / 4)
            for source in list(self._sources.values())
            for is_current in [source.is_ranked_for(asked)]
            for id_, near in source.order.items()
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
        """All of the processor's standing orders, and of the rest, the 100 nearest the query."""
        strategy, source = name[1], self._sources.get(name, _Source())
        source.read_at = -math.inf  # in case this fails
        source.outcomes = [told.outcome for told in done if told.outcome and name in _OWN]
        if strategy in OURS:
            found, is_all = owned.some(strategy)
            source.listed = None if is_all else found
            found = found if is_all else [*found, *self._nearest(name, owned, query, source)]
        elif len(found := self._nearest(name, owned, query, source)) == PAGE and strategy == SUMMARY:
            found += owned.listed(strategy, self._session)
        found = _as_they_are(found, source.outcomes, owned, strategy)
        source.notes, source.read_at, source.inbox = self._notes(name, owned, found), now, (settled, *done)
        self._sources[name] = source

    def _read_past(
        self,
        name: Name,
        owned: ActorRecords[Stack],
        query: str,
        period: Period | None,
        projects: Sequence[str],
        now: float,
    ) -> None:
        """With a period, both inside it and everywhere, since the query may only be naming a date."""
        said = read_past(owned, query, projects, now, *([period, Period()] if period else [Period()]))
        self._sources[name] = _Source(said=said, period=period, projects=projects, asked=_words(query), read_at=now)

    def _search(self, name: Name, owned: ActorRecords[Stack], query: str) -> None:
        """Searches and lists lag apart, so a source that is held whole takes only the ranking."""
        source = self._sources[name]
        found = self._nearest(name, owned, query, source)
        if source.listed is not None:
            source.notes = self._notes(
                name, owned, _as_they_are([*source.listed, *found], source.outcomes, owned, name[1])
            )
        elif name[1] not in OURS:
            kept = {note.id: note for note in source.notes if note.sessions}  # this session's summary
            source.notes = list((kept | {note.id: note for note in self._notes(name, owned, found)}).values())

    def _nearest(self, name: Name, owned: ActorRecords[Stack], query: str, source: _Source) -> list[OwnedRecord]:
        try:
            found = [] if source.this_session_only else owned.search(name[1], query, PAGE)
        except ClientError as error:
            if not (is_denied(error) and "{sessionId}" in owned.namespace(name[1]) and _is_denied_every_path(owned)):
                raise
            found, source.this_session_only = [], True
        if source.this_session_only and name[1] == SUMMARY:
            found = owned.listed(SUMMARY, self._session)
        source.order, source.asked = closeness_of([held.record for held in found]), _words(query)
        return found

    def _notes(self, name: Name, owned: ActorRecords[Stack], found: Sequence[OwnedRecord]) -> list[Note]:
        here = owned.namespace(SUMMARY, self._session) if name[1] == SUMMARY else None
        once = {held.record.id: held for held in found}.values()
        return [Note.of(held, name[0], self._session if held.record.namespace == here else None) for held in once]


def _words(query: str) -> frozenset[str]:
    return frozenset(matching.words(query))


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
