"""What the API must remember between requests: when a write was first made, and erasures that are asked for."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from agentcore_memory.schemas.text import digest
from processor.ledger.table import ConditionFailed, Key, Table

_ERASURES = "request#erasures"


class Erasure(NamedTuple):
    id: str
    actor: str
    topic: str
    """Empty for all of the actor."""
    asked: float


class Requests:
    def __init__(self, table: Table) -> None:
        self._table = table

    def first_time(self, actor: str, slot: str, mark: str, now: int, since: int = 0) -> int:
        """When this slot got this mark, unless that was before `since`. A retry then makes the very same write."""
        key, fields = _key(actor, slot), {"mark": mark, "made": now} | self._table.expiry()
        try:
            self._table.put(
                key, fields, "attribute_not_exists(pk) OR mark <> :mark OR made < :since", mark=mark, since=since
            )
        except ConditionFailed:
            return int(first["made"]) if (first := self._table.get(key)) else now
        return now

    def ask(self, erasure: Erasure) -> None:
        fields = {"actor": erasure.actor, "topic": erasure.topic, "asked": int(erasure.asked * 1000), "held_until": 0}
        self._table.put((_ERASURES, erasure.id), fields)

    def is_done(self, actor: str, id_: str) -> bool | None:
        """None if this actor has no such erasure."""
        waiting = self._table.get((_ERASURES, id_))  # first, since one is marked done before it stops waiting
        return True if self._table.get(_key(actor, id_)) else False if waiting and waiting["actor"] == actor else None

    def waiting(self) -> list[Erasure]:
        items = sorted(self._table.query(_ERASURES), key=lambda item: item["asked"])
        return [Erasure(item["sk"], item["actor"], item["topic"], int(item["asked"]) / 1000) for item in items]

    def taken(self, seconds: int) -> Iterator[Erasure]:
        """Each that nobody else is working on, for so long. Whoever dies leaves theirs to the next."""
        for erasure in self.waiting():
            with contextlib.suppress(ConditionFailed):
                now = int(self._table.now())
                self._table.update(
                    (_ERASURES, erasure.id),
                    "SET held_until = :until",
                    "held_until <= :now",
                    until=now + seconds,
                    now=now,
                )
                yield erasure

    def finish(self, erasure: Erasure) -> None:
        self._table.put(_key(erasure.actor, erasure.id), self._table.expiry())
        self._table.delete((_ERASURES, erasure.id))


def _key(actor: str, slot: str) -> Key:
    """A digest, since these outlast an erasure."""
    return f"request#{digest(actor, slot)}", "request"
