"""What a coding agent's hook has stored of a session. Its file has other times, so an import would double it."""

import functools
from collections.abc import Callable

from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import events
from agentcore_memory.schemas.text import digest, tidy
from memctl.operations.readers import Message, claude_code, codex
from processor.admin.conversations import listed
from processor.admin.stack import Stack

_SLACK_MS = 60_000


class Heard:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._sessions = functools.cache(lambda actor: set(ActorRecords(stack, actor).sessions()))

    def __call__(self, actor: str, session: str) -> Callable[[Message], bool]:
        """By its words while the events last, and after that by the time that its passages cover."""
        has_events = session in self._sessions(actor)
        said = list(events.messages(listed(self._stack, actor, session, payloads=True))) if has_events else []
        marks = {_mark(message.role, message.text) for message in said}
        older = [at for at in self._stack.admin.heard_live(actor, session) if not said or at < said[0].at]
        start, end = (min(older) - _SLACK_MS, max(older) + _SLACK_MS) if older else (0, 0)
        return lambda message: _mark(message.role, message.text) in marks or start < (message.time or 0) * 1000 < end


def _mark(role: str, text: str) -> str:
    return digest(role, tidy(codex.typed(claude_code.typed(text))))
