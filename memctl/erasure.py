"""Forgetting a person, or one thing about them. Every step can be repeated, so a crashed run is simply run again."""

import functools
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from botocore.exceptions import BotoCoreError, ClientError

from memctl import traces
from memctl.errors import Failure
from memctl.holdings import Holding, Holdings
from memctl.stack import Stack
from memctl.writing import as_writer, persistently
from processor.findings import edge_key
from processor.ledger.topics import Topic
from processor.observations import topic_id
from processor.own_words import CLOCK_SKEW_MS
from processor.publish import publish
from processor.reconcile import repair
from processor.run import Run
from processor.scope import Cell, identity

LAG_SECONDS = 120
"""Users have seen lists lag writes by 87 seconds."""
MAX_PASSES = 5


@dataclass(frozen=True)
class Survey:
    """All that is held of an actor."""

    records: list[Holding]
    events: list[traces.Event]
    payloads: list[str]
    topics: dict[str, Topic]

    @classmethod
    def of(cls, holdings: Holdings) -> Self:
        stack, actor = holdings.stack, holdings.actor
        topics = stack.backend.ledger.topics.read_all(actor)
        return cls(holdings.everything(), list(traces.events(holdings)), traces.payloads(stack, actor), topics)

    @property
    def counts(self) -> dict[str, int]:
        ids = {holding.record.id for holding in self.records}.union(*(topic.records for topic in self.topics.values()))
        return {
            "records": len(ids),
            "events": len(self.events),
            "payloads": len(self.payloads),
            "keys": len(self.topics),
        }


def erase_actor(holdings: Holdings, found: Survey, lag_seconds: float, tell: Callable[[str], None]) -> None:
    stack, actor, ledger = holdings.stack, holdings.actor, holdings.stack.backend.ledger
    # First, so that from here on no job can store anything that was said until now.
    erased_at = _now(stack, found.topics.values(), found.events)
    ledger.actors.mark_erased(actor, erased_at)
    tell("Deleting events and payloads")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(functools.partial(traces.delete_event, stack, actor), found.events))
    _delete_payloads(stack, found.payloads)
    ledger.jobs.erase(actor)
    tell("Deleting records")
    _delete_records(holdings)
    for _ in range(MAX_PASSES):
        tell(f"Waiting {lag_seconds:g} seconds for records that lists do not show yet")
        stack.wait(lag_seconds)
        _delete_payloads(stack, traces.payloads(stack, actor, begun_by=erased_at))
        if not _delete_records(holdings):
            break
    else:
        raise Failure(f"new records of {actor} keep appearing; stop their agent, and run this again")
    _check_graph(stack, actor)


def erase_key(stack: Stack, actor: str, topic: str, cells: Collection[Cell] | None = None) -> None:
    """All of a key, or some of its scopes."""
    at = _now(stack, stack.backend.ledger.topics.read(actor, [topic]).values())
    only = set(map(identity, cells or ()))

    def change(run: Run) -> None:
        draft = run.open(actor)
        draft.read([topic])
        draft.unquote(
            [seen for seen in draft.topics[topic].observations if cells is None or identity(seen.cell) in only]
        )
        run.save(draft)  # first, since afterwards nothing says which words they were
        draft.forget(topic, at) if cells is None else draft.forget_scopes(topic, cells, at)
        publish(run)
        if topic in draft.errors:
            raise draft.errors[topic]

    as_writer(stack, change)
    stack.backend.followups.sync_graph(actor, [topic])


def finish_key(stack: Stack, actor: str, key: str) -> bool:
    """For a run that ended between the ledger and the records. False if this key was never forgotten."""
    ends = key.split()
    ids = [topic_id(key), *([topic_id(edge_key(*ends))] if len(ends) == 3 else [])]
    forgotten = [id_ for id_, topic in stack.backend.ledger.topics.read(actor, ids).items() if topic.forgotten_at]
    for id_ in forgotten:
        erase_key(stack, actor, id_)
    return bool(forgotten)


def erase_records(stack: Stack, ids: Sequence[str]) -> None:
    """Records that the ledger does not know."""
    left = list(ids)

    def attempt() -> None:
        failed = stack.records.delete(left).failed
        left[:] = failed
        for error in failed.values():
            raise error

    persistently(stack, attempt)


def _now(stack: Stack, topics: Collection[Topic], events: Sequence[traces.Event] = ()) -> int:
    """By this machine's clock, which an agent beside a sandbox shares, but no earlier than anything already said."""
    said = [max(seen.at, seen.earliest) / 1000 for topic in topics for seen in topic.observations]
    latest = min(max([0, *said, *(event.at for event in events)]), stack.now() + CLOCK_SKEW_MS / 1000)
    return int(max(time.time(), latest) * 1000) + 1


def _delete_payloads(stack: Stack, keys: Sequence[str]) -> None:
    for key in keys:
        stack.backend.ledger.jobs.note_erased_payload(key)  # or its job would end as a dead letter
        stack.client("s3").delete_object(Bucket=stack.outputs.bucket_name, Key=key)


def _delete_records(holdings: Holdings) -> bool:
    """False if there were none. The processor's own go through the ledger, which spares those learned since."""
    stack, actor = holdings.stack, holdings.actor
    mended = as_writer(stack, lambda run: repair(run, actor))
    stack.backend.followups.sync_graph(actor)
    others = [holding.record.id for holding in persistently(stack, holdings.everything) if not holding.ours]
    erase_records(stack, others)
    return bool(mended or others)


def _check_graph(stack: Stack, actor: str) -> None:
    if not stack.graph:
        return
    try:
        left = stack.graph.edges(actor).keys() - stack.backend.ledger.topics.read_all(actor).keys()
    except (BotoCoreError, ClientError):
        raise Failure(
            "all else is erased, but the graph does not answer; its part is queued, so run this again later"
        ) from None
    if left:
        raise Failure("all else is erased, but the graph still has edges; see `memctl status`, and run this again")
