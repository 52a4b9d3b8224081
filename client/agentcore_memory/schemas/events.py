"""Between AgentCore's events and the inbox's messages."""

import contextlib
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any

import msgspec

from agentcore_memory.schemas import inbox, scopes

MAX_TURN_CHARACTERS = 500_000
"""Of a message that the client stores, in parts."""
PART_BYTES = 100_000
"""AgentCore's API gives a message's limit as that many characters, and its quotas as 100 KB."""
_AS_A_CHANNEL = {"event_type": "channel_data", "channel": inbox.STAMPS, "version": "0", "thread_id": "", "value": None}
"""AWS's LangGraph checkpointer warns of every blob in its session but its own, and passes over an unused channel."""
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_CHARACTERS_A_TOKEN = 4
_MOST_CHARACTERS = 1_000_000
"""Of a window, and of its history. With every character escaped, the two still fit an entry."""


class Cut(msgspec.Struct, frozen=True):
    """The config keys that cut a session into windows, with their defaults."""

    message_trigger: Annotated[int, msgspec.Meta(ge=1, le=50)] = 10
    token_trigger: Annotated[int, msgspec.Meta(ge=100)] = 8000
    history_window: Annotated[int, msgspec.Meta(ge=0, le=50)] = 10


_STOCK = Cut()


class _Stamps(msgspec.Struct, rename={"times": inbox.STAMPS}):
    times: list[inbox.Time]
    project: str = ""


def payload(said: Sequence[inbox.Message]) -> list[dict[str, Any]]:
    """Plain messages, which every strategy reads, after a blob that tells the processor their times and project."""
    parts = [(message, text) for message in said for text in _parts(message.text)]
    where = {"project": said[0].project} if said and said[0].project else {}
    stamps = msgspec.json.encode({inbox.STAMPS: [m.at for m, _ in parts]} | where | _AS_A_CHANNEL).decode()
    return [{"blob": stamps}, *({"conversational": {"role": m.role, "content": {"text": text}}} for m, text in parts)]


def is_continued(text: str) -> bool:
    """Whether it is a full part. The next message is then its rest, if that has the same role and stamp."""
    return len(text) * 4 >= PART_BYTES - 3 and PART_BYTES - 3 <= len(text.encode(errors="replace")) <= PART_BYTES


def _parts(text: str) -> Iterator[str]:
    rest = _HALF_CHARACTER.sub("\ufffd", text)
    while rest:
        yield (part := rest[:PART_BYTES].encode()[:PART_BYTES].decode(errors="ignore"))
        rest = rest[len(part) :]


def latest(pages: Iterable[Sequence[Mapping[str, Any]]], most: int, since: int, history: int) -> list[inbox.Message]:
    """At least the last `most` messages after `since`, and some before them.

    ListEvents promises no order, so the reading ends early only if the pages are seen to come newest first.
    """
    listed: list[Mapping[str, Any]] = []
    newest_first = True
    for page in pages:
        times = [event["eventTimestamp"] for event in (*listed[-1:], *page)]
        newest_first &= times == sorted(times, reverse=True)
        listed += (event for event in page if any("conversational" in item for item in event.get("payload", ())))
        if newest_first and len(set(times)) > 1:
            said = list(messages(listed))
            if len(said) >= min(most, sum(message.at > since for message in said)) + history:
                return said
    return list(messages(listed))


def messages(events: Iterable[Mapping[str, Any]]) -> Iterator[inbox.Message]:
    """Of one session's events as boto3 lists them, oldest first. A message without a stamp has its event's time."""
    for event in sorted(events, key=lambda event: (event["eventTimestamp"], event["eventId"])):
        at = max(round(event["eventTimestamp"].timestamp() * 1000), 1)
        stamps, project = iter(list[int]()), ""
        for item in event.get("payload", ()):
            if spoken := item.get("conversational"):
                stamp = next(stamps, at)
                if text := spoken["content"].get("text"):
                    yield inbox.Message(spoken["role"], _HALF_CHARACTER.sub("\ufffd", text), stamp, project)
            elif isinstance(blob := item.get("blob"), str) and inbox.STAMPS in blob[:100]:
                with contextlib.suppress(ValueError, RecursionError):
                    given = msgspec.json.decode(blob, type=_Stamps)
                    stamps, project = iter(given.times), given.project[: scopes.MAX_SCOPE_CHARACTERS]


def windows(
    session: str,
    said: Iterable[inbox.Message],
    cut: Cut = _STOCK,
    *,
    before: Iterable[inbox.Message] = (),
    relearn: str = "",
    replies: bool = False,
) -> Iterator[inbox.Conversation]:
    """Those in which the user speaks, or with `replies` the assistant. Each has its history, and fits an entry."""
    history = deque(before, maxlen=cut.history_window)
    for window in _cut(said, cut):
        if any(message.role == "USER" or (replies and message.role == "ASSISTANT") for message in window):
            room = _MOST_CHARACTERS
            fitting = [message for message in reversed(history) if (room := room - len(message.text)) >= 0][::-1]
            yield inbox.Conversation(session=session, messages=window, history=fitting, relearn=relearn)
        history.extend(window)


def _cut(said: Iterable[inbox.Message], cut: Cut) -> Iterator[list[inbox.Message]]:
    """Messages of one moment stay together, since `relearn` replaces a span of time."""
    window: list[inbox.Message] = []
    characters = 0
    for message in said:
        enough = len(window) >= cut.message_trigger or characters >= cut.token_trigger * _CHARACTERS_A_TOKEN
        full = len(window) == inbox.MAX_MESSAGES or characters >= _MOST_CHARACTERS
        if window and message.at != window[-1].at and is_continued(message.text):  # so that all of its parts have room
            enough |= characters + MAX_TURN_CHARACTERS > _MOST_CHARACTERS
        if full or (enough and message.at != window[-1].at):
            yield window
            window, characters = [], 0
        window.append(message)
        characters += len(message.text)
    yield window
