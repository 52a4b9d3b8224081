"""One remembered thing, whichever strategy keeps it."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Self

import msgspec

from agentcore_memory.reading.actor_records import OwnedRecord
from agentcore_memory.reading.wording import gist, statement
from agentcore_memory.schemas.records import handle_of, is_free, key_of, standing
from agentcore_memory.schemas.text import clip

ITEM_BYTES = 600
"""Of a managed record. The processor's values are never cut."""
_UPDATED = "x-amz-agentcore-memory-updatedAt"


class _Fields(msgspec.Struct):
    """Records of format 1 have only the first four."""

    applies_when: dict[str, list[str]] = {}
    category: str = ""
    confidence: float | None = None
    source_sessions: list[str] = []
    origin: str = "said"
    as_of: date | None = None
    pinned: bool = False
    until: datetime | None = None
    may_outdate: list[str] = []
    words: str = ""


@dataclass(frozen=True, kw_only=True)
class Note:
    text: str
    source: str
    """The strategy, such as `CustomMemoryProcessor` or `SemanticFacts`."""
    group: str | None = None
    """None for the person's own."""
    id: str = ""
    """Its record's. Empty for what the session has just been told."""
    key: str | None = None
    """What `remember` and `retract` take. Managed records have none."""
    value: str = ""
    scope: Mapping[str, Sequence[str]] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    confidence: float | None = None
    sessions: tuple[str, ...] = ()
    origin: str = "said"
    as_of: date | None = None
    """When it was last stated."""
    written: date | None = None
    """When its record was."""
    pinned: bool = False
    until: datetime | None = None
    may_outdate: tuple[str, ...] = ()
    """The marks of earlier notes that it may have replaced."""
    in_doubt: bool = False
    """A later note that applies too may have replaced it."""
    words: str = ""
    """What was said or told, where that says it all and the key need not be shown."""
    relevance: float = field(default=0, compare=False)
    """To the query, from 0 for no match to 1."""

    @classmethod
    def of(cls, held: OwnedRecord, group: str | None = None, session: str | None = None) -> Self:
        summary = held.record.summary
        written = summary.get("metadata", {}).get(_UPDATED, {}).get("dateTimeValue") or summary["createdAt"]
        day, id_ = written.astimezone(UTC).date(), held.record.id
        with contextlib.suppress(msgspec.ValidationError):  # edited by hand, so read as anyone else's
            if ours := held.ours:
                fields = msgspec.convert(ours, _Fields)
                return cls(
                    text=statement(ours),
                    source=held.strategy,
                    group=group,
                    id=id_,
                    key=str(key_of(ours)),
                    value=str(ours.get("value", "")),
                    words=fields.words or (str(ours["value"]) if is_free(str(ours.get("key"))) else ""),
                    scope=fields.applies_when,
                    categories=(fields.category,) if fields.category else (),
                    confidence=fields.confidence,
                    sessions=tuple(fields.source_sessions),
                    origin=fields.origin,
                    as_of=fields.as_of,
                    written=day,
                    pinned=fields.pinned,
                    may_outdate=tuple(fields.may_outdate),
                    until=fields.until and fields.until.replace(tzinfo=fields.until.tzinfo or UTC),
                )
        content = held.content
        categories = content.get("categories") if isinstance(content, dict) else None
        return cls(
            text=clip(gist(content), ITEM_BYTES),
            source=held.strategy,
            group=group,
            id=id_,
            categories=tuple(map(str, categories)) if isinstance(categories, list) else (),
            sessions=(session,) if session else (),
            written=day,
        )

    @functools.cached_property
    def standing(self) -> int:
        """Above 0 for a standing order."""
        category = "constraint" * ("constraint" in self.categories)
        return standing({"pinned": self.pinned, "key": self.key, "value": self.value, "category": category})

    @property
    def handle(self) -> str | None:
        """A short name that `remember` and `retract` take in place of its key."""
        return self.key and handle_of(self.key)

    def has_ended(self, now: float) -> bool:
        return self.until is not None and self.until.timestamp() <= now

    def is_past_retention(self, now: float, days: int | None) -> bool:
        """A record has only the day of its last statement, so this is true up to a day late, and never early."""
        if not (days and self.as_of) or self.pinned:
            return False
        return (datetime.fromtimestamp(now, UTC).date() - self.as_of).days > days
