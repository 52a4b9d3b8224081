"""One conversation of one actor."""

import contextlib
import difflib
import functools
import time
import uuid
from collections.abc import Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Concatenate, ParamSpec, TypeVar

import msgspec

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.outbox import Outbox
from agentcore_memory.reading import weighing
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.applicability import Context, Dimensions, applicable
from agentcore_memory.reading.archive import read_past
from agentcore_memory.reading.block import DEFAULT_TOKENS, block
from agentcore_memory.reading.calls import Patience
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.past import Excerpt
from agentcore_memory.reading.periods import Period, period_in
from agentcore_memory.reading.rivals import together, with_doubts
from agentcore_memory.reading.view import OURS, PAST, Name, View
from agentcore_memory.receipt import Receipt
from agentcore_memory.schemas import events, inbox
from agentcore_memory.schemas.ends import read_until
from agentcore_memory.schemas.namespaces import PASSAGES, PROCESSOR
from agentcore_memory.schemas.records import HANDLE, handle_of
from agentcore_memory.schemas.text import singular, slug, tidy
from agentcore_memory.stack import Stack

_P = ParamSpec("_P")
_T = TypeVar("_T")
RECALL_SECONDS = 4
FLUSHED_MESSAGES = 100
"""Twice the largest message trigger, so AgentCore has handed over any that are older."""
_FLUSHED = events.Cut(message_trigger=50, token_trigger=500_000, history_window=4)


