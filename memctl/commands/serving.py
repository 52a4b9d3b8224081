"""`memctl mcp`."""

import contextlib
import uuid
from pathlib import Path
from typing import Annotated

import typer

from agentcore_memory import BadInput, Client
from agentcore_memory.client import short_max_age
from agentcore_memory.schemas.namespaces import ACTOR_ID
from agentcore_memory.schemas.scopes import PROJECTS
from agentcore_memory.schemas.text import slug
from memctl.commands.local import Ranking, RealModel, Settings
from memctl.commands.options import Component, Data, OutputsFile, StackName, actor_id, connect, pairs, refuse_outputs
from memctl.commands.sharing import shared
from memctl.operations.projects import project_of
from processor.admin.stack import Stack


def mcp(
    actor: Annotated[str, typer.Option(help="Whose memory it is.", show_default=False, callback=actor_id)],
    group: Annotated[list[str] | None, typer.Option(help="A group to read beneath the actor.")] = None,
    context: Annotated[
        list[str] | None,
        typer.Option(help="Where the agent works. By default, the working folder's project."),
    ] = None,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
    settings: Settings = None,
    ranking: Ranking = None,
    real_model: RealModel = False,
    component: Component = None,
) -> None:
    """Serve one actor's memory to an agent, over MCP on stdin and stdout. With --data, it needs no AWS account.

    Example: memctl mcp --actor ann --data ~/.agent-memory
    """
    for name in (actor, *(group or ())):
        if not ACTOR_ID.fullmatch(name):  # now, and not after a sandbox has started
            raise BadInput(f"{name!r} is not an actor id; those have up to 255 letters, digits and _-/:")
    if not data and (settings or ranking == "embeddings" or real_model or component):
        raise BadInput("--set, --ranking, --real-model and --component are for a sandbox; add --data DIR")
    revive = None
    with contextlib.ExitStack() as running:
        if data:
            refuse_outputs(outputs)
            sandbox = shared(data, stack, settings or (), ranking=ranking, real_model=real_model, component=component)
            found, revive = running.enter_context(sandbox)
            memory = Stack(found)
        else:  # an agent's config is read by no shell, so nothing has expanded ~
            memory = connect(stack, outputs and outputs.expanduser())
        chat = Client(memory).session(
            actor,
            f"mcp-{uuid.uuid4().hex[:12]}",
            groups=group or (),
            context=_with_the_project(pairs(context)),
            max_age=short_max_age(memory),
        )
        from memory_api.mcp_server import serve, server  # slow, and no other command needs it

        serve(server(memory, chat, revive))


def _with_the_project(context: dict[str, list[str]]) -> dict[str, list[str]]:
    return context if PROJECTS in map(slug, context) else context | {PROJECTS: [project_of(str(Path.cwd()))]}
