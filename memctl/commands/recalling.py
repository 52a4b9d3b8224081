"""`memctl recall` and `memctl search`."""

import warnings
from typing import Annotated

import msgspec
import typer

import agentcore_memory
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.block import DEFAULT_TOKENS
from agentcore_memory.reading.lines import speaker
from agentcore_memory.schemas.times import UNDATED
from memctl.commands.options import Actor, Data, Json, OutputsFile, StackName, connect, pairs, require_known
from memctl.output import console
from memctl.output.console import tell


def recall(
    actor: Actor,
    query: Annotated[str, typer.Argument(help="The user's request, or a topic.")],
    context: Annotated[list[str] | None, typer.Option(help="Where the agent works, such as languages=Python.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A group to read beneath the actor.")] = None,
    session: Annotated[str | None, typer.Option(help="The session under way, whose summary comes early.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Read only this strategy, such as SemanticFacts.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Go without a throttled source, and say so.")] = False,
    max_tokens: Annotated[int, typer.Option(help="The block's budget.")] = DEFAULT_TOKENS,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Print the block that an agent would put in its prompt.

    Example: memctl recall ann "write a parser" --context languages=Python --group team-payments --stack dev
    """
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell(str(message), "yellow")
        block = agentcore_memory.recall(
            actor,
            query,
            pairs(context),
            stack=connect(stack, outputs, data),
            max_tokens=max_tokens,
            groups=group or (),
            session=session,
            sources=source or None,
            partial=partial,
        )
    if as_json:
        console.print_json([{"actor": actor, "block": block}])
    elif block:
        console.out.print(block, soft_wrap=True)
    for name in (name for name in group or () if f"from group {name}," not in block):
        tell(f"Nothing of the group {name} is in it; is that its id?")
    if not block:
        tell(f"Nothing is remembered of {actor} that applies here.")


def search(
    actor: Actor,
    query: Annotated[str, typer.Argument(help="Words, and perhaps a time: 'refund last month'.")],
    after: Annotated[str | None, typer.Option(help="The first day to look at: 2027-01-01.")] = None,
    before: Annotated[str | None, typer.Option(help="The day after the last.")] = None,
    project: Annotated[str | None, typer.Option(help="Leave out what was said in other projects.")] = None,
    limit: Annotated[int, typer.Option(help="The most to show.")] = 10,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Search past conversations, and answers that no longer hold. The best match comes first.

    Example: memctl search ann "router fault" --after 2027-01-01 --stack dev
    """
    deployed = connect(stack, outputs, data)
    found = (
        agentcore_memory.Client(deployed)
        .session(actor)
        .search_past(query, after=after, before=before, project=project, limit=limit)
    )
    if as_json:
        console.print_json({"actor": actor} | msgspec.to_builtins(one) for one in found)
    elif found:
        console.print_table(["Time (UTC)", "Project or session", "Who", "Words"], map(_cells, found))
    if not found:
        require_known(ActorRecords(deployed, actor))
        tell("Nothing that was said matches.")


def _cells(one: agentcore_memory.Excerpt) -> list[str]:
    when = "undated" if one.at.date() == UNDATED else f"{one.at:%Y-%m-%d %H:%M}"
    return [when, one.project or one.session, speaker(one), one.text]
