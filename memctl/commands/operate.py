"""Commands on a whole stack."""

from typing import Annotated

import typer

from agentcore_memory.errors import Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.wording import count
from memctl.commands.options import Data, Json, OutputsFile, StackName, Tenant, actor_id, connect, require_known
from memctl.operations import queues
from memctl.output import console
from memctl.output.console import say, tell
from processor.admin import fleet
from processor.settings import UNREAD


def status(as_json: Json = False, stack: StackName = None, outputs: OutputsFile = None, data: Data = None) -> None:
    """Show the queues, whether learning is healthy, failing jobs with their causes, and failed managed extractions.

    Example: memctl status --stack prod
    """
    deployed = connect(stack, outputs, data)
    depths, learning = queues.depths(deployed), queues.learning(deployed)
    letters, failing = queues.failures(deployed, depths[1]["waiting"] + depths[1]["in_flight"])
    troubles = {
        "failing_job": failing,
        "dead_letter": letters,
        "failed_extraction": queues.failed_extractions(deployed),
    }
    if as_json:
        parts = {"queue": depths} | troubles | {"learning": [learning]}
        return console.print_json({"kind": kind} | row for kind, rows in parts.items() for row in rows)
    console.print_rows(depths)
    say("")
    console.print_table(["In the last day", ""], ((name.replace("_", " "), f"{n:,}") for name, n in learning.items()))
    if learning["jobs_without_text"]:
        say(
            "Some jobs held no readable text. An agent that writes only blobs, as LangGraph's checkpointer does, "
            "teaches nothing: see docs/agents.md.",
            "yellow",
        )
    if learning["messages_in_an_unread_language"]:
        say(f"Some messages were not in English. {UNREAD}", "yellow")
    for kind, rows in troubles.items():
        console.out.print(f"\n{count(len(rows), kind.replace('_', ' '))}", style="bold")
        for row in rows:
            details = ", ".join(f"{name} {value}" for name, value in row.items() if value and name != "cause")
            say(f"{row['cause']} ({details})" if details else row["cause"])
    if letters or troubles["failed_extraction"]:
        tell("Once the cause is fixed, `memctl redrive` retries them.")
    return None


def actors(
    as_json: Json = False, stack: StackName = None, outputs: OutputsFile = None, data: Data = None, tenant: Tenant = ""
) -> None:
    """List everyone, groups included, with counts and last activity.

    Example: memctl actors --stack prod
    """
    deployed = connect(stack, outputs, data)
    everyone = fleet.everyone(deployed, tenant)
    rows = (fleet.summary(ActorRecords(deployed, actor)) for actor in everyone)
    if as_json:
        console.print_json(rows)
    elif everyone:
        console.print_rows(list(rows))
    tell(f"{count(len(everyone), 'actor')}.")


def redrive(
    discard: Annotated[bool, typer.Option("--discard", help="Delete dead letters that cannot be run again.")] = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Retry dead letters and failed managed extractions, and name payloads that have expired.

    Example: memctl redrive --stack prod
    """
    outcomes = []
    for row in queues.redrive(connect(stack, outputs, data), discard=discard):
        outcomes.append(row["outcome"])
        if as_json:
            console.print_json([row])
        elif row["problem"]:
            say(f"{row['outcome']} {row['payload'] or row['id']}: {row['problem']}")
    tell(f"Retried {outcomes.count('retried'):,}.")
    if kept := outcomes.count("kept"):
        raise Failure(f"{count(kept, 'dead letter')} cannot be run again; --discard deletes them")


def reconcile(
    actor: Annotated[str | None, typer.Argument(help="Without one, every actor.", callback=actor_id)] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Make the records and the graph agree with the ledger.")
    ] = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Compare the ledger with the records and the graph. Differences that are left give exit status 1.

    Example: memctl reconcile ann --repair --stack prod
    """
    deployed = connect(stack, outputs, data)
    if actor:
        require_known(ActorRecords(deployed, actor))
    actors = [actor] if actor else fleet.everyone(deployed)
    rows = [row | {"repaired": repair} for one in actors for row in deployed.admin.reconcile(one, mend=repair)]
    if as_json:
        console.print_json(rows)
    elif rows:
        console.print_rows(rows)
    if rows and not repair:
        raise Failure(f"{count(len(rows), 'difference')}; --repair mends them")
    tell(f"Checked {count(len(actors), 'actor')}: {count(len(rows), 'difference')}{' repaired' if rows else ''}.")
