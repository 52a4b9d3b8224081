"""All that is held on people, as rows between a header and a closing one. docs/formats.md describes them."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas.times import moment
from processor.admin import conversations
from processor.admin.stack import Stack

EXPORT_FORMAT = 2
Row = dict[str, Any]


class Place(NamedTuple):
    """In one actor's export: a part, the rows of it that are read, and all lines so far."""

    part: int = 0
    row: int = 0
    lines: int = 0


def export(stack: Stack, actors: Iterable[str], *, events: bool) -> Iterator[Row]:
    yield _header(stack)
    lines = 1
    for actor in actors:
        for kind, fields in itertools.chain(*_parts(ActorRecords(stack, actor), events=events)):
            lines += 1
            yield {"kind": kind, "actor": actor} | fields
    yield _end(lines)


def export_from(stack: Stack, actor: str, start: Place) -> Iterator[tuple[Place, Row]]:
    """The same rows with events, each with the place at which it is read. Parts before `start` cost no call."""
    lines = itertools.count(start.lines)
    if not start.lines:
        yield Place(lines=next(lines)), _header(stack)
    parts = _parts(ActorRecords(stack, actor), events=True)
    for number, part in itertools.islice(enumerate(parts), start.part, None):
        for row, (kind, fields) in itertools.islice(enumerate(part), start.row * (number == start.part), None):
            yield Place(number, row, next(lines)), {"kind": kind, "actor": actor} | fields
    yield Place(len(parts), 0, last := next(lines)), _end(last)


def _header(stack: Stack) -> Row:
    made = moment(int(stack.now() * 1000))
    return {"kind": "export", "format": EXPORT_FORMAT, "memory": stack.outputs.memory_id, "made": made}


def _end(lines: int) -> Row:
    return {"kind": "end", "complete": True, "lines": lines + 1}


def _parts(owned: ActorRecords[Stack], *, events: bool) -> list[Iterator[tuple[str, Row]]]:
    def records(strategy: str) -> Iterator[tuple[str, Row]]:
        for held in sorted(owned.listed(strategy), key=lambda held: held.record.text):
            yield "record", held.export()

    def said(session: str) -> Iterator[tuple[str, Row]]:
        for event in conversations.listed(owned.stack, owned.actor, session, payloads=True):
            about = {"session": session, "id": event["eventId"], "time": event["eventTimestamp"].isoformat()}
            yield "event", about | {"payload": event["payload"], "metadata": event.get("metadata", {})}

    return [
        (("key", story) for story in owned.stack.admin.export(owned.actor)),
        (("passage", passage) for passage in owned.stack.admin.export_passages(owned.actor)),
        *map(records, owned.strategies),
        *map(said, sorted(owned.sessions()) if events else ()),
    ]
