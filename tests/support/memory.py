"""Conversations in a sandbox, and what comes of them."""

import json
import time
import uuid
import zlib

from agentcore_memory.schemas import events, inbox
from memctl import Stack
from sandbox.functions import Killed
from simulation.operator import Operator


def tell(sandbox, *texts, actor="ann"):
    """A whole session, processed."""
    session = f"s-{uuid.uuid4().hex[:8]}"
    for text in texts:
        sandbox.say(actor, session, text)
    sandbox.settle()


def summary(content):
    if "source" in content:
        return f"{content['source']} {content['relationship']} {content['target']}"
    scope = "+".join(value for values in content["applies_when"].values() for value in values)
    return content["value"] + (f" for {scope}" if scope else "")


def remembered(sandbox, actor="ann"):
    namespaces = (f"/custom/{actor}/", f"/graph/{actor}/relationships/")
    return sorted(summary(r["content"]) for r in sandbox.records() if r["namespace"] in namespaces)


def watch(sandbox, service=None):
    """The calls that the functions make from now on."""
    calls = []
    sandbox.watchers.append(
        lambda call: calls.append(call) if call.reply is None and service in (None, call.service) else None
    )
    return calls


def kill_at(sandbox, when):
    """Once. The list that it returns then holds the call."""
    killed = []

    def watcher(call):
        if not killed and when(call):
            killed.append(call)
            raise Killed

    sandbox.watchers.append(watcher)
    return killed


def after_a_create(call):
    return call.operation == "BatchCreateMemoryRecords" and call.reply is not None


def causes(sandbox):
    return [entry["cause"] for entry in map(json.loads, sandbox.logs) if "cause" in entry]


def metric(sandbox, name):
    return sum(json.loads(line).get(name, 0) for line in sandbox.logs if '"_aws"' in line)


def dead_letters(sandbox):
    bodies, url = [], sandbox.outputs["deadLetterQueueUrl"]
    while batch := sandbox.client("sqs").receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
        bodies += [one["Body"] for one in batch]
    return bodies


def ledger_items(sandbox):
    pages = sandbox.client("dynamodb").get_paginator("scan").paginate(TableName=sandbox.outputs["tableName"])
    return [item for page in pages for item in page["Items"]]


def ledger_bodies(sandbox):
    return [zlib.decompress(item["body"]["B"]) for item in ledger_items(sandbox) if "body" in item]


def put_record(sandbox, namespace, *contents):
    """As a managed strategy, or someone else, would. Returns the ids."""
    texts = [content if isinstance(content, str) else json.dumps(content) for content in contents]
    bodies = [
        {"requestIdentifier": str(n), "namespaces": [namespace], "content": {"text": text}, "timestamp": time.time()}
        for n, text in enumerate(texts)
    ]
    store = Stack(sandbox.outputs).backend.store
    return [i for n in range(0, len(bodies), 100) for i in store.create(bodies[n : n + 100], uuid.uuid4().hex).values()]


def post(sandbox, kind=inbox.Remember, actor="ann", sender="agent", process=True, **fields):
    """An entry in the inbox, a second after whatever came before. Returns its key."""
    sandbox.skip(1)
    timed = {"at": int(time.time() * 1000)} if kind in (inbox.Remember, inbox.Retract) else {}
    key = Operator(sandbox).send(inbox.Address(sender, actor), kind(**timed | fields))
    if process:
        sandbox.advance(1)
    return key


def entries(sandbox):
    listing = sandbox.client("s3").list_objects_v2(Bucket=sandbox.outputs["bucketName"], Prefix=inbox.ROOT)
    return [entry["Key"] for entry in listing.get("Contents", [])]


def said(chat):
    """A client's session, as its events hold it."""
    place = {"memoryId": chat.stack.outputs.memory_id, "actorId": chat.actor, "sessionId": chat.id}
    listed = chat.stack.client("bedrock-agentcore").list_events(**place)
    return [(message.role, message.text) for message in events.messages(listed["events"])]
