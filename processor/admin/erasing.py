"""The ledger's part in erasure. Every step can be repeated."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import msgspec

from agentcore_memory.schemas import inbox, receipts
from agentcore_memory.schemas.records import edge_key
from agentcore_memory.schemas.scopes import Cell, identity
from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.times import CLOCK_SKEW_MS
from agentcore_memory.stack import Stack
from processor.admin.patience import as_writer, persistently
from processor.intake.payload import fingerprint, messages
from processor.language.words import subject
from processor.publishing import filing
from processor.publishing.graph import Graph, edges_of
from processor.publishing.publish import publish
from processor.publishing.reconcile import repair
from processor.publishing.writer import Backend, Writer
from processor.truth.forgetting import Watermark
from processor.truth.observations import PASSAGE, Observation, topic_id
from processor.truth.passages import strike, strikes_for

Sessions = Mapping[str, Sequence[Mapping[str, Any]]]
"""The events, with their payloads, of each session that may still have a window to come."""


@dataclass(frozen=True)
class Eraser:
    stack: Stack
    backend: Backend
    graph: Graph | None

    def begun(self, actor: str, topic: str, asked: int) -> int:
        """The time up to which an earlier attempt at this request erased; 0 if there was none."""
        ledger = self.backend.ledger
        at = ledger.topics.read(actor, [topic])[topic].forgotten_at if topic else ledger.actors.head(actor).erased_at
        return at if at >= asked else 0

    def close_the_past(self, actor: str, live: Sessions, at: int = 0) -> int:
        """From here on no job can store anything that was said until now, or until `at`. Returns that time."""
        at = at or self._watermark(actor, live)
        self.backend.ledger.actors.mark(actor, "erased_at", at)
        self._sweep_jobs(actor, receipts=True)
        return at

    def erase_key(self, actor: str, topic: str, cells: Collection[Cell] | None, live: Sessions, until: int = 0) -> None:
        """All of a key, or some of its scopes. With `until`, what was said later stays."""
        at, only = until or self._watermark(actor, live), set(map(identity, cells or ()))
        self.backend.ledger.actors.mark(actor, "forgot_at", at)

        def change(writer: Writer) -> None:
            copy = writer.open(actor)
            copy.read([topic, PASSAGE])
            said = [*copy.topics[topic].observations, *self.backend.ledger.jobs.unpublished(actor)]
            gone = [seen for seen in said if seen.topic == topic and (not only or identity(seen.cell) in only)]
            gone = [seen for seen in gone if not until or seen.earliest <= until]
            strikes = strikes_for(gone, at, whole_key=not cells)
            if filing.is_struck(copy, copy.topics[topic]):  # and stays so, though this run may find nothing
                strikes.add(strike([PASSAGE], at))
            self._strike_out(writer, actor, strikes)
            copy.unquote(gone, but=topic)
            writer.save(copy)  # first, since afterwards nothing says which words they were
            copy.forget(topic, cells, gone, at)
            publish(writer)
            if topic in copy.errors:
                raise copy.errors[topic]

        as_writer(self.stack, self.backend, change)
        self._sweep_jobs(actor, receipts=False)
        self._erase_receipts(actor)
        self.backend.deferred.sync_graph(actor, [topic])

    def erase_words(self, actor: str, words: str, live: Sessions) -> None:
        """Every sentence of the passages that holds all of them."""
        at = self._watermark(actor, live)
        self.backend.ledger.actors.mark(actor, "forgot_at", at)
        strikes = [strike(subject(words, whole=False), at)]
        as_writer(self.stack, self.backend, lambda writer: self._strike_out(writer, actor, strikes))
        self._sweep_jobs(actor, receipts=False)

    def sentences_with(self, actor: str, words: str) -> list[str]:
        """Those that `erase_words` would take."""
        if not (sought := subject(words, whole=False)):
            return []
        copy = self.backend.copy_of(actor, self.backend.ledger.actors.head(actor).erased_at)
        left = filing.after(copy, copy.read_all_passages(), [strike(sought, copy.now + CLOCK_SKEW_MS)])
        changed = ((old, new) for old, new in left.items() if old != new)
        return [one.strip() for old, new in changed for one in sentences(old.value) if one.strip() not in new.value]

    def forgotten(self, actor: str, key: str, cells: Collection[Cell] | None) -> str | None:
        """The topic of a key that was forgotten before, perhaps by a run that did not end."""
        ends = key.split()
        ids = [topic_id(key), *([topic_id(edge_key(*ends))] if len(ends) == 3 else [])]
        for id_, topic in self.backend.ledger.topics.read(actor, ids).items():
            if all(map(topic.cutoff, cells)) if cells else topic.forgotten_at:
                return id_
        return None

    def note_erased_payload(self, key: str) -> None:
        self.backend.ledger.jobs.note_erased_payload(key)

    def erase_own_records(self, actor: str) -> bool:
        """False if there were none. They go through the ledger, which spares those learned since."""
        mended = as_writer(self.stack, self.backend, lambda writer: repair(writer, actor))
        self._erase_receipts(actor)
        self.backend.deferred.sync_graph(actor)
        return bool(mended)

    def erase_records(self, ids: Sequence[str]) -> None:
        """Records that the ledger does not know."""
        left = list(ids)

        def attempt() -> None:
            failed = self.backend.store.delete(left).failed
            left[:] = failed
            for error in failed.values():
                raise error

        persistently(self.stack, attempt)

    def graph_is_behind(self, actor: str) -> bool:
        if not self.graph:
            return False
        ledger = self.backend.ledger
        wanted = edges_of(ledger.topics.read_all(actor), self.backend.policy.terms, ledger.now_ms())
        return bool(self.graph.edges(actor).keys() - wanted.keys())

    def _strike_out(self, writer: Writer, actor: str, strikes: Collection[Observation]) -> None:
        copy = writer.open(actor)
        ids = filing.strike_out(copy, strikes)
        publish(writer)
        for id_ in ids & copy.errors.keys():
            raise copy.errors[id_]

    def _watermark(self, actor: str, live: Sessions) -> int:
        """Now, but no earlier than anything stored, in case this machine's clock is behind."""
        ledger = self.backend.ledger
        topics = ledger.topics.read_all(actor) | ledger.topics.read_passages(actor)
        stored = (seen.earliest for topic in topics.values() for seen in topic.observations)
        latest, now = max(stored, default=0), ledger.now_ms()
        at = max(now, min(latest, now + CLOCK_SKEW_MS))
        for session, events in live.items():
            items = (item.get("conversational", item) for event in events for item in event["payload"])
            said = list(messages(msgspec.Raw(json.dumps(item).encode()) for item in items))
            times = [
                *(round(event["eventTimestamp"].timestamp() * 1000) for event in events),
                *(m.at or 0 for m in said),
            ]
            mark = Watermark(at, max(times, default=0), frozenset(fingerprint(session, message) for message in said))
            ledger.sessions.note_watermark(actor, session, mark)
        return at

    def _sweep_jobs(self, actor: str, *, receipts: bool) -> None:
        self.backend.ledger.actors.count_erasure(actor)
        self.backend.ledger.jobs.erase(actor, receipts=receipts)

    def _erase_receipts(self, actor: str) -> None:
        """After a turn with the lease, under which they are written."""
        s3, bucket = self.stack.client("s3"), self.stack.outputs.bucket_name
        for sender in get_args(inbox.Sender):
            for page in s3.get_paginator("list_objects_v2").paginate(
                Bucket=bucket, Prefix=receipts.prefix(sender, actor)
            ):
                for found in page.get("Contents", ()):
                    s3.delete_object(Bucket=bucket, Key=found["Key"])
