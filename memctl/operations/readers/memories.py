"""Memories that were already drawn from their conversations: mem0's, and a string in a list."""

import re
from collections.abc import Iterator

from agentcore_memory.schemas.times import DAY_MS
from memctl.operations.readers.messages import Fields, LeftOut, Message, actor_of, texts, time_of, whole
from memctl.operations.readers.times import read_time

_TEXT = ("memory", "content", "text")


def recognises(fields: Fields) -> bool:
    """The second kind is a line of OpenMemory's memories.jsonl."""
    return (fields.names("memory") and not fields.has_text) or {"content", "state", "categories"} <= fields.keys()


def read(fields: Fields) -> Iterator[Message | LeftOut]:
    if not fields.names(*_TEXT):
        raise ValueError('it has no "memory"')
    name = fields.first(_TEXT)
    time = read_time(fields.get("updatedat"), "updated_at") or time_of(fields)
    until = _last_moment(fields.get("expirationdate"))
    if fields.get("state", "active") != "active" or (until and time and until <= time):
        yield LeftOut("memories that were deleted, archived, paused or expired")
    elif "assistant" in (fields.get("role"), fields.get("attributedto")):
        yield LeftOut("memories of what the assistant said")
    else:
        # mem0's actor_id is a speaker's name, and OpenMemory's user_id is a row's, with the person named around it.
        actor = "" if "state" in fields and name == "content" else fields.word("userid") or actor_of(fields)
        yield told("\n".join(texts(fields.get(name))))._replace(actor=actor, time=time, until=until)


def told(text: str) -> Message:
    return Message("", "", "USER", whole(text).strip(), None, told=True)


def _last_moment(given: object) -> float | None:
    """mem0 keeps a memory through the day that it names."""
    end = read_time(given, "expiration_date")
    return end + DAY_MS / 1000 - 0.001 if end and not re.search(r"\d:\d\d|\d{9}", str(given)) else end
