"""What came of a statement. The processor leaves it in the bucket, for a day, if the entry asks for that."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import msgspec

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.records import key_of

ROOT = "receipts/"


class Kept(msgspec.Struct):
    key: str
    value: str
    """Empty for an edge, whose key says all."""
    scope: dict[str, list[str]] = {}
    pinned: bool = False

    @classmethod
    def of(cls, content: Mapping[str, Any]) -> Self:
        scope, pinned = content.get("applies_when", {}), content.get("pinned", False)
        return cls(key_of(dict(content)), content.get("value", ""), scope, pinned)

    @property
    def text(self) -> str:
        return f"{self.key} = {self.value}" if self.value else self.key


class Outcome(msgspec.Struct):
    stored: list[Kept] = []
    replaced: list[Kept] = []
    similar: list[Kept] = []
    """Notes that still stand. If one is out of date, name its key in `replaces`, or retract it."""
    hidden_by: list[Kept] = []
    """Answers to the same key that are recalled in its place, in their scopes."""
    held: Literal["pinned", "review"] | None = None
    """Why some of it has no effect yet."""
    records: dict[str, list[str]] = {}
    """By strategy, the ids of the records that its keys now have. Lists lag, and reading by id does not."""


def key_for(entry_key: str) -> str:
    return ROOT + entry_key.removeprefix(inbox.ROOT)


def prefix(sender: inbox.Sender, actor: str) -> str:
    return key_for(inbox.prefix(sender, actor))
