"""`memctl export` and `memctl restore`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from agentcore_memory.errors import BadInput
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.wording import count
from agentcore_memory.schemas.people import actor_for, as_typed
from memctl.commands.options import Data, Json, NoWait, OutputsFile, StackName, Tenant, connect, require_known
from memctl.operations import archive
from memctl.operations.inbox import wait_for
from memctl.output import console
from memctl.output.console import say, tell
from processor.admin import exporting, fleet


def export(
    actors: Annotated[list[str] | None, typer.Argument(help="Without any, everyone.", show_default=False)] = None,
    events: Annotated[bool, typer.Option("--events", help="Also their raw conversations.")] = False,
    _: Annotated[bool, typer.Option("--json", hidden=True)] = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
    tenant: Tenant = "",
) -> None:
    """Write all that is held on people, as JSON lines: records, what waits or has ended, history and quotes.

    Example: memctl export ann --events --stack prod > ann.jsonl
    """
    deployed = connect(stack, outputs, data)
    actors = [actor_for(actor, tenant) if tenant else as_typed(actor) for actor in actors or ()]
    for actor in actors:
        require_known(ActorRecords(deployed, actor))
    chosen = list(dict.fromkeys(actors or fleet.everyone(deployed, tenant)))
    console.print_json(exporting.export(deployed, chosen, events=events))
    tell(f"Exported {count(len(chosen), 'actor')}.")


def restore(
    file: Annotated[Path, typer.Argument(help="What `memctl export` wrote.", show_default=False)],
    no_wait: NoWait = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Rebuild an export's answers, history and pins in any stack. Newer statements and erasures there win.

    Example: memctl restore backup.jsonl --stack eu
    """
    if file.exists() and not file.is_file():
        raise BadInput(f"{file} is not a plain file; save the export as one, since it is checked before it is sent")
    latest, deployed = archive.check(file), connect(stack, outputs, data)
    tally = Counter(actors=0, keys=0, erased_keys=0, managed_records_left_out=0, events_left_out=0)
    archive.catch_up(deployed, latest)
    with console.err.status("Restoring"):
        last = archive.restore(deployed, file, tally)
        wait_for(deployed, () if no_wait else last)
    if as_json:
        console.print_json([tally])
    else:
        what = count(tally["keys"], "key") + (
            f" and {count(tally['passages'], 'passage')}" if tally["passages"] else ""
        )
        say(f"{'Queued' if no_wait else 'Restored'} {what} of {count(tally['actors'], 'actor')}.")
    if number := tally["passages_left_out"]:
        cause = (
            "of people since erased here"
            if deployed.outputs.passage_retention_days
            else "as passageRetentionDays is not set"
        )
        tell(f"Left out {count(number, 'passage')}, {cause}.", "yellow")
    if tally["erased_keys"]:
        tell(f"Left out {count(tally['erased_keys'], 'key')} of people who have since been erased here.", "yellow")
    if (managed := tally["managed_records_left_out"]) + (events := tally["events_left_out"]):
        left = f"{count(managed, 'managed record')} and {count(events, 'event')}"
        tell(f"{left} stay in the file only: the managed strategies learn afresh from new talk.", "yellow")
