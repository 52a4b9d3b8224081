"""All that is held on people, as rows between a header and a closing one. docs/formats.md describes them."""

from collections.abc import Iterable, Iterator
from typing import Any

from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas.times import moment
from processor.admin import conversations
from processor.admin.stack import Stack

EXPORT_FORMAT = 2
Row = dict[str, Any]


def export(stack: Stack, actors: Iterable[str], *, events: bool) -> Iterator[Row]:
    header = {"kind": "export", "format": EXPORT_FORMAT, "memory": stack.outputs.memory_id}
    yield header | {"made": moment(int(stack.now() * 1000))}
    lines = 1
    for actor in actors:
        for kind, fields in _held(ActorRecords(stack, actor), events=events):
            lines += 1
            yield {"kind": kind, "actor": actor} | fields
    yield {"kind": "end", "complete": True, "lines": lines + 1}


def _held(owned: ActorRecords[Stack], *, events: bool) -> Iterator[tuple[str, Row]]:
    yield from (("key", story) for story in owned.stack.admin.export(owned.actor))
    yield from (("passage", passage) for passage in owned.stack.admin.export_passages(owned.actor))
    for strategy in owned.strategies:
        yield from (
            ("record", held.export()) for held in sorted(owned.listed(strategy), key=lambda held: held.record.text)
        )
    for session in owned.sessions() if events else ():
        for event in conversations.listed(owned.stack, owned.actor, session, payloads=True):
            about = {"session": session, "id": event["eventId"], "time": event["eventTimestamp"].isoformat()}
            yield "event", about | {"payload": event["payload"], "metadata": event.get("metadata", {})}
