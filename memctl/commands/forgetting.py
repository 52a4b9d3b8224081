"""`memctl forget`."""

import sys
from typing import Annotated, Any

import typer

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.wording import count, gist
from agentcore_memory.schemas import scopes
from memctl.commands.options import Actor, Data, Json, OutputsFile, StackName, connect, pairs, require_known
from memctl.operations import erasure
from memctl.operations.stack import Stack
from memctl.output import console
from memctl.output.console import tell
from processor import admin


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
    data: Data = None,
) -> None:
    """Erase one memory, or a whole actor from records, events, payloads, ledger and graph.

    Example: memctl forget ann coding.indentation --scope languages=Go --stack dev
    """
    if only and not memory:
        raise BadInput("--scope needs a key, such as `memctl forget ann coding.indentation --scope languages=Go`")
    owned = ActorRecords(connect(stack, outputs, data), actor)
    result = _one(owned, " ".join(memory), pairs(only), yes) if memory else _everything(owned, yes, wait)
    if as_json:
        return console.print_json([{"actor": actor} | result])
    console.say("Forgotten, apart from what is not provably theirs:" if result.get("left") else "Forgotten.")
    for place in result.get("left", ()):
        console.say(f"- {place}")
    return None


def _everything(owned: ActorRecords[Stack], yes: bool, wait: float) -> dict[str, Any]:
    if not any((found := erasure.survey(owned)).values()):
        require_known(owned)
    counts = ", ".join(count(number, name.removesuffix("s")) for name, number in found.items())
    _confirm(f"This erases all of {owned.actor} from {owned.stack.outputs.memory_id}: {counts}.", yes)
    left = erasure.out_of_reach(owned)
    erasure.erase_actor(owned, wait, tell)
    if undecided := owned.undecided():
        ids = ", ".join(f"{record.id} in {record.namespace}" for record in undecided[:10])
        raise Failure(f"all else is erased, but these could be another actor's; look, and forget them by id: {ids}")
    return found | ({"left": left} if left else {})


def _one(owned: ActorRecords[Stack], words: str, only: dict[str, list[str]], yes: bool) -> dict[str, Any]:
    actor, eraser = owned.actor, owned.stack.admin.eraser
    known = owned.stack.admin.stories(actor, unpublished=True)
    topic = next(iter(admin.matching(known, words, exactly=True)), None)
    cells = scopes.cells(only) if only else None
    if not topic and (record := owned.by_id(words)):
        topic = next(iter(admin.matching(known, record.key or "", exactly=True)), None)
        if not (record.ours and topic):
            _confirm(f"This erases a record of {record.strategy}: {gist(record.content)[:300]}", yes)
            eraser.erase_records([words])
            return {"id": words}
        cells = scopes.cells(record.ours["applies_when"]) if len(known[topic].current) > 1 else None
    chosen = set(map(scopes.identity, cells or ()))
    history = known[topic].history if topic else []
    said = [e for e in history if not cells or chosen & set(map(scopes.identity, scopes.cells(e.applies_when)))]
    key = known[topic].key if topic else words
    if topic and said:
        where = ", ".join(" ".join(value for _, value in cell) or "the general scope" for cell in cells or ())
        values = ", ".join(dict.fromkeys(entry.value for entry in said if entry.value))
        _confirm(f"This erases {key}{where and f' for {where}'}, with its history: {values}.", yes)
    elif not (topic := eraser.forgotten(actor, key, cells)):  # or else an earlier run is finished
        require_known(owned)
        raise (
            Failure(f"{key} has no such scope; `memctl why` shows those that it has")
            if history
            else admin.no_such_key(known, actor, words)
        )
    erasure.erase_key(owned, topic, cells)
    return {"key": key}


def _confirm(what: str, yes: bool) -> None:
    tell(what, "bold")
    if not yes:
        console.err.print("It cannot be undone. Go on? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Failure("nothing was erased; answer y, or add --yes")
