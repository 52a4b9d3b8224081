"""Arguments that several commands share."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.people import as_typed
from memctl.commands.sharing import shared
from processor.admin.stack import Stack


def actor_id(given: str | None) -> str | None:
    return given and as_typed(given)


Actor = Annotated[str, typer.Argument(help="The actor's id, or their subject.", show_default=False, callback=actor_id)]
Tenant = Annotated[
    str, typer.Option(help="Only this tenant's people. An actor is then a subject within it.", show_default=False)
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Return once it is in the inbox, not once it is done.")]
StackName = Annotated[str | None, typer.Option("--stack", help="Ask the Pulumi CLI for this stack's outputs.")]
OutputsFile = Annotated[
    Path | None, typer.Option("--outputs", envvar="MEMCTL_OUTPUTS", help="Read a stack's or a sandbox's outputs here.")
]
Data = Annotated[Path | None, typer.Option(help="Use the memory that is kept in this folder, with no AWS account.")]
Component = Annotated[str | None, typer.Option(help="Which AgentMemory to run, in a program that has several.")]

connections = contextlib.ExitStack()
"""What a command has joined. `cli` closes it when the command ends."""


def connect(name: str | None, outputs: Path | None, data: Path | None = None) -> Stack:
    if data:
        refuse_outputs(outputs)
        return Stack(connections.enter_context(shared(data, name))[0])
    if name and outputs:
        raise BadInput(f"both --stack {name} and --outputs (or MEMCTL_OUTPUTS) name a stack; give one")
    return Stack.from_file(outputs) if outputs else Stack.from_pulumi(name)


def refuse_outputs(outputs: Path | None) -> None:
    """Beside `--data`, which outranks only the variable."""
    if outputs and outputs != Path(os.environ.get("MEMCTL_OUTPUTS", "")):
        raise BadInput("both --data and --outputs name a memory; give one")


def pairs(texts: Sequence[str] | None) -> dict[str, list[str]]:
    """`languages=Python,Go`, any number of times."""
    found: dict[str, list[str]] = {}
    for text in texts or ():
        name, _, given = text.partition("=")
        if not (name.strip() and (values := list(filter(None, map(str.strip, given.split(",")))))):
            raise BadInput(f"{text!r} is not a scope; write it like languages=Python")
        found.setdefault(name.strip(), []).extend(values)
    try:
        scopes.cells(found)
    except ValueError as error:
        raise BadInput(str(error)) from None
    return found


def require_known(owned: ActorRecords[Stack]) -> None:
    """For when nothing was found: a mistyped id must not look like an empty memory."""
    if not (owned.sessions() or owned.stack.admin.knows(owned.actor) or owned.everything()):
        raise Failure(f"{owned.stack.outputs.memory_id} knows no actor {owned.actor}; check the id and the stack")
