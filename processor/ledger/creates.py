"""Create calls, written down before they are made, so that one whose reply is lost can be replayed."""

from typing import Any

import msgspec

from processor.ledger.table import ConditionFailed, Key, Table, pack, unpack
from processor.ledger.topics import Published


class Destination(msgspec.Struct, frozen=True):
    """Where a new record's id belongs."""

    actor: str
    topic: str
    published: Published


class Create(msgspec.Struct, frozen=True, kw_only=True):
    """One BatchCreateMemoryRecords call, for any number of actors."""

    run: str
    token: str
    written_at: int
    destinations: dict[str, Destination]
    """By requestIdentifier."""
    records: list[dict[str, Any]]
    """The exact body. Emptied once the outcome is stored."""
    ids: dict[str, str] = {}

    @property
    def actors(self) -> set[str]:
        return {destination.actor for destination in self.destinations.values()}


class Creates:
    def __init__(self, table: Table) -> None:
        self._table = table

    def begin(self, create: Create) -> None:
        self._table.put(_key(create), {"body": pack(create)})

    def end(self, create: Create) -> None:
        self._table.delete(_key(create))

    def left_by(self, run: str) -> list[Create]:
        return [unpack(item["body"], Create) for item in self._table.query(f"run#{run}")]

    def resolve(self, create: Create, ids: dict[str, str]) -> Create:
        """Stores the outcome for the other actors in the call. If two replay at once, the first outcome counts."""
        resolved = msgspec.structs.replace(create, records=[], ids=ids)
        fields = {"body": pack(resolved), "resolved": True} | self._table.expiry()
        try:
            self._table.put(_key(create), fields, "attribute_not_exists(resolved)")
        except ConditionFailed:
            return next((stored for stored in self.left_by(create.run) if stored.token == create.token), resolved)
        return resolved


def _key(create: Create) -> Key:
    return f"run#{create.run}", create.token
