"""`memctl forget`."""

import sys
from typing import Annotated, Any

import typer

from memctl import console, erasure, history
from memctl.commands.options import Actor, Json, OutputsFile, StackName, connect, pairs, require_known
from memctl.console import tell
from memctl.errors import BadInput, Failure
from memctl.holdings import Holdings
from memctl.wording import count, gist
from processor import scope


def forget(
    actor: Actor,
    memory: Annotated[
        list[str] | None, typer.Argument(help="A key, an edge or a record's id. Without one, the whole actor.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option("--scope", help="Only this scope of the key: languages=Go.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    wait: Annotated[float, typer.Option(min=0, max=3600, help="Seconds that lists may lag.")] = erasure.LAG_SECONDS,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
) -> None:
    """Erase one memory, or a whole actor from records, events, payloads, ledger and graph.

    Example: memctl forget ann coding.indentation --scope languages=Go --stack dev
    """
    if only and not memory:
        raise BadInput("--scope needs a key, such as `memctl forget ann coding.indentation --scope languages=Go`")
    holdings = Holdings(connect(stack, outputs), actor)
    result = _one(holdings, " ".join(memory), pairs(only), yes) if memory else _everything(holdings, yes, wait)
    console.print_json([{"actor": actor} | result]) if as_json else console.say("Forgotten.")


def _everything(holdings: Holdings, yes: bool, wait: float) -> dict[str, Any]:
    found = erasure.Survey.of(holdings)
    if not any(found.counts.values()):
        require_known(holdings)
    counts = ", ".join(count(number, name.removesuffix("s")) for name, number in found.counts.items())
    _confirm(f"This erases all of {holdings.actor} from {holdings.stack.outputs.memory_id}: {counts}.", yes)
    erasure.erase_actor(holdings, found, wait, tell)
    if left := holdings.undecided():
        ids = ", ".join(f"{record.id} in {record.namespace}" for record in left[:10])
        raise Failure(f"all else is erased, but these could be another actor's; look, and forget them by id: {ids}")
    return found.counts


def _one(holdings: Holdings, words: str, only: dict[str, list[str]], yes: bool) -> dict[str, Any]:
    stack, actor = holdings.stack, holdings.actor
    known = history.stories(stack, actor)
    topic = next(iter(history.matching(known, words, exactly=True)), None)
    cells = scope.cells(only) if only else None
    if not topic and (record := holdings.by_id(words)):
        if not (record.ours and record.topic in known):
            _confirm(f"This erases a record of {record.strategy}: {gist(record.content)[:300]}", yes)
            erasure.erase_records(stack, [words])
            return {"id": words}
        topic = record.topic
        cells = scope.cells(record.ours["applies_when"]) if len(known[topic].current) > 1 else None
    if not topic:
        if erasure.finish_key(stack, actor, words):
            return {"key": words}
        require_known(holdings)
        raise history.no_such_key(known, actor, words)
    story, chosen = known[topic], set(map(scope.identity, cells or ()))
    said = [e for e in story.history if not cells or chosen & set(map(scope.identity, scope.cells(e.applies_when)))]
    if not said:
        raise Failure(f"{story.key} has no such scope; `memctl why` shows those that it has")
    where = (
        " for " + ", ".join(" ".join(value for _, value in cell) or "the general scope" for cell in cells)
        if cells
        else ""
    )
    values = ", ".join(dict.fromkeys(entry.value for entry in said if entry.value))
    _confirm(f"This erases {story.key}{where}, with its history: {values}.", yes)
    erasure.erase_key(stack, actor, topic, cells)
    return {"key": story.key}


def _confirm(what: str, yes: bool) -> None:
    tell(what, "bold")
    if not yes:
        console.err.print("It cannot be undone. Go on? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Failure("nothing was erased; answer y, or add --yes")
