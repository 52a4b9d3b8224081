"""Commands that read one actor's memory."""

from collections import defaultdict
from typing import Annotated

import msgspec
import typer

from agentcore_memory.reading.actor_records import ActorRecords, OwnedRecord
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.wording import count, gist, scope_words
from agentcore_memory.schemas.scopes import PROJECTS
from agentcore_memory.schemas.text import fold
from agentcore_memory.schemas.times import is_undated
from memctl.commands.options import Actor, Data, Json, OutputsFile, StackName, connect, require_known
from memctl.output import console
from memctl.output.console import say, tell
from processor import admin


def list_(
    actor: Actor, as_json: Json = False, stack: StackName = None, outputs: OutputsFile = None, data: Data = None
) -> None:
    """List an actor's records across all strategies. `export` has what waits and has ended, too.

    Example: memctl list ann --stack dev
    """
    owned = ActorRecords(connect(stack, outputs, data), actor)
    if not (found := sorted(owned.everything(), key=lambda held: (held.strategy, held.record.text))):
        require_known(owned)
    if as_json:
        stories = {fold(story.key): story for story in owned.stack.admin.stories(actor).values()}
        console.print_json(
            held.export() | ({"history": msgspec.to_builtins(story.history)} if story else {})
            for held in found
            for story in [stories.get(fold(held.key or ""))]
        )
    elif found:
        for project, held in _by_project(found):
            say(project, "bold")
            console.print_table(["Memory", "Applies to", "Origin", "Confidence", "Key or strategy"], map(_cells, held))
            say("")
    tell(f"{actor} has {count(len(found), 'record')}.")


def _by_project(found: list[OwnedRecord]) -> list[tuple[str, list[OwnedRecord]]]:
    grouped = defaultdict(list)
    for held in found:
        grouped[", ".join((held.ours or {}).get("applies_when", {}).get(PROJECTS, ()))].append(held)
    return [(f"In {name}" if name else "In any project", grouped[name]) for name in sorted(grouped)]


def _cells(held: OwnedRecord) -> list[str]:
    note, confidence = Note.of(held), console.memory_cells(held.content)[2]
    scope = scope_words({name: values for name, values in note.scope.items() if name != PROJECTS})
    words = note.words or note.value or (note.text if note.key else gist(held.content))
    return [words, scope * bool(note.value), console.standing(held.content), confidence, note.key or held.strategy]


def why(
    actor: Actor,
    key: Annotated[list[str], typer.Argument(help="A key, an edge such as `api depends_on db`, or words of it.")],
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Show the words, sessions and times behind a memory, and what it replaced.

    Example: memctl why ann coding.indentation --stack dev
    """
    owned = ActorRecords(connect(stack, outputs, data), actor)
    known = owned.stack.admin.stories(actor)
    if not (found := admin.matching(known, " ".join(key))):
        require_known(owned)
        raise admin.no_such_key(known, actor, " ".join(key))
    if as_json:
        return console.print_json(map(msgspec.to_builtins, found.values()))
    for story in found.values():
        say(story.key, "bold")
        console.print_current(story)
        console.print_table(
            ["Time (UTC)", "Session", "Origin", "Status", "Value", "Scope", "Words"],
            (
                (
                    "undated" if is_undated(e.time) else e.time[:16].replace("T", " "),
                    e.session,
                    e.origin + (e.by and f" {e.by}") + ", pinned" * e.pinned,
                    e.status,
                    e.value,
                    scope_words(e.applies_when),
                    e.quote,
                )
                for e in story.history
            ),
        )
        say("")
    return None
