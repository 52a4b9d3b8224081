"""`memctl forget`."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import typer

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.wording import count, gist
from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.people import actor_for, as_typed
from agentcore_memory.schemas.text import clip, tidy
from memctl.commands.options import Data, Json, OutputsFile, StackName, Tenant, connect, pairs, require_known
from memctl.operations.desk import Desk
from memctl.output import console
from memctl.output.console import tell
from processor import admin
from processor.admin import erasure, fleet
from processor.admin.stack import Stack

SENTENCES_SHOWN = 10


def forget(
    actor: Annotated[
        str | None,
        typer.Argument(
            help="The actor's id or subject. With --tenant and none, all of its people.", show_default=False
        ),
    ] = None,
    memory: Annotated[
        list[str] | None,
        typer.Argument(help="A key, an edge, a record's id or some words. Without one, the whole actor."),
    ] = None,
    only: Annotated[list[str] | None, typer.Option("--scope", help="Only this scope of the key: languages=Go.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    wait: Annotated[float, typer.Option(min=0, max=3600, help="Seconds that lists may lag.")] = erasure.LAG_SECONDS,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
    tenant: Tenant = "",
) -> None:
    """Erase one memory, or a whole actor from records, events, payloads, ledger and graph.

    Example: memctl forget ann coding.indentation --scope languages=Go --stack dev
    """
    if only and not memory:
        raise BadInput("--scope needs a key, such as `memctl forget ann coding.indentation --scope languages=Go`")
    if actor == "" or not (actor or tenant):
        raise BadInput("name an actor, or leave it out and give a --tenant")
    deployed = connect(stack, outputs, data)
    if actor:
        owned = ActorRecords(deployed, actor_for(actor, tenant) if tenant else as_typed(actor))
        done = _some(owned, " ".join(memory), pairs(only), yes) if memory else [_everything(owned, yes, wait, data)]
        results = [{"actor": owned.actor} | one for one in done]
    else:
        if not (actors := fleet.everyone(deployed, tenant)):
            raise Failure(
                f"{deployed.outputs.memory_id} knows nobody of the tenant {tenant}; check the name and the stack"
            )
        _confirm(f"This erases all {count(len(actors), 'actor')} of the tenant {tenant}.", yes)
        with ThreadPoolExecutor(1 if deployed.outputs.endpoint else 8) as pool:  # most of the time is waiting for lists
            results = list(
                pool.map(
                    lambda one: {"actor": one} | _everything(ActorRecords(deployed, one), True, wait, data), actors
                )
            )
    deployed.scrub()
    if as_json:
        return console.print_json(results)
    left = sorted({place for one in results for place in one.get("left", ())})
    console.say("Forgotten, apart from what is not provably theirs:" if left else "Forgotten.")
    for place in left:
        console.say(f"- {place}")
    return None


def _everything(owned: ActorRecords[Stack], yes: bool, wait: float, data: Path | None) -> dict[str, Any]:
    if not any((found := erasure.survey(owned)).values()):
        require_known(owned)
    counts = ", ".join(count(number, name.removesuffix("s")) for name, number in found.items())
    _confirm(f"This erases all of {owned.actor} from {owned.stack.outputs.memory_id}: {counts}.", yes)
    left = erasure.out_of_reach(owned)
    if data:
        for desk in Desk.all_in(data.expanduser()):
            if as_typed(desk.actor) == owned.actor:
                desk.clear()
    erasure.erase_actor(owned, wait, tell)
    erasure.check_nothing_is_undecided(owned)
    return found | ({"left": left} if left else {})


def _some(owned: ActorRecords[Stack], words: str, only: dict[str, list[str]], yes: bool) -> list[dict[str, Any]]:
    actor, eraser = owned.actor, owned.stack.admin.eraser
    known = owned.stack.admin.stories(actor, unpublished=True)
    found, cells = admin.matching(known, words, exactly=True), scopes.cells(only) if only else None
    if not found and (record := owned.by_id(words)):
        found = admin.matching(known, record.key or "", exactly=True)
        if not (record.ours and found):
            _confirm(f"This erases a record of {record.strategy}: {gist(record.content)[:300]}", yes)
            eraser.erase_records([words])
            return [{"id": words}]
        several = any(len(story.current) > 1 for story in found.values())
        cells = scopes.cells(record.ours["applies_when"]) if several else None
    begun = eraser.forgotten(actor, next((story.key for story in found.values()), words), cells)
    said: list[str] = []
    if not (found or begun):
        found = {topic: story for topic, story in known.items() if story.mentions(words, whole=True)}
        said = [] if only else eraser.sentences_with(actor, words)
    lines = {topic: line for topic, story in found.items() if (line := _what_goes(story, cells))}
    if lines or said:
        shown = [f"This erases from the passages: {clip(tidy(sentence), 200)}" for sentence in said[:SENTENCES_SHOWN]]
        more = [f"And {count(len(said) - len(shown), 'more sentence')}."] if len(said) > len(shown) else []
        _confirm("\n".join([*lines.values(), *shown, *more]), yes)
    elif not begun:  # or else an earlier run is finished
        require_known(owned)
        if found:
            raise Failure(
                f"{', '.join(s.key for s in found.values())} has no such scope; `memctl why` shows its scopes"
            )
        raise admin.no_such_key(known, actor, words)
    topics = list(lines or filter(None, [begun]))
    if said:
        erasure.erase_words(owned, words)
    for topic in topics:
        erasure.erase_key(owned, topic, cells)
    if said or any(entry.origin == "said" for topic in lines for entry in found[topic].history):
        tell(f"The conversation in which it was said stays until it expires. `memctl forget {actor}` erases that too.")
    keys = [{"key": known[topic].key if topic in known else words} for topic in topics]
    return keys or [{"sentences": len(said)}]


def _what_goes(story: admin.Story, cells: list[scopes.Cell] | None) -> str | None:
    chosen = set(map(scopes.identity, cells or ()))
    said = [e for e in story.history if not cells or chosen & set(map(scopes.identity, scopes.cells(e.applies_when)))]
    where = ", ".join(" ".join(value for _, value in cell) or "the general scope" for cell in cells or ())
    values = ", ".join(dict.fromkeys(entry.value for entry in said if entry.value))
    return f"This erases {story.key}{where and f' for {where}'}, with its history: {values}." if said else None


def _confirm(what: str, yes: bool) -> None:
    for line in what.splitlines():
        tell(line, "bold")
    if not yes:
        console.err.print("It cannot be undone. Go on? [y/N] ", end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Failure("nothing was erased; answer y, or add --yes")
