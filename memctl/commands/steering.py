"""Commands that tell the memory something, through the inbox."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import typer

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.wording import count, scope_words
from agentcore_memory.receipt import Receipt, in_words
from agentcore_memory.schemas.receipts import Outcome
from agentcore_memory.schemas.records import HANDLE
from agentcore_memory.schemas.scopes import MAX_SCOPE_CHARACTERS
from agentcore_memory.schemas.text import tidy
from memctl.commands.options import (
    Actor,
    Data,
    Json,
    NoWait,
    OutputsFile,
    StackName,
    actor_id,
    connect,
    pairs,
    require_known,
)
from memctl.operations import steering
from memctl.operations.inbox import wait_for
from memctl.output import console
from memctl.output.console import say, tell
from processor.admin import NO_PROJECT, Story, matching, no_such_key
from processor.admin.stack import Stack

Key = Annotated[list[str], typer.Argument(help="A key, or an edge such as `api depends_on db`.", show_default=False)]
Chosen = Annotated[list[str], typer.Argument(help="A key, or an id, that `review` shows.", show_default=False)]
Scope = Annotated[list[str] | None, typer.Option("--scope", help="Where it applies, such as languages=Go.")]
Groups = Annotated[list[str] | None, typer.Option("--group", help="Also what contradicts this group's pins.")]


def remember(
    actor: Actor,
    text: Annotated[str, typer.Argument(help="What to remember.", show_default=False)],
    key: Annotated[
        str | None, typer.Option(help="The question that it answers. A wrong memory's key corrects it.")
    ] = None,
    scope: Scope = None,
    until: Annotated[str | None, typer.Option(help="Its end, in UTC: 2027-03-01, friday or '2 weeks'.")] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Only an operator can then change it.")] = False,
    edge: Annotated[bool, typer.Option("--edge", help="The text is a source, a relationship and a target.")] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
    replaces: Annotated[list[str] | None, typer.Option(help="The key of a note that this makes out of date.")] = None,
) -> None:
    """Tell the memory something about a person or a group, or correct it.

    Example: memctl remember team-payments "Never deploy on Fridays." --pin --stack prod
    """
    deployed = connect(stack, outputs, data)
    key = _story(deployed, actor, [key])[1].key if key and HANDLE.fullmatch(key) else key
    ended = [_story(deployed, actor, [one])[1].key for one in replaces or ()]  # a mistyped one must not pass
    entry = steering.statement(
        deployed, text, key=key, scope=pairs(scope), until=until, pin=pin, edge=edge, replaces=ended
    )
    with _minding_pins(deployed, actor):
        if _done(deployed, actor, sent := steering.send(deployed, actor, entry), no_wait, as_json):
            outcome = Receipt(deployed, sent).wait() if deployed.outputs.receipts else Outcome()
            _show(actor, steering.touched(deployed, actor, entry.at), as_json, msgspec.to_builtins(outcome))
            for line in () if as_json or outcome == Outcome() else in_words(outcome):
                say(line, "yellow") if not line.startswith("Stored") else None


def retract(
    actor: Actor,
    key: Key,
    scope: Scope = None,
    no_wait: NoWait = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """End an answer and keep its history. `forget` erases one.

    Example: memctl retract ann coding.indentation --stack prod
    """
    deployed = connect(stack, outputs, data)
    _, story = _story(deployed, actor, key)
    sent = steering.send(deployed, actor, steering.retraction(deployed, story.key, pairs(scope)))
    if _done(deployed, actor, sent, no_wait, as_json):
        _show(actor, [_story(deployed, actor, key)[1]], as_json)


def unpin(
    actor: Actor,
    key: Key,
    scope: Scope = None,
    no_wait: NoWait = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Let an answer change again. What was said against the pin, and not rejected, then takes effect.

    Example: memctl unpin team-payments coding.indentation --stack prod
    """
    deployed = connect(stack, outputs, data)
    topic, story = _story(deployed, actor, key)
    if not (sent := deployed.admin.unpin(actor, topic, pairs(scope))):
        raise Failure(f"{story.key} is not pinned{' in that scope' if scope else ''}; `memctl why` shows its pins")
    if _done(deployed, actor, sent, no_wait, as_json):
        _show(actor, [_story(deployed, actor, key)[1]], as_json)


