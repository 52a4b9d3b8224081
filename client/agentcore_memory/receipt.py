"""A statement's receipt."""

from collections.abc import Iterator

from agentcore_memory.errors import Failure
from agentcore_memory.reading.wording import quoted, scope_words
from agentcore_memory.schemas.receipts import Kept, Outcome
from agentcore_memory.stack import Stack

WAIT_SECONDS = 30
_HELD = {
    "pinned": "It goes against an answer that an operator has pinned, which still holds. They can review it.",
    "review": "It waits for an operator's approval.",
}


class Receipt:
    """Its lists wait for the processor when one is first read, so a caller who reads none never waits."""

    def __init__(self, stack: Stack, entry_key: str) -> None:
        self._stack, self._key = stack, entry_key
        self._outcome: Outcome | None = None

    stored = property(lambda self: self.wait().stored)
    replaced = property(lambda self: self.wait().replaced)
    similar = property(lambda self: self.wait().similar)
    hidden_by = property(lambda self: self.wait().hidden_by)
    held = property(lambda self: self.wait().held)

    def wait(self, seconds: float = WAIT_SECONDS) -> Outcome:
        """Raises Failure if there is none by then. The statement is sent all the same."""
        if not self._stack.outputs.receipts:
            raise Failure("it was sent, but this stack gives no receipts; run `pulumi up` with this release")
        if self._outcome is None:
            if self._stack.still_pending([self._key], seconds):
                raise Failure(f"it was sent, but is not processed after {seconds:g} seconds; see `memctl status`")
            if (outcome := self._stack.receipt(self._key)) is None:
                raise Failure(
                    "it was processed, but its receipt is erased or over a day old, or this role lacks READ_RECORDS"
                )
            self._outcome = outcome
        return self._outcome


def in_words(outcome: Outcome) -> Iterator[str]:
    """A line for each thing, for a model or a person."""

    def listed(lead: str, notes: list[Kept]) -> Iterator[str]:
        for note in notes:
            limit = f"(only for {scope_words(note.scope)}) " if note.scope else ""
            yield f"{lead}: {quoted(limit + note.text)}{' (pinned)' * note.pinned}"

    yield from listed("Stored", outcome.stored)
    if not outcome.stored or outcome.held:
        yield _HELD[outcome.held] if outcome.held else "Nothing new holds: a later statement or an erasure outranks it."
    yield from listed("Replaced", outcome.replaced)
    yield from listed("Still recalled in its place", outcome.hidden_by)
    yield from listed("Similar, and still standing", outcome.similar)
    if any(not note.pinned for note in (*outcome.hidden_by, *outcome.similar)):
        yield "If one of those is out of date, retract its key, or say this again with that key in `replaces`."
