"""Which writes a topic needs."""

from collections.abc import Iterable
from typing import NamedTuple

from processor.ledger.topics import Published
from processor.publishing.records import PAST, Record


class Plan(NamedTuple):
    creates: list[Record]
    updates: dict[str, Record]
    deletes: list[str]


def plan(wanted: Iterable[Record], published: dict[str, Published]) -> Plan:
    """The fewest writes that turn what is published into what is wanted. No record moves to the passages, or back."""
    records = list(wanted)
    now, past = (
        _plan(
            [record for record in records if record.slot.startswith(PAST) == is_past],
            {id_: known for id_, known in published.items() if known.slot.startswith(PAST) == is_past},
        )
        for is_past in (False, True)
    )
    return Plan(now.creates + past.creates, now.updates | past.updates, now.deletes + past.deletes)


def _plan(wanted: Iterable[Record], published: dict[str, Published]) -> Plan:
    spare = {id_: known for id_, known in published.items() if known.slot}
    changed = []
    for record in wanted:
        if same := next((id_ for id_, known in spare.items() if known.digest in (record.digest, record.former)), None):
            del spare[same]
        else:
            changed.append(record)
    slots = {known.slot for known in spare.values()}
    creates, updates = [], {}
    for record in sorted(changed, key=lambda record: record.slot not in slots):
        if spare:
            id_ = next((id_ for id_, known in spare.items() if known.slot == record.slot), next(iter(spare)))
            del spare[id_]
            updates[id_] = record
        else:
            creates.append(record)
    return Plan(creates, updates, [*spare, *(id_ for id_, known in published.items() if not known.slot)])
