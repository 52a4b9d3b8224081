"""One conversation of one actor."""

import difflib
import functools
import time
import uuid
from collections.abc import Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, Concatenate, ParamSpec, TypeVar

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.outbox import Outbox
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.applicability import Context, Dimensions, applicable
from agentcore_memory.reading.block import DEFAULT_TOKENS, block
from agentcore_memory.reading.calls import Patience
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.ranking import by_relevance
from agentcore_memory.reading.rivals import together, with_doubts
from agentcore_memory.reading.view import OURS, Name, View
from agentcore_memory.receipt import Receipt
from agentcore_memory.schemas import events, inbox
from agentcore_memory.schemas.ends import read_until
from agentcore_memory.schemas.namespaces import PROCESSOR
from agentcore_memory.schemas.text import slug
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
        text, _ = self._choose(query, context, patience, lambda ranked, unread: block(ranked, max_tokens, unread))
        return text

    def search(self, query: str, *, context: Context | None = None, limit: int = 10) -> list[Note]:
        """The notes that apply, the most relevant first."""
        if limit < 1:
            raise BadInput(f"the limit is {limit}; give 1 or more")
        return self._choose(query, context, Patience(), lambda ranked, _: (ranked[:limit], ranked[limit:]))[0]

    def answers(self, key: str, *, partial: bool = False) -> list[Note]:
        """A key's answers in every scope, the person's and their groups', whether or not they apply here."""
        if not key.strip():
            raise BadInput("the key is empty; give it as a note shows it")
        names = [name for name in self.sources if name[1] in OURS]
        with self._view.lock:
            patience = Patience(time.monotonic() + RECALL_SECONDS) if partial else Patience()
            self._view.refresh(names, key, now := self.stack.now(), self.max_age, patience)
            return [note for note in self._view.notes(names, now) if slug(note.key or "") == slug(key)]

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
        said = [inbox.Message("USER", user, self._stamp(now))] if user else []
        said += [inbox.Message("ASSISTANT", assistant, self._stamp(now))] if assistant else []
        store = functools.partial(
            stack.client("bedrock-agentcore").create_event,
            **self._place,
            eventTimestamp=datetime.fromtimestamp(said[-1].at / 1000, UTC),
            payload=events.payload(said),
            clientToken=str(uuid.uuid4()),
        )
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
        """With `key`, `text` is that key's new answer. Without `scope` it holds in any context, whatever the session's.

        `until` is a length of time, a time (in UTC unless it says otherwise), a day through which it holds, or words
        such as "friday". `replaces` names the keys of notes that it makes out of date.
        """
        at, limit = self._stamp(self.stack.now()), self.dimensions.checked(scope)
        ended = [replaces] if isinstance(replaces, str) else list(replaces)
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
        self._send(inbox.Retract(at=at, session=self.id, key=key, scope=limit, receipt=True))

    def flush(self, *, wait: float = 0, keep_trying: bool = False) -> None:
        """Has the session's messages learned now, whichever process added them. It waits up to `wait` seconds.

        With `keep_trying`, as for `add`, it does not wait.
        """
        if keep_trying:
            return self._outbox.put(replace(self, stack=self.stack.hasty)._flush)
        self._outbox.drain()
        if (keys := self._flush()) and wait and self.stack.still_pending(keys, wait):
            raise Failure(f"the messages are sent, but not learned after {wait:g} seconds; see `memctl status`")
        return None

    arecall = _in_a_thread(recall)
    asearch = _in_a_thread(search)
    aadd = _in_a_thread(add)
    aremember = _in_a_thread(remember)
    aretract = _in_a_thread(retract)
    aflush = _in_a_thread(flush)

    @property
    def _place(self) -> dict[str, str]:
        return {"memoryId": self.stack.outputs.memory_id, "actorId": self.actor, "sessionId": self.id}

    def _flush(self) -> list[str]:
        pages = self.stack.client("bedrock-agentcore").get_paginator("list_events")
        listed = pages.paginate(**self._place, includePayloads=True, PaginationConfig={"PageSize": 100})
        since = self._view.flushed_until
        said = events.latest((page["events"] for page in listed), FLUSHED_MESSAGES, since, _FLUSHED.history_window)
        recent = range(max(len(said) - FLUSHED_MESSAGES, 0), len(said))
        start = next((n for n in recent if said[n].at > since), len(said))
        while 0 < start < len(said) and said[start - 1].at == said[start].at:  # the parts of one long message
            start -= 1
        keys = list(map(self._send, events.windows(self.id, said[start:], _FLUSHED, before=said[:start])))
        self._view.flushed_until = max((message.at for message in said), default=0)
        return keys

    def _send(self, entry: inbox.Remember | inbox.Retract | inbox.Conversation) -> str:
        key, now = self.stack.send(inbox.Address("agent", self.actor), entry), self.stack.now()
        with self._view.lock:
            self._view.sent(key, None if isinstance(entry, inbox.Conversation) else entry, now)
        return key

    def _choose(
        self,
        query: str,
        context: Context | None,
        patience: Patience,
        fit: Callable[[list[Note], list[Name]], tuple[_T, list[Note]]],
    ) -> tuple[_T, list[Note]]:
        """`fit` takes what it has room for. Only if it leaves something out is a search worth its call."""
        query, view = _checked(query), self._view
        here = {
            slug(name): values for name, values in (*self.context.items(), *self.dimensions.checked(context).items())
        }
        now = (self.stack.hasty if patience.partial else self.stack).now()
        if not view.lock.acquire(timeout=-1 if patience.left is None else patience.left):
            return fit([], list(self.sources))
        try:
            unread = view.refresh(self.sources, query, now, self.max_age, patience)

            def chosen() -> tuple[_T, list[Note]]:
                notes = applicable(view.notes(self.sources, now), here, self.groups, self.dimensions)
                ranked = by_relevance(with_doubts(notes), query, view.closeness(query))
                return fit([note for pair in together(ranked) for note in pair], unread)

            first = chosen()
            return chosen() if view.rank(first[1], query, self.searches, patience) else first
        finally:
            view.lock.release()


def source_names(stack: Stack, actor: str, groups: Sequence[str], chosen: Sequence[str] | None) -> Iterator[Name]:
    """Only `remember` and `import` write to a group, so it has nothing but the processor's records."""
    places = ActorRecords(stack, actor).places
    for name in chosen or ():
        if name not in places:
            [near] = difflib.get_close_matches(name, places, n=1, cutoff=0)
            raise BadInput(f"this stack has no source {name!r}; did you mean {near!r}? It has {', '.join(places)}")
    for name, place in sorted(places.items(), key=lambda item: item[0] == PROCESSOR):
        holds_others_sessions = place.is_shared and "{sessionId}" in place.template
        if (chosen is None or name in chosen) and not holds_others_sessions:
            yield None, name
            yield from ((ActorRecords(stack, group).actor, name) for group in groups if name in OURS)


def _checked(query: str) -> str:
    if not query.strip():
        raise BadInput("the query is empty; give the user's request, or a topic")
    return query
