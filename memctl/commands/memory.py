"""Commands that read one actor's memory."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from memctl import console, history, recalling
from memctl.commands.options import Actor, Json, OutputsFile, StackName, connect, pairs, require_known
from memctl.console import say, tell
from memctl.holdings import Holdings
from memctl.wording import count, scope_words


def recall(
    actor: Actor,
    query: Annotated[str, typer.Argument(help="The user's request, or a topic.")],
    context: Annotated[list[str] | None, typer.Option(help="Where the agent works, such as languages=Python.")] = None,
    max_tokens: Annotated[int, typer.Option(help="The block's budget.")] = recalling.DEFAULT_TOKENS,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Print the block that an agent would put in its prompt.

    Example: memctl recall ann "write a parser" --context languages=Python --stack dev
    """
    block = recalling.recall(actor, query, pairs(context), stack=connect(stack, outputs), max_tokens=max_tokens)
    if as_json:
        console.print_json([{"actor": actor, "block": block}])
    elif block:
        console.out.print(block, soft_wrap=True)
    if not block:
        tell(f"Nothing is remembered of {actor} that applies here.")


def list_(actor: Actor, as_json: Json = False, stack: StackName = None, outputs: OutputsFile = None) -> None:
    """List an actor's records across all strategies. With --json, it is a full export.

    Example: memctl list ann --stack dev --json > ann.jsonl
    """
    holdings = Holdings(connect(stack, outputs), actor)
    if not (found := sorted(holdings.everything(), key=lambda holding: (holding.strategy, holding.record.text))):
        require_known(holdings)
    if as_json:
        stories = history.stories(holdings.stack, actor)
        console.print_json(
            holding.export() | ({"history": msgspec.to_builtins(story.history)} if story else {})
            for holding in found
            for story in [stories.get(holding.topic or "")]
        )
    elif found:
        rows = ((holding.strategy, *console.memory_cells(holding.content)) for holding in found)
        console.print_table(["Strategy", "Memory", "Applies to", "Confidence"], rows)
    tell(f"{actor} has {count(len(found), 'record')}.")


def why(
    actor: Actor,
    key: Annotated[list[str], typer.Argument(help="A key, an edge such as `api depends_on db`, or words of it.")],
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Show the words, sessions and times behind a memory, and what it replaced.

    Example: memctl why ann coding.indentation --stack dev
    """
    holdings = Holdings(connect(stack, outputs), actor)
    known = history.stories(holdings.stack, actor)
    if not (found := history.matching(known, " ".join(key))):
        require_known(holdings)
        raise history.no_such_key(known, actor, " ".join(key))
    if as_json:
        return console.print_json(map(msgspec.to_builtins, found.values()))
    for story in found.values():
        say(story.key, "bold")
        for what, where, sure in map(console.memory_cells, story.current):
            say(f"Now: {what} ({f'{where}; ' if where else ''}confidence {sure})", "green")
        if not story.current:
            say("Now: nothing is published", "yellow")
        console.print_table(
            ["Time (UTC)", "Session", "Status", "Value", "Scope", "Words"],
            (
                (e.time[:16].replace("T", " "), e.session, e.status, e.value, scope_words(e.applies_when), e.quote)
                for e in story.history
            ),
        )
        say("")
    return None


def report(
    actor: Actor,
    file: Annotated[Path | None, typer.Option("--output", "-o", help="By default, memory-<actor>.html.")] = None,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Write one self-contained HTML page: memories by scope, their history, and the graph.

    Example: memctl report ann --stack dev -o ann.html
    """
    from memctl.report import render

    holdings = Holdings(connect(stack, outputs), actor)
    stories, managed = history.stories(holdings.stack, actor), [h for h in holdings.everything() if not h.ours]
    if not (stories or managed):
        require_known(holdings)
    file = file or Path(f"memory-{actor.replace('/', '_').replace(':', '_')}.html")
    file.write_text(render(actor, list(stories.values()), managed), encoding="utf-8")
    console.print_json([{"file": str(file)}]) if as_json else say(f"Wrote {file}")
