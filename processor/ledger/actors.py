"""An actor's head item: who may write their memory now, and when they were erased."""

import contextlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from processor.errors import ActorBusy
from processor.ledger.table import LEDGER_FORMAT, ConditionFailed, Item, Key, Table, actor_partition


class Head(NamedTuple):
    erased_at: int = 0
    unfinished: frozenset[str] = frozenset()
    """Runs that took the lease and may have left a create unanswered."""
    forgot_at: int = 0
    """The latest erasure, be it of the actor or of one key."""
    erasures: int = 0
    """Rises before each sweep of the actor's jobs."""

    @classmethod
    def of(cls, item: Item | None) -> "Head":
        item = item or {}
        erased_at, forgot_at, erasures = (int(item.get(name, 0)) for name in ("erased_at", "forgot_at", "erasures"))
        return cls(erased_at, frozenset(item.get("unfinished", ())), max(erased_at, forgot_at), erasures)


def head_key(actor: str) -> Key:
    return actor_partition(actor), "head"


class Actors:
    def __init__(self, table: Table) -> None:
        self._table = table

    def head(self, actor: str) -> Head:
        return Head.of(self._table.get(head_key(actor)))

    def exists(self, actor: str) -> bool:
        return self._table.get(head_key(actor)) is not None

    def everyone(self) -> Iterator[str]:
        return (partition.removeprefix(actor_partition("")) for partition in self._table.partitions("head"))

    def lease(self, actor: str, run: str, until: float) -> Head:
        """Taking the lease also notes the run as unfinished, so a crash needs no write to be found."""
        return Head.of(
            self._update(
                actor,
                "SET holder = :run, held_until = :until, fmt = if_not_exists(fmt, :fmt) ADD unfinished :runs",
                "attribute_not_exists(holder) OR holder = :run OR held_until < :now",
                run=run,
                runs={run},
                until=int(until),
                now=int(self._table.now()),
                fmt=LEDGER_FORMAT,
            )
        )

    def renew(self, actor: str, run: str, until: float) -> None:
        self._update(actor, "SET held_until = :until", "holder = :run", run=run, until=int(until))

    def settle(self, actor: str, run: str, others: frozenset[str]) -> None:
        self._update(actor, "DELETE unfinished :others", "holder = :run", run=run, others=set(others))

    def release(self, actor: str, run: str, *, finished: bool) -> None:
        with contextlib.suppress(ActorBusy):  # already released, by a call whose reply was lost
            if finished:
                change = "REMOVE holder, held_until DELETE unfinished :runs"
                self._update(actor, change, "holder = :run", run=run, runs={run})
            else:
                self._update(actor, "REMOVE holder, held_until", "holder = :run", run=run)

    def mark(self, actor: str, field: Literal["erased_at", "forgot_at"], at: int) -> None:
        with contextlib.suppress(ActorBusy):  # marked with a later time already
            change = f"SET {field} = :at, fmt = if_not_exists(fmt, :fmt)"
            self._update(actor, change, f"attribute_not_exists({field}) OR {field} < :at", at=at, fmt=LEDGER_FORMAT)

    def count_erasure(self, actor: str) -> None:
        self._update(actor, "ADD erasures :one", "", one=1)

    def _update(self, actor: str, change: str, condition: str, **values: object) -> Item:
        try:
            return self._table.update(head_key(actor), change, condition, **values)
        except ConditionFailed:
            raise ActorBusy("another worker is writing this actor's memory") from None
