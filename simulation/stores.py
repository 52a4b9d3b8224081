"""Everything that a sandbox holds, read from the stores themselves and not through the product."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator

from moto.sqs.models import sqs_backends

from sandbox.deployment import ACCOUNT
from sandbox.local import Sandbox


def ledger(sandbox: Sandbox) -> str:
    """Each item's keys and attributes, with its body decompressed."""
    pages = sandbox.client("dynamodb").get_paginator("scan").paginate(TableName=sandbox.outputs["tableName"])
    items = (item for page in pages for item in page["Items"])
    return "\n".join(f"{item | {'body': None}} {_inflated(item.get('body', {}).get('B', b''))}" for item in items)


def learned(sandbox: Sandbox) -> str:
    """All but the raw conversation, which forgetting one key leaves to expire."""
    return "\n".join(
        [
            ledger(sandbox),
            str(sandbox.records()),
            str(sandbox.records(passages=True)),
            *sandbox.logs,
            *_queued(sandbox),
            *_objects(sandbox, "inbox/"),
            *_objects(sandbox, "receipts/"),
        ]
    )


def numbers_in_passages(sandbox: Sandbox) -> Counter[tuple[str, str]]:
    """How often each numbered message is there, by actor and number."""
    return Counter(
        (record["namespace"].split("/", 2)[2].removesuffix("/"), number)
        for record in sandbox.records(passages=True)
        for line in record["content"].get("lines", ())
        for number in re.findall(r"Thanks \((\d+)\)", line["text"])
    )


def raw(sandbox: Sandbox) -> str:
    """Events and payloads."""
    agentcore, memory = (
        sandbox.client("bedrock-agentcore"),
        {"memoryId": sandbox.outputs["memoryId"], "maxResults": 100},
    )
    events = (
        agentcore.list_events(**memory, **actor, sessionId=session["sessionId"])["events"]
        for actor in agentcore.list_actors(**memory)["actorSummaries"]
        for session in agentcore.list_sessions(**memory, **actor)["sessionSummaries"]
    )
    return "\n".join([*map(str, events), *_objects(sandbox, "")])


def files(sandbox: Sandbox) -> str:
    """The bytes of its data folder, after what `forget` does last."""
    if not sandbox.folder:
        return ""
    sandbox.scrub()
    return "".join(file.read_bytes().decode("latin-1") for file in sandbox.folder.path.glob("*.db*"))


def _inflated(body: bytes) -> str:
    return zlib.decompress(body).decode() if body else ""


def _queued(sandbox: Sandbox) -> Iterator[str]:
    queues = sqs_backends[ACCOUNT][sandbox.region].queues.values()
    return (str(message.body) for queue in queues for message in queue._messages)


def _objects(sandbox: Sandbox, prefix: str) -> Iterator[str]:
    s3, bucket = sandbox.client("s3"), sandbox.outputs["bucketName"]
    for entry in s3.list_objects_v2(Bucket=bucket, Prefix=prefix).get("Contents", []):
        yield s3.get_object(Bucket=bucket, Key=entry["Key"])["Body"].read().decode()