def review(
    actor: Annotated[
        str | None, typer.Argument(help="Without one, everyone.", show_default=False, callback=actor_id)
    ] = None,
    groups: Groups = None,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """List what waits, what conflicts with a pin, rivals, and answers that lack their project, each with its quote.

    Example: memctl review ann --group team-payments --stack prod
    """
    deployed = connect(stack, outputs, data)
    for name in filter(None, (actor, *(groups or ()))):
        require_known(ActorRecords(deployed, name))
    actors = [actor] if actor else sorted(deployed.admin.actors())
    rows = [{"actor": one} | item.row() for one in actors for item in deployed.admin.review(one, groups or ())]
    if as_json:
        console.print_json(rows)
    elif rows:
        headings, first = ["Actor", "Id", "Status", "Key", "Value", "Applies to", "Against", "Words"], bool(actor)
        console.print_table(headings[first:], (_cells(row)[first:] for row in rows))
    tell(f"{count(len(rows), 'item')} to review." + (" `approve` and `reject` take a key or an id." if rows else ""))
    if not (rows or groups):
        tell("For what people have said against a group's pins: memctl review --group GROUP")


def approve(
    actor: Actor,
    chosen: Chosen,
    project: Annotated[str, typer.Option(help='Which project "this repo" was.', show_default=False)] = "",
    no_wait: NoWait = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Make what waits the answer, also in place of a pinned one. Of two rivals, keep only the later.

    Example: memctl approve ann coding.indentation --stack prod
    """
    deployed = connect(stack, outputs, data)
    items = steering.chosen(deployed, actor, " ".join(chosen))
    if len(items) > 1:
        choices = "; ".join(f"{item.id} for {item.row()['value'] or 'ending it'}" for item in items)
        raise BadInput(f"several wait under that key; give the id of one: {choices}")
    if items[0].status == NO_PROJECT and not tidy(project):
        raise BadInput('it is for "this repo"; say which with --project, such as --project acme/billing-api')
    if len(project) > MAX_SCOPE_CHARACTERS:
        raise BadInput(f"a project's name has up to {MAX_SCOPE_CHARACTERS} characters")
    with _minding_pins(deployed, actor):
        sent = deployed.admin.decide(actor, items, approve=True, project=tidy(project))
        if _done(deployed, actor, sent, no_wait, as_json):
            _show(actor, [_story(deployed, actor, [items[0].key])[1]], as_json)


def reject(
    actor: Actor,
    chosen: Chosen,
    groups: Groups = None,
    no_wait: NoWait = False,
    as_json: Json = False,
    stack: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Turn down what waits or conflicts. It stays so, however often it is delivered. Of two rivals, keep both.

    Example: memctl reject ann coding.indentation --stack prod
    """
    deployed = connect(stack, outputs, data)
    items = steering.chosen(deployed, actor, " ".join(chosen), groups or ())
    if _done(deployed, actor, deployed.admin.decide(actor, items, approve=False), no_wait, as_json):
        _show(actor, [_story(deployed, actor, [items[0].key])[1]], as_json)


def _story(stack: Stack, actor: str, words: list[str]) -> tuple[str, Story]:
    known = stack.admin.stories(actor)
    for found in matching(known, " ".join(words), exactly=True).items():
        return found
    require_known(ActorRecords(stack, actor))
    raise no_such_key(known, actor, " ".join(words))


@contextlib.contextmanager
def _minding_pins(stack: Stack, actor: str) -> Iterator[None]:
    before = steering.pins(stack, actor)
    yield
    for key in sorted({key for key, _ in before and before - steering.pins(stack, actor)}):
        tell(f"{key} was pinned, and now is not. To pin the new answer, `remember` it with --pin.", "yellow")


def _done(stack: Stack, actor: str, sent: str, no_wait: bool, as_json: bool) -> bool:
    if no_wait:
        console.print_json([{"actor": actor, "queued": sent}]) if as_json else say("Queued.")
    else:
        wait_for(stack, [sent])
    return not no_wait


def _show(actor: str, stories: list[Story], as_json: bool, receipt: object = None) -> None:
    if not stories:
        raise Failure("it was processed, and left nothing; was the actor or the key erased just now?")
    if as_json:
        more = {"receipt": receipt} if receipt else {}
        return console.print_json({"actor": actor, "key": one.key, "current": one.current} | more for one in stories)
    for story in stories:
        console.print_current(story)
    return None


def _cells(row: dict[str, Any]) -> list[str]:
    value = f"(ends it) {row['value']}" if row["ends"] else row["value"]
    against = f"{row['against']} ({row['group']})" if row["group"] else row["against"]
    return [
        row["actor"],
        row["id"],
        row["status"],
        row["key"],
        value,
        " or ".join(map(scope_words, row["scopes"])),
        against,
        row["quote"],
    ]
