"""A topic item: all that was said about one key, or one passage, and the records that stand for it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import msgspec

from agentcore_memory.schemas.scopes import Cell, identity
from processor.errors import ActorBusy
from processor.ledger.table import ConditionFailed, Item, Key, Table, actor_partition, pack, unpack
from processor.truth.forgetting import Span
from processor.truth.observations import PASSAGE, Observation
from processor.truth.passages import place_of

_PREFIX = "topic#"
_TIMER = "topic"


class Published(msgspec.Struct, frozen=True):
    slot: str = ""
    """Empty once the record is being deleted, so that it is never used again."""
    digest: str = ""
    """Empty while a write is under way, so that one of unknown outcome is repeated."""


class Topic(msgspec.Struct, frozen=True, omit_defaults=True):
    observations: tuple[Observation, ...] = ()
    records: dict[str, Published] = {}
    forgotten_at: int = 0
    version: int = 0
    forgotten_scopes: tuple[tuple[Cell, int], ...] = ()
    forgotten_spans: tuple[Span, ...] = ()
    """Where the forgotten words were said, so that a backfill does not learn them again under another key."""
    due: int = 0
    """When it must be looked at again, even if nothing is said."""

    @property
    def erasures(self) -> set[int]:
        """Their times."""
        return {self.forgotten_at, *(at for _, at in self.forgotten_scopes)} - {0}

    @property
    def erased_spans(self) -> tuple[Span, ...]:
        """Format 1 did not note where, so its mark covers all before it."""
        return self.forgotten_spans or ((Span(None, 0, self.forgotten_at),) if self.forgotten_at else ())

    def cutoff(self, cell: Cell) -> int:
        """What was said of this scope until then is forgotten."""
        return max([self.forgotten_at, *(at for gone, at in self.forgotten_scopes if gone == identity(cell))])


class Topics:
    def __init__(self, table: Table) -> None:
        self._table = table

    def read(self, actor: str, ids: Collection[str]) -> dict[str, Topic]:
        """Ids that the ledger lacks come back as empty topics."""
        found = _by_id(self._table.get_many([_key(actor, id_) for id_ in ids]).values())
        return {id_: found.get(id_, Topic()) for id_ in ids}

    def read_all(self, actor: str) -> dict[str, Topic]:
        return _by_id(self._table.query(actor_partition(actor), _PREFIX))

    def read_passages(self, actor: str) -> dict[str, Topic]:
        """With the topic of strikes."""
        return _by_id(self._table.query(actor_partition(actor), PASSAGE))

    def passages_from(self, actor: str, session: str, at: int) -> Iterator[tuple[str, Topic]]:
        """Those of a session that end at that time or later, in order."""
        for item in self._table.between(actor_partition(actor), place_of(session, at), f"{place_of(session)}~"):
            yield from _by_id([item]).items()

    def read_recent(self, actor: str, limit: int) -> dict[str, Topic]:
        keys = self._table.recent(actor_partition(actor), limit)
        return self.read(actor, [sort_key.removeprefix(_PREFIX) for _, sort_key in keys])

    def due(self, by: int, limit: int) -> dict[str, list[str]]:
        """Ids by actor, from an index that holds only topics with a time."""
        found = defaultdict(list)
        for partition, sort_key in self._table.due(_TIMER, by, limit):
            found[partition.removeprefix(actor_partition(""))].append(sort_key.removeprefix(_PREFIX))
        return found

    def write(self, actor: str, id_: str, topic: Topic) -> Topic:
        """Only over the version that was read, which stops a worker that slept through the end of its lease."""
        condition = "version = :read" if topic.version else "attribute_not_exists(pk) OR version = :read"
        stored = msgspec.structs.replace(topic, version=topic.version + 1)
        touched = max((seen.at for seen in topic.observations), default=0)
        try:
            if not (topic.observations or topic.records or topic.forgotten_at or topic.forgotten_scopes):
                self._table.delete(_key(actor, id_), condition, read=topic.version)
                return Topic()
            fields: Item = {"version": stored.version, "body": pack(stored)}
            fields |= {} if id_.startswith(PASSAGE) else {"touched": touched}  # so the index has only keys
            fields |= {"timer": _TIMER, "due": topic.due} if topic.due else {}
            self._table.put(_key(actor, id_), fields, condition, read=topic.version)
        except ConditionFailed:
            raise ActorBusy("a ledger item changed after it was read") from None
        return stored


def _key(actor: str, id_: str) -> Key:
    return actor_partition(actor), id_ if id_.startswith(PASSAGE) else _PREFIX + id_


def _by_id(items: Iterable[Item]) -> dict[str, Topic]:
    return {item["sk"].removeprefix(_PREFIX): unpack(item["body"], Topic) for item in items}
