"""What a job asks of AWS, counted call by call in the sandbox."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from werkzeug import Request, Response

from sandbox.deployment import Deployment
from sandbox.functions import Call
from sandbox.jobs import announce, message, send
from sandbox.local import Sandbox

SEEDS_A_JOB = 500
_WRITES = ("PutItem", "UpdateItem", "DeleteItem")


class Usage(NamedTuple):
    agentcore_calls: float
    lists: float
    ledger_bytes_read: float
    read_units: float
    write_units: float
    other_calls: float


class Prompt(NamedTuple):
    calls_a_job: float
    calls_for_nothing_new: int
    instruction_characters: int
    known_characters: int
    """At the bound on what is known."""


def by_size(deployment: Deployment, sizes: Sequence[int], prepare: Callable[[Sandbox], None]) -> dict[int, Usage]:
    """One job that changes a preference and adds an edge, for an actor with each number of records."""
    usage = {}
    with Sandbox(deployment) as sandbox:
        prepare(sandbox)
        _settle(sandbox, "From now on use 99 spaces for Go.")
        for number, size in enumerate(sizes, 1):
            while (held := len(sandbox.records())) < size:
                _settle(sandbox, " ".join(f"Never use lib{n}x." for n in range(held, min(held + SEEDS_A_JOB, size))))
            usage[size] = _usage(sandbox, ["ann"], number)
    return usage


def batched(deployment: Deployment, prepare: Callable[[Sandbox], None]) -> Usage:
    """The same job, for as many actors as fill one SQS batch."""
    actors = [f"actor-{n}" for n in range(deployment.one("lambda/EventSourceMapping").state["batchSize"])]
    with Sandbox(deployment) as sandbox:
        prepare(sandbox)
        _usage(sandbox, actors, 1)
        return _usage(sandbox, actors, 2)


def prompts(deployment: Deployment) -> Prompt:
    """With the bedrock extractor and a scripted model, whose first answer fills what is known."""
    requests: list[dict[str, Any]] = []
    many = [
        {
            "kind": "preference",
            "quote": "Go",
            "turn": 0,
            "key": f"practice.rule.{n}",
            "value": "a rule of seven words " * 2,
        }
        for n in range(200)
    ]

    def converse(request: Request) -> Response:
        use = {"toolUseId": "t", "name": "remember", "input": {"findings": [] if requests else many}}
        requests.append(json.loads(request.get_data()))
        reply = {"output": {"message": {"role": "assistant", "content": [{"toolUse": use}]}}, "stopReason": "tool_use"}
        return Response(json.dumps(reply), mimetype="application/json")

    with Sandbox(deployment) as sandbox:
        sandbox.gateway.services["bedrock"] = converse
        jobs = [_settle(sandbox, f"Use {n} spaces for Go.") for n in range(5)]
        calls = len(requests)
        announce(sandbox, jobs[0])
        _settle(sandbox, message("Done.", "ASSISTANT"), "Thanks!", "```\npasted\n```")
    last = requests[calls - 1]
    known = json.loads(last["messages"][0]["content"][0]["text"])["known"]
    instructions = len(last["system"][0]["text"]) + len(json.dumps(last["toolConfig"]))
    return Prompt(calls / len(jobs), len(requests) - calls, instructions, len(json.dumps(known)))


def _settle(sandbox: Sandbox, *items: object) -> str:
    sandbox.skip(60)
    notification = send(sandbox, *items)
    sandbox.settle()
    return notification


def _usage(sandbox: Sandbox, actors: Sequence[str], number: int) -> Usage:
    sandbox.skip(60)
    said = f"From now on use {number + 1} spaces for Go. service-a depends on service-{number}."
    before, calls = len(sandbox.records()), list[Call]()
    sandbox.watchers[:] = [lambda call: calls.append(call) if call.reply else None]
    for actor in actors:
        send(sandbox, said, actor=actor, session=f"s-{number}")
    sandbox.settle()
    sandbox.watchers.clear()
    if sandbox.dead_letters() or len(sandbox.records()) < before + len(actors):
        raise RuntimeError("the jobs were not processed, so their counts would mean nothing")
    read = [size for call in calls for size in _read(call)]
    totals = Usage(
        agentcore_calls=sum(call.service == "bedrock-agentcore" for call in calls),
        lists=sum(call.operation == "ListMemoryRecords" for call in calls),
        ledger_bytes_read=sum(read),
        read_units=sum(max(math.ceil(size / 4096), 1) for size in read),
        write_units=sum(_write_units(call) for call in calls if call.operation in _WRITES),
        other_calls=sum(call.service != "bedrock-agentcore" for call in calls),
    )
    return Usage(*(total / len(actors) for total in totals))


def _read(call: Call) -> Iterator[int]:
    """The size of each item that was asked for; 0 for one that is not there. A query is billed for its sum."""
    reply = call.reply or {}
    asked = sum(len(table["Keys"]) for table in call.params.get("RequestItems", {}).values())
    found = [item for items in reply.get("Responses", {}).values() for item in items]
    yield from [sum(map(_size, reply["Items"]))] if "Items" in reply else []
    yield from map(_size, found)
    yield from [0] * (asked - len(found))


def _write_units(call: Call) -> int:
    """A topic's write also moves its entry in the index, which is a delete and a put."""
    item = call.params.get("Item") or (call.reply or {}).get("Attributes", {})
    return max(math.ceil(_size(item) / 1024), 1) + 2 * ("touched" in item)


def _size(item: dict[str, dict[str, Any]]) -> int:
    values = (value for typed in item.values() for value in typed.values())
    return sum(map(len, item)) + sum(len(value if isinstance(value, bytes) else str(value)) for value in values)
