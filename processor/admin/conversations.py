"""What a conversation leaves besides records: events in the Memory, and payloads in the bucket."""

import contextlib
import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, get_args

import msgspec
from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.namespaces import PROCESSOR
from agentcore_memory.schemas.text import without_half_characters
from agentcore_memory.schemas.times import DAY_MS, milliseconds
from processor.admin.stack import Stack

_LAST_EVENTS = 500


class Event(NamedTuple):
    session: str
    id: str
    at: float


class _Owner(msgspec.Struct, rename="camel"):
    actor_id: str | None = None
    starting_timestamp: float | None = None


def events(owned: ActorRecords[Stack]) -> Iterator[Event]:
    for session in owned.sessions():
        for event in listed(owned.stack, owned.actor, session, payloads=False):
            yield Event(session, event["eventId"], event["eventTimestamp"].timestamp())


def listed(stack: Stack, actor: str, session: str, *, payloads: bool) -> Iterator[dict[str, Any]]:
    paginator = stack.client("bedrock-agentcore").get_paginator("list_events")
    where = {"memoryId": stack.outputs.memory_id, "actorId": actor, "sessionId": session}
    for page in paginator.paginate(**where, includePayloads=payloads, PaginationConfig={"PageSize": 100}):
        yield from page["events"]


def live_sessions(owned: ActorRecords[Stack], found: Iterable[Event]) -> dict[str, list[dict[str, Any]]]:
    """The last events of each session that spoke within a day: more than any window and its history."""
    since = owned.stack.now() - DAY_MS / 1000
    return {
        session: heapq.nlargest(
            _LAST_EVENTS, listed(owned.stack, owned.actor, session, payloads=True), key=lambda e: e["eventTimestamp"]
        )
        for session in sorted({event.session for event in found if event.at > since})
    }


def actors(stack: Stack) -> Iterator[str]:
    """Those of whom the Memory has had events."""
    paginator = stack.client("bedrock-agentcore").get_paginator("list_actors")
    for page in paginator.paginate(memoryId=stack.outputs.memory_id, PaginationConfig={"PageSize": 100}):
        yield from (summary["actorId"] for summary in page["actorSummaries"])


def sessions(stack: Stack, actor: str) -> Iterator[dict[str, Any]]:
    """Those that still have events."""
    agentcore = stack.client("bedrock-agentcore")
    whose = {"memoryId": stack.outputs.memory_id, "actorId": actor, "filter": {"eventFilter": "HAS_EVENTS"}}
    with contextlib.suppress(agentcore.exceptions.ResourceNotFoundException):  # an actor who never spoke
        for page in agentcore.get_paginator("list_sessions").paginate(**whose, PaginationConfig={"PageSize": 100}):
            yield from page["sessionSummaries"]


def strands_state(owned: ActorRecords[Stack]) -> list[str]:
    """Older versions of Strands keep state under actor ids of their own, in sessions named like the actor's.

    Two people's sessions can have one name, so nothing proves whose that state is.
    """
    sessions = set(owned.sessions())
    return [
        f"{actor}, session {session}"
        for actor in (actors(owned.stack) if sessions else ())
        if actor != owned.actor and (actor.startswith("agent_") or actor.removeprefix("session_") in sessions - {actor})
        for session in sorted(sessions.intersection(owned.sessions(actor)))
        if any(listed(owned.stack, actor, session, payloads=False))
    ]


def entries(stack: Stack, actor: str) -> list[str]:
    """The keys of the actor's entries in the inbox."""
    paginator = stack.client("s3").get_paginator("list_objects_v2")
    return [
        entry["Key"]
        for sender in get_args(inbox.Sender)
        for page in paginator.paginate(Bucket=stack.outputs.bucket_name, Prefix=inbox.prefix(sender, actor))
        for entry in page.get("Contents", [])
    ]


def delete_event(stack: Stack, actor: str, event: Event) -> None:
    try:
        stack.client("bedrock-agentcore").delete_event(
            memoryId=stack.outputs.memory_id, actorId=actor, sessionId=event.session, eventId=event.id
        )
    except ClientError as error:
        if code_of(error) != "ResourceNotFoundException":
            raise


def payloads(stack: Stack, actor: str, begun_by: float = math.inf) -> list[str]:
    """Their keys. AWS does not promise the keys' layout, so a bucket laid out otherwise is read whole."""
    s3, bucket = stack.client("s3"), stack.outputs.bucket_name
    root = f"{stack.outputs.memory_id}/{stack.outputs.strategy_ids[PROCESSOR]}/"
    prefix = f"{root}{actor}/" if s3.list_objects_v2(Bucket=bucket, Prefix=root, MaxKeys=1)["KeyCount"] else ""
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    keys = (
        entry["Key"] for page in pages for entry in page.get("Contents", []) if not entry["Key"].startswith(inbox.ROOT)
    )
    return [
        key
        for key in keys
        if (owner := _owner(stack, key)).actor_id == actor and milliseconds(owner.starting_timestamp or 0) <= begun_by
    ]


def _owner(stack: Stack, key: str) -> _Owner:
    """From the payload itself, since `bob/x`'s keys also start with `bob/`."""
    s3 = stack.client("s3")
    try:
        data = s3.get_object(Bucket=stack.outputs.bucket_name, Key=key)["Body"].read()
        return msgspec.json.decode(without_half_characters(data), type=_Owner, strict=False)
    except (s3.exceptions.NoSuchKey, ValueError, RecursionError):
        return _Owner()
