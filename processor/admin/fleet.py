"""Everyone whom a stack holds something of."""

import re
from typing import Any

from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas.namespaces import ACTOR_ID, EDGES, PROCESSOR
from agentcore_memory.schemas.people import tenant_prefix
from agentcore_memory.schemas.times import moment
from processor.admin import conversations
from processor.admin.stack import Stack


def everyone(stack: Stack, tenant: str = "") -> list[str]:
    """By the ledger, the events, and the processor's namespaces, where a record can outlast both."""
    found = {*stack.admin.actors(), *conversations.actors(stack)}
    for name in (PROCESSOR, EDGES):
        before, _, after = stack.outputs.namespaces[name].partition("{actorId}")
        shape = re.compile(f"{re.escape(before)}({ACTOR_ID.pattern}){re.escape(after)}")
        fitting = (shape.fullmatch(record.namespace) for record in stack.records.listed(before, and_below=True))
        found |= {namespace[1] for namespace in fitting if namespace}
    return sorted(actor for actor in found if actor.startswith(tenant_prefix(tenant)))


def summary(owned: ActorRecords[Stack]) -> dict[str, Any]:
    """Activity is the latest statement, or the start of the latest session."""
    stack, actor = owned.stack, owned.actor
    stories, erased_at = stack.admin.stories(actor).values(), stack.admin.erased_at(actor)
    answers = [content for story in stories for content in story.current]
    history = [entry for story in stories for entry in story.history]
    started = [moment(int(session["createdAt"].timestamp() * 1000)) for session in conversations.sessions(stack, actor)]
    return {
        "actor": actor,
        "answers": len(answers),
        "pinned": sum(bool(content.get("pinned")) for content in answers),
        "waiting": sum(entry.status in ("waiting", "conflict") for entry in history),
        "sessions": len(started),
        "last_activity": max([*started, *(entry.time for entry in history)], default=None),
        "erased": moment(erased_at) if erased_at else None,
    }
