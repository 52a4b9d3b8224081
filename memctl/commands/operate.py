"""Commands on a whole stack."""

import uuid
from typing import Annotated

import typer

from memctl import console, erasure, queues, reconciling, verification
from memctl.commands.options import Json, OutputsFile, StackName, connect, require_known
from memctl.console import say, tell
from memctl.errors import Failure
from memctl.holdings import Holdings
from memctl.wording import count


def verify(
    sentence: Annotated[
        str, typer.Option("--say", help="What the extractor should learn from.")
    ] = verification.DEFAULT_SENTENCE,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds to wait for the record.")] = 300,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Send a conversation as a throwaway actor, wait for its record, and clean up.

    Example: memctl verify --stack dev
    """
    holdings = Holdings(connect(stack, outputs), f"memctl-verify-{uuid.uuid4().hex[:12]}")
    holdings.stack.backend.ledger.actors.exists(holdings.actor)  # a wrong stack fails here, with nothing to clean up
    failure = None
    try:
        tell(f"Talking as {holdings.actor}")
        verification.converse(holdings.stack, holdings.actor, sentence)
        for hop, reached in verification.follow(holdings.stack, holdings.actor, timeout):
            failure = None if reached else Failure(f"{hop.name} failed: {hop.advice}")
            if as_json:
                console.print_json([{"hop": hop.name, "ok": reached, "advice": None if reached else hop.advice}])
            else:
                say(f"{'ok' if reached else 'FAILED'}: {hop.name}", "green" if reached else "red")
    finally:
        erasure.erase_actor(holdings, erasure.Survey.of(holdings), erasure.LAG_SECONDS, tell)
    if failure:
        raise failure


def status(as_json: Json = False, stack: StackName = None, outputs: OutputsFile = None) -> None:
    """Show queue depth and age, dead letters with their causes, and failed managed extractions.

    Example: memctl status --stack prod
    """
    deployed = connect(stack, outputs)
    parts = {
        "queue": queues.depths(deployed),
        "dead_letter": queues.dead_letters(deployed),
        "failed_extraction": queues.failed_extractions(deployed),
    }
    if as_json:
        return console.print_json({"kind": kind} | row for kind, rows in parts.items() for row in rows)
    console.print_rows(parts.pop("queue"))
    for kind, rows in parts.items():
        console.out.print(f"\n{count(len(rows), kind.replace('_', ' '))}", style="bold")
        for row in rows:
            details = ", ".join(f"{name} {value}" for name, value in row.items() if value and name != "cause")
            say(f"{row['cause']} ({details})")
    if any(parts.values()):
        tell("Once the cause is fixed, `memctl redrive` retries them.")
    return None


def redrive(
    discard: Annotated[bool, typer.Option("--discard", help="Delete dead letters that cannot be run again.")] = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Retry dead letters and failed managed extractions, and name payloads that have expired.

    Example: memctl redrive --stack prod
    """
    outcomes = []
    for row in queues.redrive(connect(stack, outputs), discard=discard):
        outcomes.append(row["outcome"])
        if as_json:
            console.print_json([row])
        elif row["problem"]:
            say(f"{row['outcome']} {row['payload'] or row['id']}: {row['problem']}")
    tell(f"Retried {outcomes.count('retried'):,}.")
    if kept := outcomes.count("kept"):
        raise Failure(f"{count(kept, 'dead letter')} cannot be run again; --discard deletes them")


def reconcile(
    actor: Annotated[str | None, typer.Argument(help="Without one, every actor in the ledger.")] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Make the records and the graph agree with the ledger.")
    ] = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Compare the ledger with the records and the graph. Differences that are left give exit status 1.

    Example: memctl reconcile ann --repair --stack prod
    """
    deployed = connect(stack, outputs)
    if actor:
        require_known(Holdings(deployed, actor))
    actors = [actor] if actor else list(deployed.backend.ledger.actors.everyone())
    rows = [row | {"repaired": repair} for one in actors for row in reconciling.reconcile(deployed, one, mend=repair)]
    if as_json:
        console.print_json(rows)
    elif rows:
        console.print_rows(rows)
    if rows and not repair:
        raise Failure(f"{count(len(rows), 'difference')}; --repair mends them")
    tell(f"Checked {count(len(actors), 'actor')}: {count(len(rows), 'difference')}{' repaired' if rows else ''}.")
