"""The usual processor: list the actor's records, index them, then update or create.

It shares our first four stages, so the two differ only in how they merge and publish. With no faults it is right.
"""

import functools
import json
import os
from collections import Counter
from typing import Any

import boto3

from agentcore_memory.schemas.namespaces import for_actor
from processor.consumer import batch_reply, read_batch
from processor.errors import noting
from processor.intake.inbox import is_test_event
from processor.intake.payload import load, read_notification
from processor.learning import Learner
from processor.publishing.records import Record
from processor.publishing.store import BATCH, RecordStore
from processor.settings import Learning, Settings
from processor.truth.observations import Observation
from sandbox.local import Sandbox

Index = dict[tuple[str, str], dict[str, Any]]
"""Contents, by key and language."""
_EDGE = ("source", "relationship", "target")
_RULES = Learner.of(Learning())


def install(sandbox: Sandbox) -> None:
    """In place of our handler."""
    client = functools.cache(boto3.client)

    def handle(event: dict[str, Any], _context: Any) -> dict[str, Any]:
        errors: dict[str, Exception] = {}
        for message in (one for one in read_batch(event) if not is_test_event(one.body)):
            with noting(errors, message.message_id):
                _process(message.body, client("s3"), client("bedrock-agentcore"))
        return batch_reply(list(errors))

    sandbox.pollers[-1].function.handler = handle


def _process(body: str, s3: Any, agentcore: Any) -> None:
    settings = Settings.read(os.environ)
    window = load(read_notification(body), s3, settings)
    store, namespace = RecordStore(agentcore, settings.memory_id), for_actor(settings.memory_namespace, window.actor)
    listed = {record.id: json.loads(record.text) for record in store.listed(namespace)}
    ids = {(content["key"], content["language"]): id_ for id_, content in listed.items()}
    index = {slot: listed[id_] for slot, id_ in ids.items()}
    for seen in _RULES.observe(_RULES.hear(window, Counter())):
        _apply(seen, index)
    changed = {
        slot: Record(namespace, json.dumps(content), {"category": {"stringValue": "any"}}, window.end // 1000, "")
        for slot, content in index.items()
        if slot not in ids or content != listed[ids[slot]]
    }
    failed = store.update({ids[slot]: record for slot, record in changed.items() if slot in ids}).failed
    failed |= store.delete([id_ for slot, id_ in ids.items() if slot not in index]).failed
    new = [{"requestIdentifier": "new"} | record.body() for slot, record in changed.items() if slot not in ids]
    for start in range(0, len(new), BATCH):
        reply = agentcore.batch_create_memory_records(memoryId=settings.memory_id, records=new[start : start + BATCH])
        failed |= dict.fromkeys(map(str, reply["failedRecords"]), RuntimeError("a record was not created"))
    for error in failed.values():
        raise error


def _apply(seen: Observation, index: Index) -> None:
    language = dict(seen.cell).get("languages", "")
    if seen.everywhere:
        for slot in [(seen.key, language)] if language else [slot for slot in index if slot[0] == seen.key]:
            index.pop(slot, None)
    if not seen.ends:
        content = {"key": seen.key, "language": language, "value": seen.value}
        scope = {"applies_when": {"languages": [language]} if language else {}}
        index[seen.key, language] = content | scope | dict(zip(_EDGE, seen.edge or (), strict=False))
