"""What the ledger notes about jobs: their observations until they are published, and then a receipt."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentcore_memory.schemas.text import digest
from processor.errors import ActorBusy
from processor.ledger.actors import Head, head_key
from processor.ledger.table import MAX_BODY_BYTES, ConditionFailed, Item, Key, Table, actor_partition, pack, unpack
from processor.truth.observations import Observation

_PREFIX = "job#"
_UNTAKEN = "attribute_not_exists(pk) OR attribute_exists(claimed)"


class Progress(NamedTuple):
    head: Head
    done: bool
    observations: list[Observation] | None
    """None unless they are stored, and not yet published."""

    @property
    def is_new(self) -> bool:
        return not self.done and self.observations is None


class Jobs:
    def __init__(self, table: Table) -> None:
        self._table = table

    def look_up(self, actor: str, job: str) -> Progress:
        found = self._table.get_many([head_key(actor), _key(actor, job)])
        item = found.get(_key(actor, job), {})
        stored = self._read(actor, item) if "body" in item else None
        return Progress(Head.of(found.get(head_key(actor))), bool(item) and _is_receipt(item), stored)

    def store(self, actor: str, job: str, observations: list[Observation], head: Head, *, keep_open: bool) -> Progress:
        """The first extraction to be stored counts, since a model may answer a second one differently.

        Without observations the job is done, unless it is kept open.
        """
        try:
            if not (observations or keep_open):
                self._table.put(_key(actor, job), self._table.expiry(), _UNTAKEN)
                return Progress(head, True, None)
            self._fill(actor, job, pack(observations), head.erasures)
        except ConditionFailed:
            if (receipt := self.look_up(actor, job)).is_new:
                raise ActorBusy("something of this actor's was erased while the job was read") from None
            return receipt
        return Progress(head, False, observations)

    def finish(self, actor: str, job: str) -> None:
        """Leaves a receipt without the person's words."""
        for name in self._table.put(_key(actor, job), self._table.expiry()).get("parts", ()):
            self._table.delete(_key(actor, name))

    def done(self, actor: str, jobs: Iterable[str]) -> set[str]:
        items = self._table.get_many([_key(actor, job) for job in jobs]).values()
        return {item["sk"].removeprefix(_PREFIX) for item in items if _is_receipt(item)}

    def seen_any(self, actor: str) -> bool:
        return any(self._table.query(actor_partition(actor), _PREFIX))

    def unpublished(self, actor: str) -> Iterator[Observation]:
        for item in self._table.query(actor_partition(actor), _PREFIX):
            yield from self._read(actor, item) if "parts" in item else ()

    def erase(self, actor: str, *, receipts: bool) -> None:
        """A job that is not done then reads its payload again."""
        for item in list(self._table.query(actor_partition(actor), _PREFIX)):
            if receipts or not _is_receipt(item):
                self._table.delete((item["pk"], item["sk"]))

    def note_erased_payload(self, key: str) -> None:
        self._table.put(_payload_key(key), self._table.expiry())

    def payload_was_erased(self, key: str) -> bool:
        return self._table.get(_payload_key(key)) is not None

    def _fill(self, actor: str, job: str, body: bytes, erasures: int) -> None:
        """Words go only into items that were claimed before the count of erasures was seen to be the same.

        An erasure counts itself and then deletes the claims, so it is either noticed here or makes a write fail.
        """
        first, *rest = (body[start : start + MAX_BODY_BYTES] for start in range(0, len(body), MAX_BODY_BYTES))
        parts = {f"{job}#{hashlib.sha256(part).hexdigest()[:32]}": part for part in rest}
        claim = {"claimed": erasures} | self._table.expiry()
        self._table.put(_key(actor, job), claim, _UNTAKEN)
        for name in parts:
            self._table.update(_key(actor, name), "SET claimed = :claimed, expires = :expires", "", **claim)
        if Head.of(self._table.get(head_key(actor))).erasures != erasures:
            raise ConditionFailed
        items = {name: {"body": part} | claim for name, part in parts.items()}
        for name, fields in (items | {job: {"body": first, "parts": list(parts)} | self._table.expiry()}).items():
            self._table.put(_key(actor, name), fields, "claimed = :erasures", erasures=erasures)

    def _read(self, actor: str, item: Item) -> list[Observation]:
        keys = [_key(actor, name) for name in item["parts"]]
        if len(parts := self._table.get_many(keys)) < len(keys):
            raise ActorBusy("another worker has just finished this job")
        return unpack(
            b"".join(bytes(part["body"]) for part in [item, *map(parts.__getitem__, keys)]), list[Observation]
        )


def _is_receipt(item: Item) -> bool:
    return not {"body", "claimed"} & item.keys()


def _key(actor: str, job: str) -> Key:
    return actor_partition(actor), _PREFIX + job


def _payload_key(key: str) -> Key:
    return f"payload#{digest(key)}", "erased"
