"""Compare an actor's records with the ledger, and repair them. The only code that lists our records."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentcore_memory.schemas import passages, records
from agentcore_memory.schemas.namespaces import for_actor
from agentcore_memory.schemas.text import digest
from agentcore_memory.store import PAGE, Stored
from processor.ledger.topics import Published
from processor.publishing.publish import publish
from processor.publishing.working_copy import WorkingCopy
from processor.publishing.writer import Backend, Writer


class Difference(NamedTuple):
    kind: Literal["unpublished", "missing", "altered", "stray", "outdated", "unmarked"]
    """An outdated ledger item holds what an erasure or a retention period should have removed, or lacks its timer.

    An unmarked record is an earlier release's. Past a page of them, recall is quicker once they are written again.
    """
    topic: str | None = None
    record_id: str | None = None


def compare(backend: Backend, actor: str) -> list[Difference]:
    listed = _listed(backend, actor)
    return list(_differences(backend, backend.copy_of(actor, backend.ledger.actors.head(actor).erased_at), listed))


def repair(writer: Writer, actor: str) -> list[Difference]:
    """Returns what it mended, or raises if something is left."""
    backend = writer.backend
    listed = _listed(backend, actor)  # before the ledger is read, so that no new record can look like a stray
    copy = writer.open(actor)
    found = list(_differences(backend, copy, listed))
    for kind, topic, record_id in found:
        if topic and record_id:
            slot = copy.topics[topic].records[record_id].slot
            copy.note(topic, record_id, None if kind == "missing" else Published(slot))
    publish(writer)
    strays = [difference.record_id for difference in found if difference.kind == "stray" and difference.record_id]
    failed = backend.store.delete(strays).failed
    writer.metrics["StraysDeleted"] += len(strays) - len(failed)
    for error in (*copy.errors.values(), *failed.values()):
        raise error
    return found


def _listed(backend: Backend, actor: str) -> dict[str, Stored]:
    """By each record's own namespace, in case a listing reaches into `ann/x`'s for `ann`."""
    policy = backend.policy
    own = [
        for_actor(name, actor) for name in (policy.memory_namespace, policy.edge_namespace, policy.passage_namespace)
    ]
    return {record.id: record for name in own for record in backend.store.listed(name) if record.namespace == name}


def _differences(backend: Backend, copy: WorkingCopy, listed: dict[str, Stored]) -> Iterator[Difference]:
    """Lists lag, so whatever looks wrong in one is confirmed with Get."""
    copy.read_all()
    copy.read_all_passages()
    crowded = Counter(record.namespace for record in listed.values())
    topics, outdated = copy.topics, set(copy.unsaved())
    for id_, topic in topics.items():
        if any(copy.plan(id_)):
            yield Difference("unpublished", id_)
        elif id_ in outdated:
            yield Difference("outdated", id_)
        for record_id, published in topic.records.items():
            if not _matches(listed.get(record_id), published):
                if not (stored := backend.store.get(record_id)):
                    yield Difference("missing", id_, record_id)
                elif published.digest and not _matches(stored, published):
                    yield Difference("altered", id_, record_id)
            elif crowded[listed[record_id].namespace] > PAGE and _is_unmarked(listed[record_id], backend):
                yield Difference("unmarked", id_, record_id)
    known = {record_id for topic in topics.values() for record_id in topic.records}
    for record in listed.values():
        if (
            record.id not in known
            and (records.parse(record.text) or passages.parse(record.text))
            and backend.store.get(record.id)
        ):
            yield Difference("stray", record_id=record.id)


def _matches(stored: Stored | None, published: Published) -> bool:
    return stored is not None and digest(stored.namespace, stored.text) == published.digest


def _is_unmarked(stored: Stored, backend: Backend) -> bool:
    def lacks_it(record: Stored | None) -> bool:
        return record is not None and records.ORDINARY not in record.summary.get("metadata", {})

    content = records.parse(stored.text)
    return bool(
        content and not records.standing(content) and lacks_it(stored) and lacks_it(backend.store.get(stored.id))
    )
