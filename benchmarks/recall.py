"""What a session's recall asks of AgentCore, counted call by call in the sandbox."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import boto3

from agentcore_memory import Client, Stack
from agentcore_memory.schemas.namespaces import EDGES, PASSAGES, PROCESSOR
from agentcore_memory.schemas.times import DAY_MS
from processor.ledger.topics import Topic
from processor.publishing.records import Policy
from processor.truth.observations import PASSAGE, Observation
from processor.truth.retention import Terms
from sandbox.deployment import Deployment, run_program
from sandbox.local import Sandbox

RELEASED_CALLS = 7
"""One search of each default namespace."""
TURNS, SECONDS_A_TURN, GROUP_RECORDS = 20, 30, 20
ORDER = "Never deploy on a Friday"
SMALL_TALK = "We looked at the logs together, and agreed to try again after lunch. " * 12
TERMS = Terms(threshold=0.7)
SETUPS: dict[str, dict[str, Any]] = {
    "one group": {"groups": ["team"]},
    "no group": {},
    "one group, the processor's sources": {"groups": ["team"], "sources": [PROCESSOR, EDGES, PASSAGES]},
    "no group, no passages": {"sources": [PROCESSOR, EDGES]},
}


class Calls(NamedTuple):
    """For each turn."""

    retrieve: float
    list: float
    create_event: float
    seconds: float
    """Of processor time in the client, without the sandbox's."""

    @property
    def reads(self) -> float:
        return self.retrieve + self.list


def calls_a_turn(deployment: Deployment, sizes: Sequence[int] = (100, 1000, 10_000)) -> dict[tuple[str, int], Calls]:
    """The costly case: half of the records are answers and half are passages, and every turn is on a new subject."""
    made = Counter[str]()
    session = boto3.Session()
    session.events.register("before-call.bedrock-agentcore", lambda model, **_: made.update([model.name]))
    found = {}
    with Sandbox(deployment) as sandbox:
        memory, served = Client(Stack(sandbox.outputs, session)), _time_served(sandbox)
        fill(sandbox, "team", GROUP_RECORDS, 0)
        for size in sizes:
            fill(sandbox, actor := f"actor-{size}", size // 2, size // 2)
            for name, options in SETUPS.items():
                chat, began = memory.session(actor, **options), time.process_time() - sum(served)
                made.clear()
                for turn in range(TURNS):
                    due = [f"{actor}.service{turn}.port = ", ORDER, f"service{turn} went down"]
                    block = chat.recall(f"Where is service{turn}?")
                    if missing := [text for text in due[: 2 + ("no passages" not in name)] if text not in block]:
                        raise AssertionError(f"with {name}, turn {turn} did not recall {missing}")
                    chat.add(f"Where is service{turn}?", "There.")
                    sandbox.skip(SECONDS_A_TURN)
                counts = [made.pop(call, 0) for call in ("RetrieveMemoryRecords", "ListMemoryRecords", "CreateEvent")]
                if made:
                    raise AssertionError(f"these calls are not in the table: {', '.join(made)}")
                seconds = time.process_time() - sum(served) - began
                found[name, size] = Calls(*(number / TURNS for number in (*counts, seconds)))
    return found


def fill(sandbox: Sandbox, actor: str, answers: int, passages: int) -> None:
    """With records as the processor writes them, but without its ledger, which would take minutes."""
    names, now = Stack(sandbox.outputs).outputs.namespaces, int(time.time() * 1000)
    policy = Policy(TERMS, names[PROCESSOR], names[EDGES])
    records = [
        record.body() | {"requestIdentifier": str(n)}
        for n, seen in enumerate(_said(actor, answers, passages, now))
        for record in policy.records(actor, Topic(observations=(seen,)), now)
    ]
    for start in range(0, len(records), 100):
        sandbox.client("bedrock-agentcore").batch_create_memory_records(
            memoryId=sandbox.outputs["memoryId"], records=records[start : start + 100]
        )


def _said(actor: str, answers: int, passages: int, now: int) -> Iterator[Observation]:
    """Over a year. The one standing order lies far from any first page."""

    def when(n: int, of: int) -> dict[str, Any]:
        at = now - n * 365 * DAY_MS // of
        return {"session": f"s{n // 20}", "quote": "", "at": at, "earliest": at, "window": (at, 0, at)}

    for n in range(answers):
        key, value = ("rule.friday", ORDER) if n == answers * 3 // 4 else (f"{actor}.service{n}.port", str(8000 + n))
        yield Observation(key=key, value=value, category="fact", **when(n, answers))
    for n in range(passages):
        text = f"service{n} went down last night. {SMALL_TALK}"
        yield Observation(key=PASSAGE, value=text, speaker="user", **when(n, passages))


def _time_served(sandbox: Sandbox) -> list[float]:
    """Grows by the processor time of each call that the sandbox answers."""
    spent, answer = list[float](), sandbox.gateway.services["bedrock-agentcore"]

    def timed(*args: Any) -> Any:
        began = time.thread_time()
        try:
            return answer(*args)
        finally:
            spent.append(time.thread_time() - began)

    sandbox.gateway.services["bedrock-agentcore"] = timed
    return spent


if __name__ == "__main__":
    for (setup, records), calls in calls_a_turn(run_program()).items():
        print(f"{records:>6} records, {setup}: {calls.reads:.2f} reads a turn (released: {RELEASED_CALLS}); {calls}")
