"""`memctl verify`."""

import uuid
from typing import Annotated

import typer

from agentcore_memory.errors import Failure
from agentcore_memory.reading.actor_records import ActorRecords
from memctl.commands.options import Data, Json, OutputsFile, StackName, connect
from memctl.operations import verification
from memctl.output import console
from memctl.output.console import say, tell
from processor.admin import erasure


def verify(
    sentence: Annotated[
        str, typer.Option("--say", help="What the extractor should learn from.")
    ] = verification.DEFAULT_SENTENCE,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds to wait for the record.")] = 300,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Send a conversation as a throwaway actor, wait for its record, check the managed strategies, and clean up.

    Example: memctl verify --stack dev
    """
    owned = ActorRecords(connect(stack, outputs, data), f"memctl-verify-{uuid.uuid4().hex[:12]}")
    owned.stack.admin.knows(owned.actor)  # a wrong stack fails here, with nothing to clean up
    rows: list[dict[str, object]] = []
    problems = []
    try:
        tell(f"Talking as {owned.actor}")
        verification.converse(owned.stack, owned.actor, sentence)
        ready_at = owned.stack.now() + min(verification.MANAGED_SECONDS, timeout)
        for hop, reached in verification.follow(owned.stack, owned.actor, timeout):
            rows.append({"hop": hop.name, "ok": reached, "advice": None if reached else hop.advice})
            problems += [] if reached else [f"{hop.name} failed: {hop.advice}"]
            if not as_json:
                _show(reached, hop.name)
        states = verification.managed_states(owned.stack, ready_at)
        if unknown := [one.strategy for one in states if one.state == verification.UNKNOWN]:
            problems.append(
                f"the state of {', '.join(unknown)} could not be read: GetMemory was denied, so attach the stack's "
                "operatorPolicyArn"
            )
        if broken := [one.strategy for one in states if not one.ok and one.strategy not in unknown]:
            problems.append(
                f"{', '.join(broken)} failed: check the account's access to the model and its quota "
                "(see docs/deployment.md), then run `memctl redrive`"
            )
        if as_json:  # every line is a hop, so the strategies go on the last
            console.print_json([*rows[:-1], rows[-1] | {"strategies": [s._asdict() | {"ok": s.ok} for s in states]}])
        else:
            for one in states:
                causes = f" ({'; '.join(one.causes)})" if one.causes else ""
                _show(one.ok, f"{one.strategy} is {one.state}; failed extractions: {one.failed_extractions}{causes}")
    finally:
        erasure.erase_actor(owned, erasure.LAG_SECONDS, tell)
    if problems:
        raise Failure("; ".join(problems))


def _show(ok: bool, what: str) -> None:
    say(f"{'ok' if ok else 'FAILED'}: {what}", "green" if ok else "red")