def _in_a_thread(
    method: Callable[Concatenate["Session", _P], _T],
) -> Callable[Concatenate["Session", _P], Coroutine[Any, Any, _T]]:
    @functools.wraps(method)
    async def call(self: "Session", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        import asyncio  # slow, and whoever awaits has it already

        return await asyncio.to_thread(method, self, *args, **kwargs)

    return call


@dataclass(frozen=True, kw_only=True)
class Session:
    """Made by `Client.session`. Threads may share one. From async code, await `arecall`, `aadd` and so on."""

    stack: Stack
    actor: str
    id: str
    groups: Sequence[str]
    context: Context
    sources: Sequence[Name]
    max_age: float
    searches: int
    dimensions: Dimensions
    _view: View
    _stamp: Callable[[float], int]
    _outbox: Outbox

    def recall(
        self,
        query: str,
        *,
        context: Context | None = None,
        max_tokens: int = DEFAULT_TOKENS,
        partial: bool = False,
        timeout: float = RECALL_SECONDS,
    ) -> str:
        """A block for the prompt: the standing orders, and what bears on `query`. It is "" if nothing is known.

        `context` is added to the session's. A failed call raises botocore's error. With `partial`, a source that is
        throttled, down or not read within `timeout` seconds is left out, and the block says so. Denied access is still
        an error.
        """
        if max_tokens < 100:
            raise BadInput(f"the budget is {max_tokens} tokens; the block needs at least 100")
        patience = Patience(time.monotonic() + timeout) if partial else Patience()
        with self._reading(_checked(query), patience) as (now, unread):
            if now is None:
                return block([], [], max_tokens, unread).text
            said = (
                self._view.said(query, self._projects(context), now, self.max_age, patience, search=self.searches > 0)
                if PAST in self.sources
                else []
            )
            share = max_tokens // 3 if said else max_tokens
            notes = self._notes(query, context, now, patience, lambda ranked: block(ranked, [], share).left_out)
            weighed = weighing.weigh(query, notes, self._view.closeness(query), said or (), period_in(query, now))
            return block(*weighed, max_tokens, [*unread, *[PAST] * (said is None)]).text

    def search(self, query: str, *, context: Context | None = None, limit: int = 10) -> list[Note]:
        """The notes that apply and that match, the most relevant first."""
        _check_limit(limit)
        with self._reading(_checked(query), Patience()) as (now, _):
            notes = self._notes(query, context, now or 0, Patience(), lambda ranked: ranked)
            ranked = weighing.weigh(query, notes, self._view.closeness(query)).notes
        return [note for pair in together(ranked) if any(one.relevance for one in pair) for note in pair][:limit]

    def notes(self, *, context: Context | None = None) -> list[Note]:
        """The notes that apply. Of a source with over 100, only some, and every standing order."""
        with self._reading("preferences and facts", Patience()) as (now, _):
            return with_doubts(self._applicable(context, now or 0))

    def search_past(
        self,
        query: str,
        *,
        after: date | str | None = None,
        before: date | str | None = None,
        project: str | None = None,
        limit: int = 10,
    ) -> list[Excerpt]:
        """What was said, and answers that no longer hold, the most relevant first.

        It looks from the start of `after` until the start of `before`, or else in a time that the query names.
        `project` names another than the session's, or is "*" for all.
        """
        _check_limit(limit)
        given, now = Period.between(after, before), self.stack.now()
        if not self.stack.outputs.passage_retention_days:
            raise Failure("this stack keeps no passages; set passageRetentionDays in its config, and deploy it")
        owned, period = ActorRecords(self.stack, self.actor), given or period_in(_checked(query), now)
        projects = [] if project == "*" else [project] if project else self._projects()
        said = read_past(owned, _checked(query), projects, now, period or Period())
        if not said and period and period.month:
            said = read_past(owned, query, projects, now, Period())
        return weighing.search(query, said, period)[:limit]

    def answers(self, key: str, *, partial: bool = False) -> list[Note]:
        """A key's answers in every scope, the person's and their groups', whether or not they apply here."""
        if not key.strip():
            raise BadInput("the key is empty; give it as a note shows it")
        names = [name for name in self.sources if name[1] in OURS]
        with self._view.lock:
            patience = Patience(time.monotonic() + RECALL_SECONDS) if partial else Patience()
            self._view.refresh(names, key, now := self.stack.now(), self.max_age, patience)
            if not HANDLE.fullmatch(key):
                self._view.rank(names, [], key, len(names), patience)
            return [n for n in self._view.notes(names, now) if slug(key) in (slug(n.key or ""), n.handle)]

    def add(self, user: str | None = None, assistant: str | None = None, *, keep_trying: bool = False) -> None:
        """Stores a turn as one event. It is learned from when a trigger fires, or at `flush`.

        With `keep_trying`, a failure is only logged, and during an outage the turn is sent later.
        """
        if (size := max(len(user or ""), len(assistant or ""))) > events.MAX_TURN_CHARACTERS:
            raise BadInput(f"a message has {size:,} characters and the limit is {events.MAX_TURN_CHARACTERS:,}")
        if not (user or assistant):
            return
        stack = self.stack.hasty if keep_trying else self.stack
        now = stack.now()
        said = [inbox.Message("USER", user, self._stamp(now), self.project)] if user else []
        said += [inbox.Message("ASSISTANT", assistant, self._stamp(now), self.project)] if assistant else []
        store = functools.partial(stack.add_event, self.actor, self.id, said, str(uuid.uuid4()))
        self._outbox.put(store) if keep_trying else store()

    def remember(
        self,
        text: str,
        *,
        key: str | None = None,
        scope: Context | None = None,
        until: date | timedelta | str | None = None,
        replaces: str | Sequence[str] = (),
    ) -> Receipt:
        """With `key`, `text` is that key's new answer. Without `scope` it holds anywhere, unless it says "this repo".

        `until` is a length of time, a time (in UTC unless it says otherwise), a day through which it holds, or words
        such as "friday". `replaces` names the keys of notes that it makes out of date.
        """
        at, limit = self._stamp(self.stack.now()), self.dimensions.checked(scope)
        key, ended = (
            key and self.key_for(key),
            list(map(self.key_for, [replaces] if isinstance(replaces, str) else replaces)),
        )
        try:
            end = None if until is None else read_until(until, at)
            statement = inbox.Remember(
                at=at, session=self.id, text=text, key=key, scope=limit, until=end, replaces=ended, receipt=True
            )
        except ValueError as error:
            raise BadInput(str(error)) from None
        return Receipt(self.stack, self._send(statement))

    def retract(self, key: str, *, scope: Context | None = None) -> None:
        """Ends the person's answers to `key`, or only those in `scope`. Their history is kept, and a pin stays."""
        at, limit = self._stamp(self.stack.now()), self.dimensions.checked(scope)
        self._send(inbox.Retract(at=at, session=self.id, key=self.key_for(key), scope=limit, receipt=True))

    def flush(self, *, wait: float = 0, keep_trying: bool = False) -> None:
        """Has the session's messages learned now, whichever process added them. It waits up to `wait` seconds.

        With `keep_trying`, as for `add`, it does not wait.
        """
        if keep_trying:
            return self._outbox.put(replace(self, stack=self.stack.hasty).hand_over)
        self._outbox.drain()
        if (keys := self.hand_over()) and wait and self.stack.still_pending(keys, wait):
            raise Failure(f"the messages are sent, but not learned after {wait:g} seconds; see `memctl status`")
        return None

    arecall = _in_a_thread(recall)
    asearch = _in_a_thread(search)
    asearch_past = _in_a_thread(search_past)
    aadd = _in_a_thread(add)
    aremember = _in_a_thread(remember)
    aretract = _in_a_thread(retract)
    aflush = _in_a_thread(flush)

    @property
    def project(self) -> str:
        """What "this repo" means in the session: its context's project, if that has just one."""
        return tidy(named[0]) if len(named := self._projects()) == 1 else ""

    def _projects(self, context: Context | None = None) -> list[str]:
        given = {singular(slug(name)): values for name, values in {**self.context, **(context or {})}.items()}
        named = given.get("project", ())
        return list(filter(str.strip, [named] if isinstance(named, str) else named))

    def hand_over(self) -> list[str]:
        """`flush`, for a caller who does its own waiting. Returns the entries' keys in the inbox."""
        pages = self.stack.client("bedrock-agentcore").get_paginator("list_events")
        place = {"memoryId": self.stack.outputs.memory_id, "actorId": self.actor, "sessionId": self.id}
        listed = pages.paginate(**place, includePayloads=True, PaginationConfig={"PageSize": 100})
        since = self._view.flushed_until
        said = events.latest((page["events"] for page in listed), FLUSHED_MESSAGES, since, _FLUSHED.history_window)
        recent = range(max(len(said) - FLUSHED_MESSAGES, 0), len(said))
        start = next((n for n in recent if said[n].at > since), len(said))
        while 0 < start < len(said) and said[start - 1].at == said[start].at:  # the parts of one long message
            start -= 1
        replies = bool(self.stack.outputs.passage_retention_days)
        keys = list(
            map(self._send, events.windows(self.id, said[start:], _FLUSHED, before=said[:start], replies=replies))
        )
        self._view.flushed_until = max((message.at for message in said), default=0)
        return keys

    def _send(self, entry: inbox.Remember | inbox.Retract | inbox.Conversation) -> str:
        if not isinstance(entry, inbox.Conversation):
            entry = msgspec.structs.replace(entry, project=self.project)
        key, now = self.stack.send(inbox.Address("agent", self.actor), entry), self.stack.now()
        with self._view.lock:
            self._view.sent(key, None if isinstance(entry, inbox.Conversation) else entry, now)
        return key

    def key_for(self, name: str) -> str:
        """The key that a handle stands for. Any other name is a key."""
        if not HANDLE.fullmatch(name.strip()):
            return name
        if key := self._view.shown.get(name.strip()) or next((note.key for note in self.answers(name)), None):
            return key
        raise BadInput(f"no note has the handle {name}; recall it, and give the handle that it shows")

    @contextlib.contextmanager
    def _reading(self, query: str, patience: Patience) -> Iterator[tuple[float | None, list[Name]]]:
        """Holds a fresh view. Yields the time, or None if another thread kept the view too long, and what is unread."""
        now = (self.stack.hasty if patience.partial else self.stack).now()
        if not self._view.lock.acquire(timeout=-1 if patience.left is None else patience.left):
            yield None, list(self.sources)
            return
        try:
            yield now, self._view.refresh(self.sources, query, now, self.max_age, patience)
        finally:
            self._view.lock.release()

    def _notes(
        self,
        query: str,
        context: Context | None,
        now: float,
        patience: Patience,
        left_out: Callable[[list[Note]], list[Note]],
    ) -> list[Note]:
        """Only a source that is too large to hold, or that would have notes left out, is worth a search."""
        notes = self._applicable(context, now)
        lost = left_out(weighing.weigh(query, notes, self._view.closeness(query)).notes)
        if self._view.rank(self.sources, lost, query, self.searches, patience):
            notes = self._applicable(context, now)
        return notes

    def _applicable(self, context: Context | None, now: float) -> list[Note]:
        here = {slug(name): v for name, v in (*self.context.items(), *self.dimensions.checked(context).items())}
        notes = applicable(self._view.notes(self.sources, now), here, self.groups, self.dimensions)
        self._view.shown |= {handle_of(note.key): note.key for note in notes if note.key and note.words}
        return notes


def source_names(stack: Stack, actor: str, groups: Sequence[str], chosen: Sequence[str] | None) -> Iterator[Name]:
    """Only `remember` and `import` write to a group, so it has nothing but the processor's records."""
    places, outputs = ActorRecords(stack, actor).places, stack.outputs
    # Nobody has approved a passage, so where approval is required they are recalled only on request.
    if outputs.passage_retention_days and (not outputs.require_approval if chosen is None else PASSAGES in chosen):
        yield PAST
    for name in chosen or ():
        if name not in places and not (name == PASSAGES and outputs.passage_retention_days):
            [near] = difflib.get_close_matches(name, places, n=1, cutoff=0)
            raise BadInput(f"this stack has no source {name!r}; did you mean {near!r}? It has {', '.join(places)}")
    for name, place in sorted(places.items(), key=lambda item: item[0] == PROCESSOR):
        holds_others_sessions = place.is_shared and "{sessionId}" in place.template
        if (chosen is None or name in chosen) and not holds_others_sessions:
            yield None, name
            yield from ((ActorRecords(stack, group).actor, name) for group in groups if name in OURS)


def _check_limit(limit: int) -> None:
    if limit < 1:
        raise BadInput(f"the limit is {limit}; give 1 or more")


def _checked(query: str) -> str:
    if not query.strip():
        raise BadInput("the query is empty; give the user's request, or a topic")
    return query
