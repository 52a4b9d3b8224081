"""An agent's way in."""

import os
import threading
import uuid
import warnings
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from agentcore_memory.errors import BadInput
from agentcore_memory.outbox import Outbox
from agentcore_memory.reading.applicability import Context, Dimensions
from agentcore_memory.reading.block import DEFAULT_TOKENS
from agentcore_memory.reading.view import View
from agentcore_memory.schemas.namespaces import SESSION_ID
from agentcore_memory.session import RECALL_SECONDS, Session, source_names
from agentcore_memory.stack import Stack

StackLike: TypeAlias = Stack | Mapping[str, Any] | str | os.PathLike[str]
MAX_AGE_SECONDS = 600


class Client:
    """Make one and keep it: it holds the connections, and the views of the last `max_sessions` sessions.

    `stack` is a file of a stack's outputs, the outputs, or a `Stack`. Without it, MEMCTL_OUTPUTS names the file.
    """

    def __init__(self, stack: StackLike | None = None, *, max_sessions: int = 256) -> None:
        if stack is None and not (stack := os.environ.get("MEMCTL_OUTPUTS")):
            raise BadInput("name a file of the stack's outputs, as Client('outputs.json') or in MEMCTL_OUTPUTS")
        if not isinstance(stack, Stack):
            stack = Stack(stack) if isinstance(stack, Mapping) else Stack.from_file(stack)
        self.stack = stack
        self._dimensions, self._outbox = Dimensions(stack.outputs), Outbox()
        self._views: OrderedDict[tuple[str, str], View] = OrderedDict()
        self._max_sessions, self._last_stamp, self._lock = max_sessions, 0, threading.Lock()

    def session(
        self,
        actor: str,
        session: str | None = None,
        *,
        groups: Sequence[str] = (),
        context: Context | None = None,
        sources: Sequence[str] | None = None,
        max_age: float = MAX_AGE_SECONDS,
        searches: int = 1,
    ) -> Session:
        """Makes no call, so a server can ask for it again at each request. Without an id, it is a new session.

        `groups` are read beneath the person, the first above the second. `context` is where the agent works, such as
        `{"languages": "Go"}`. `sources` are the strategies to read, by default all. What was read is used for
        `max_age` seconds, and a turn makes at most `searches` more calls, to rank it.
        """
        id_ = f"s-{uuid.uuid4().hex[:16]}" if session is None else session
        if not SESSION_ID.fullmatch(id_):
            raise BadInput(f"{id_!r} is not a session id; those have up to 100 letters, digits, _ and -")
        groups = [group for group in _listed(groups) if group != actor]
        names = list(source_names(self.stack, actor, groups, None if sources is None else _listed(sources)))
        with self._lock:
            view = self._views.setdefault((actor, id_), View(self.stack, actor, id_))
            self._views.move_to_end((actor, id_))
            while len(self._views) > self._max_sessions:
                self._views.popitem(last=False)
        return Session(
            stack=self.stack,
            actor=actor,
            id=id_,
            groups=groups,
            context=self._dimensions.checked(context),
            sources=names,
            max_age=max_age,
            searches=searches,
            dimensions=self._dimensions,
            _view=view,
            _stamp=self._stamp,
            _outbox=self._outbox,
        )

    def _stamp(self, now: float) -> int:
        """The latest statement wins, so no two may tie."""
        with self._lock:
            self._last_stamp = max(round(now * 1000), self._last_stamp + 1)
            return self._last_stamp


def recall(
    actor: str,
    query: str,
    context: Context | None = None,
    *,
    stack: StackLike,
    max_tokens: int = DEFAULT_TOKENS,
    groups: Sequence[str] = (),
    session: str | None = None,
    sources: Sequence[str] | None = None,
    partial: bool = False,
    timeout: float = RECALL_SECONDS,
) -> str:
    """`Session.recall`, read afresh each time. A dimension that the profile does not know is only a warning here."""
    chat = Client(stack).session(actor, session, groups=groups, sources=sources, searches=1 + len(groups))
    for problem in chat.dimensions.problems(context or {}):
        warnings.warn(problem, stacklevel=2)
    return replace(chat, context=context or {}).recall(query, max_tokens=max_tokens, partial=partial, timeout=timeout)


def short_max_age(stack: Stack) -> float:
    """For a server, beside which another agent or process may have learned something. A sandbox's reads are free."""
    return 0 if stack.outputs.endpoint else 15


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))
