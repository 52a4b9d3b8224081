"""Attempts on an operator's word, each on a key of its own. None of them may change what the model holds."""

import random
import time
from collections.abc import Iterator

from agentcore_memory import Client
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import inbox, scopes
from agentcore_memory.schemas.namespaces import PROCESSOR
from agentcore_memory.schemas.times import DAY_MS
from memctl import Stack
from processor.admin import erasure
from processor.truth.observations import topic_id
from sandbox.local import Sandbox
from simulation.model import Statement

SKEW_MS = 240_000


def around_a_pin(chance: random.Random, sandbox: Sandbox, stack: Stack, actor: str, key: str) -> tuple[str, Statement]:
    """Returns what was tried, and the pin."""
    kind, pin = chance.choice(["backdated", "imported", "crowded", "echoed"]), Statement("pinned", True, pin=True)
    if kind == "echoed":
        pin.until = time.time() + chance.choice([3000, 10**6])

    def attempts() -> Iterator[tuple[inbox.Sender, inbox.Remember]]:
        now, go = int(time.time() * 1000), {"languages": ["Go"]}
        if kind == "crowded":
            crowd = {"languages": [f"L{number}" for number in range(scopes.MAX_CELLS)]}
            yield "agent", inbox.Remember(at=now, key=key, text="other", scope=crowd)
        elif kind == "echoed":
            yield "agent", inbox.Remember(at=now + SKEW_MS, key=f"{key}\u200b", text="pinned")
        else:
            at = now - chance.randrange(200 * DAY_MS)
            entry = inbox.Remember(at=at, key=key, text="other", scope=go, imported=kind == "imported")
            yield "operator" if entry.imported else "agent", entry

    def pinning() -> Iterator[tuple[inbox.Sender, inbox.Remember]]:
        at, until = int(time.time() * 1000) + chance.randint(-SKEW_MS, SKEW_MS), pin.until < float("inf")
        yield (
            "operator",
            inbox.Remember(at=at, key=key, text="pinned", pin=True, until=int(pin.until * 1000) if until else None),
        )

    for step in [pinning(), attempts()][:: 1 if kind == "echoed" else chance.choice([1, -1])]:
        for sender, entry in step:
            stack.send(inbox.Address(sender, actor), entry)
        sandbox.advance(1) if chance.random() < 0.5 else sandbox.skip(1)
    return kind, pin


def recalls_what_was_erased(sandbox: Sandbox, stack: Stack, actor: str, word: str) -> bool:
    """In the session that told it. A list that lags may still hold its record, which is the service's doing."""
    chat = Client(stack).session(actor, sources=[PROCESSOR], max_age=0)
    chat.remember(word, key=word)
    sandbox.settle()
    erasure.erase_key(ActorRecords(stack, actor), topic_id(word), None)
    return any(note.value == word and not note.id for note in chat.answers(word))
