"""`memctl report`."""

from pathlib import Path
from typing import Annotated

import typer

from agentcore_memory.reading.actor_records import ActorRecords
from memctl.commands.options import Actor, Data, Json, OutputsFile, StackName, connect, require_known
from memctl.output import console
from memctl.output.console import say


def report(
    actor: Actor,
    file: Annotated[Path | None, typer.Option("--output", "-o", help="By default, memory-<actor>.html.")] = None,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Write one HTML page for a person to read: what is remembered of them, what waits and what has ended.

    Example: memctl report ann --stack dev -o ann.html
    """
    from memory_api.page.report import render

    owned = ActorRecords(connect(stack, outputs, data), actor)
    stories, managed = owned.stack.admin.stories(actor), [h for h in owned.everything() if not h.ours]
    if not (stories or managed):
        require_known(owned)
    file = file or Path(f"memory-{actor.replace('/', '_').replace(':', '_')}.html")
    file.write_text(render(actor, list(stories.values()), managed, owned.stack.now()), encoding="utf-8")
    console.print_json([{"file": str(file)}]) if as_json else say(f"Wrote {file}")
