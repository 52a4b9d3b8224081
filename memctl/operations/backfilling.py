"""Learning afresh from the events that the Memory still holds."""

import contextlib
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, NamedTuple

import platformdirs

from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import events, inbox, records, scopes
from agentcore_memory.schemas.text import digest, fold
from memctl.operations.importing import characters
from processor.admin.conversations import listed
from processor.admin.stack import Stack


class Change(NamedTuple):
    kind: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None


@contextlib.contextmanager
def label(stack: Stack, *work: str | None) -> Iterator[str]:
    """A new one for each rereading, kept on this machine until that is done so that an interrupted one resumes.

    One made from the settings alone would do nothing after a change back to earlier ones, or of an extractor's code.
    """
    outputs = stack.outputs
    settings = digest(outputs.learning, outputs.scopes, outputs.known_keys, version("agentcore-memory"))[:12]
    folder = platformdirs.user_state_path("agentcore-memory", ensure_exists=True)
    note = folder / f"backfill-{digest(outputs.memory_id, outputs.endpoint, work)}"
    if not (note.exists() and note.read_text().startswith(settings)):
        note.write_text(f"{settings}-{uuid.uuid4().hex[:12]}")
    yield note.read_text()
    note.unlink(missing_ok=True)


@dataclass(frozen=True)
class Backfill:
    stack: Stack
    label: str
    on_session: Callable[[], object] = lambda: None
    counts: Counter[str] = field(default_factory=Counter)

    def jobs(self, actor: str) -> Iterator[inbox.Conversation]:
        erased_at = self.stack.admin.erased_at(actor)
        cut, replies = events.Cut(self.stack.outputs.message_trigger), bool(self.stack.outputs.passage_retention_days)
        for session in ActorRecords(self.stack, actor).sessions():
            said = sorted(events.messages(listed(self.stack, actor, session, payloads=True)), key=lambda m: m.at)
            kept = [message for message in said if message.at > erased_at]
            self.counts.update(sessions=bool(said), messages=len(said), before_erasure=len(said) - len(kept))
            for job in events.windows(session, kept, cut, relearn=self.label, replies=replies):
                self.counts.update(jobs=1, characters=characters(job))
                yield job
            self.on_session()


def changes(before: Sequence[dict[str, Any]], after: Sequence[dict[str, Any]]) -> list[Change]:
    """Scope by scope, since records that share a value are merged and split."""
    old, new = _by_scope(before), _by_scope(after)
    cells: dict[tuple[str, str | None, str | None], list[tuple[str, scopes.Cell]]] = defaultdict(list)
    for place in sorted(old.keys() | new.keys()):
        was, will_be = (fold(side[place].get("value", "")) if place in side else None for side in (old, new))
        if was != will_be:
            cells[place[0], was, will_be].append(place)
    found = []
    for (key, was, will_be), places in cells.items():
        kind = "added" if was is None else "ended" if will_be is None else "changed"
        for scope in scopes.combine(dict.fromkeys(cell for _, cell in places)):
            place = (key, next(iter(scopes.cells(scope))))
            found.append(Change(kind, *(_within(side.get(place), scope) for side in (old, new))))
    return found


def _by_scope(contents: Sequence[dict[str, Any]]) -> dict[tuple[str, scopes.Cell], dict[str, Any]]:
    return {(records.key_of(c), cell): c for c in contents for cell in scopes.cells(c.get("applies_when", {}))}


def _within(content: dict[str, Any] | None, scope: dict[str, list[str]]) -> dict[str, Any] | None:
    return content | {"applies_when": scope} if content and "key" in content else content
