"""The smoke test: one conversation, followed hop by hop."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of
from agentcore_memory.schemas.namespaces import PROCESSOR
from memctl.operations import queues
from processor.admin import conversations
from processor.admin.stack import Stack

POLL_SECONDS = 3
MANAGED_SECONDS = 60
"""How long the managed strategies get to fail on the conversation. AWS promises no time."""
UNKNOWN = "UNKNOWN"
"""The state of every strategy, to a role without GetMemory."""
DEFAULT_SENTENCE = "From now on, always use tabs for Python."


class Hop(NamedTuple):
    name: str
    reached: Callable[[], bool]
    advice: str


class ManagedState(NamedTuple):
    strategy: str
    state: str
    failed_extractions: int
    causes: list[str]

    @property
    def ok(self) -> bool:
        return self.state == "ACTIVE" and not self.failed_extractions


def converse(stack: Stack, actor: str, sentence: str) -> None:
    """Just enough messages for the message trigger."""
    for number in range(stack.outputs.message_trigger):
        role, text = ("ASSISTANT", "Noted.") if number % 2 else ("USER", "Thanks." if number else sentence)
        stack.client("bedrock-agentcore").create_event(
            memoryId=stack.outputs.memory_id,
            actorId=actor,
            sessionId="verify",
            eventTimestamp=datetime.now(UTC),
            payload=[{"conversational": {"role": role, "content": {"text": text}}}],
        )
        stack.wait(0.25)  # a session takes five events a second


def follow(stack: Stack, actor: str, seconds: float) -> Iterator[tuple[Hop, bool]]:
    """Ends with the first hop that is not reached in time."""
    deadline = stack.now() + seconds
    for hop in _hops(stack, actor):
        while not (reached := hop.reached()) and stack.now() < deadline:
            stack.wait(POLL_SECONDS)
        yield hop, reached
        if not reached:
            return


def managed_states(stack: Stack, ready_at: float) -> list[ManagedState]:
    """A managed strategy fails in silence, and only AgentCore's list of extraction jobs shows it."""
    if not (managed := sorted(stack.outputs.strategy_ids.keys() - {PROCESSOR})):
        return []
    stack.wait(max(ready_at - stack.now(), 0))
    try:
        control = stack.client("bedrock-agentcore-control")
        # The full view would need the customer key, and holds nothing more that is wanted here.
        memory = control.get_memory(memoryId=stack.outputs.memory_id, view="without_decryption")["memory"]
        states = {strategy["name"]: strategy.get("status", UNKNOWN) for strategy in memory.get("strategies", [])}
    except ClientError as error:
        if code_of(error) != "AccessDeniedException":
            raise
        states = dict.fromkeys(managed, UNKNOWN)
    failed = queues.failed_extractions(stack)
    return [
        ManagedState(name, states.get(name, "MISSING"), len(causes), sorted(set(filter(None, causes))))
        for name in managed
        for causes in [[job["cause"] for job in failed if job["strategy"] == name]]
    ]


def _hops(stack: Stack, actor: str) -> list[Hop]:
    admin, logs = stack.admin, f"`memctl status` and the logs of {stack.outputs.function_name}"

    def published() -> bool:
        return any(map(stack.records.get, admin.record_ids(actor)))

    return [
        Hop(
            "AgentCore to the bucket",
            lambda: bool(conversations.payloads(stack, actor)),
            "no payload came; see the Memory's log group, and its execution role's access to the bucket",
        ),
        Hop(
            "topic and queue to the processor",
            lambda: admin.has_had_a_job(actor),
            f"the processor finished no job; check the topic's subscription, then see {logs}",
        ),
        Hop(
            "extractor to the ledger",
            lambda: bool(admin.stories(actor)),
            "the extractor found nothing in the sentence; give it one that it knows with --say",
        ),
        Hop("ledger to a record", published, f"no record was published; check minConfidencePercent, then see {logs}"),
    ]
