"""An operator's statements."""

from collections.abc import Iterable

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.applicability import Dimensions
from agentcore_memory.schemas import inbox, scopes
from agentcore_memory.schemas.ends import read_until
from agentcore_memory.schemas.text import slug
from agentcore_memory.schemas.times import moment
from processor.admin import Item, Story
from processor.admin.stack import Stack


def statement(
    stack: Stack,
    text: str,
    *,
    key: str | None,
    scope: dict[str, list[str]],
    until: str | None,
    pin: bool,
    edge: bool,
    replaces: list[str],
) -> inbox.Remember:
    now, names = int(stack.now() * 1000), text.split()
    if edge and len(names) != 3:
        raise BadInput("an edge is three words, such as 'checkout-api depends_on ledger-service'")
    try:
        ends = (names[0], names[1], names[2]) if edge else None
        return inbox.Remember(
            text=text,
            key=key,
            edge=ends,
            scope=Dimensions(stack.outputs).checked(scope),
            until=None if until is None else read_until(until, now),
            pin=pin,
            at=now,
            replaces=replaces,
            receipt=True,
        )
    except ValueError as error:
        raise BadInput(str(error)) from None


def retraction(stack: Stack, key: str, scope: dict[str, list[str]]) -> inbox.Retract:
    return inbox.Retract(key=key, scope=scope, at=int(stack.now() * 1000))


def send(stack: Stack, actor: str, entry: inbox.Entry) -> str:
    return stack.send(inbox.Address("operator", actor), entry)


def touched(stack: Stack, actor: str, at: int) -> list[Story]:
    """The keys on which an operator's statement of that time landed."""
    stories = (story for story in stack.admin.stories(actor).values() if story.has_values)
    return [s for s in stories if any((entry.origin, entry.time) == ("operator", moment(at)) for entry in s.history)]


def pins(stack: Stack, actor: str) -> set[tuple[str, scopes.Cell]]:
    """The keys and scopes whose answer is pinned."""
    return {
        (story.key, scopes.identity(cell))
        for story in stack.admin.stories(actor).values()
        for content in story.current
        for cell in scopes.cells(content.get("applies_when", {}))
        if content.get("pinned")
    }


def chosen(stack: Stack, actor: str, words: str, groups: Iterable[str] = ()) -> list[Item]:
    items = stack.admin.review(actor, groups)
    if not (found := [item for item in items if slug(words) in (item.id, slug(item.key))]):
        raise Failure(
            f"nothing of {actor}'s waits under {words[:80]!r}; `memctl review` shows what does. What goes against a "
            "group's pin is rejected with --group, or settled by changing or unpinning the group's answer"
        )
    return found
