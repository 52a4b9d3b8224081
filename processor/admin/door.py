"""One stack's ledger, as an operator may use it."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from agentcore_memory.schemas import inbox, scopes
from agentcore_memory.schemas.namespaces import EDGES, PASSAGE_NAMESPACE, PROCESSOR
from agentcore_memory.stack import Stack
from processor.admin import history, reconciling, reviewing
from processor.admin.erasing import Eraser
from processor.errors import InvalidNotification
from processor.intake.inbox import job_id
from processor.job import read_notice
from processor.learning import Learner
from processor.ledger import Ledger, Table
from processor.ledger.failures import Failure
from processor.publishing.deferred import Deferred, Sweep
from processor.publishing.graph import Graph
from processor.publishing.records import Policy
from processor.publishing.store import RecordStore
from processor.publishing.writer import Backend
from processor.rehearsal import Rehearsal
from processor.timeouts import CLIENT_CONFIG
from processor.truth.observations import Observation, checked
from processor.truth.resolution import Truth
from processor.truth.retention import Terms
from processor.truth.timeline import last_moment


class Admin:
    def __init__(self, stack: Stack) -> None:
        """With the processor's timeouts, on which its leases depend."""
        outputs, self._stack = stack.outputs, stack
        self._ledger = Ledger(Table(stack.client("dynamodb", CLIENT_CONFIG), outputs.table_name, stack.now))
        days = (outputs.answer_retention_days, outputs.history_retention_days, outputs.passage_retention_days)
        self._terms = Terms(outputs.min_confidence, *days)
        past = outputs.passage_namespace or PASSAGE_NAMESPACE
        self.backend = Backend(
            ledger=self._ledger,
            store=RecordStore(stack.client("bedrock-agentcore", CLIENT_CONFIG), outputs.memory_id),
            deferred=Deferred(stack.client("sqs"), outputs.queue_url, outputs.graph_queue_url),
            policy=Policy(self._terms, outputs.namespaces[PROCESSOR], outputs.namespaces[EDGES], past),
        )
        graph_id = outputs.graph_id
        self.graph = Graph(stack.client("neptune-graph"), graph_id, outputs.memory_id) if graph_id else None
        self.requests = self._ledger.requests
        self.eraser = Eraser(stack, self.backend, self.graph)

    def knows(self, actor: str) -> bool:
        return self._ledger.actors.exists(actor)

    def actors(self) -> Iterator[str]:
        return self._ledger.actors.everyone()

    def erased_at(self, actor: str) -> int:
        """In epoch milliseconds; 0 if never. Nothing said before then can be learned."""
        return self._ledger.actors.head(actor).erased_at

    def stories(self, actor: str, *, unpublished: bool = False) -> dict[str, history.Story]:
        """By topic id, in the order of their keys. With `unpublished`, what unfinished jobs hold counts too."""
        topics = self._observations(actor)
        for seen in self._ledger.jobs.unpublished(actor) if unpublished else ():
            if not seen.of_passages:
                topics[seen.topic] = (*topics.get(seen.topic, ()), seen)
        return history.stories(topics, self._terms, self._ledger.now_ms())

    def export(self, actor: str) -> Iterator[dict[str, Any]]:
        """Each key's story, for a person to read, with the observations that restore it."""
        topics = self._observations(actor)
        for id_, story in history.stories(topics, self._terms, self._ledger.now_ms()).items():
            yield msgspec.to_builtins(story) | {"observations": msgspec.to_builtins(topics[id_])}

    def export_passages(self, actor: str) -> Iterator[dict[str, Any]]:
        """Each passage's lines, as the observations that restore it."""
        copy = self.backend.copy_of(actor, self.erased_at(actor))
        for lines in filter(None, (copy.topics[id_].observations for id_ in copy.read_all_passages())):
            yield {"session": lines[0].session, "observations": msgspec.to_builtins(lines)}

    def heard_live(self, actor: str, session: str) -> list[int]:
        """The times of a session's messages that are in passages, and were not imported."""
        stored = self._ledger.topics.passages_from(actor, session, 0)
        return [line.at for _, topic in stored for line in topic.observations if not line.imported]

    def review(self, actor: str, groups: Iterable[str] = ()) -> list[reviewing.Item]:
        own = self._truths(heard := self._observations(actor))
        found = [
            item for truth in own.values() for item in (*reviewing.items(truth), *reviewing.without_a_project(truth))
        ]
        found += reviewing.rivals([answer for truth in own.values() for answer in truth.answers])
        for group in sorted(set(groups) - {actor}):
            found += reviewing.against_group(own, heard, group, self._truths(self._observations(group)))
        return sorted(found, key=lambda item: (item.status, item.key))

    def decide(
        self, actor: str, items: Iterable[reviewing.Item], *, approve: bool, project: str = "", by: str | None = ""
    ) -> str:
        """Returns the key of the entry in the inbox. `by` is the member of staff, or None for the person themselves."""
        now = self._after_all(self._observations(actor))
        verdicts = (item.approved(now, project) if approve else item.rejected(now) for item in items)
        whose = {"origin": "agent"} if by is None else {"by": by}
        return self._send(actor, [msgspec.structs.replace(seen, **whose) for verdict in verdicts for seen in verdict])

    def unpin(self, actor: str, topic: str, scope: scopes.Scope) -> str | None:
        """None if nothing is pinned there."""
        topics = self._observations(actor)
        verdicts = reviewing.unpinned(self._truths(topics)[topic], scope, self._after_all(topics))
        return self._send(actor, verdicts) if verdicts else None

    @staticmethod
    def restorable(observations: list[dict[str, Any]], erased_at: int = 0) -> list[dict[str, Any]]:
        """Those that an erasure at that time leaves. Raises InvalidFinding for any that could not be stored."""
        return [
            fields
            for fields, seen in zip(observations, checked(observations), strict=True)
            if seen.earliest > erased_at
        ]

    def preview(
        self, actor: str, learner: Learner, entries: Iterable[inbox.Conversation]
    ) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The contents of the actor's records, before and after these were learned. Nothing is written."""
        head = self._ledger.actors.head(actor)
        unerased = functools.partial(self._ledger.sessions.unerased, head=head)
        rehearsal = Rehearsal(learner, self.backend.copy_of(actor, head.erased_at), unerased=unerased)
        before = rehearsal.contents()
        for entry in entries:
            rehearsal.hear(entry)
        return before, rehearsal.contents()

    def record_ids(self, actor: str) -> set[str]:
        topics = self._ledger.topics.read_all(actor) | self._ledger.topics.read_passages(actor)
        return {id_ for topic in topics.values() for id_ in topic.records}

    def finished(self, actor: str, keys: Iterable[str]) -> set[str]:
        """Those of these inbox keys whose entries were done in the last 15 days."""
        jobs = {job_id(key): key for key in keys}
        return {jobs[job] for job in self._ledger.jobs.done(actor, jobs)}

    def has_had_a_job(self, actor: str) -> bool:
        return self._ledger.jobs.seen_any(actor)

    def reconcile(self, actor: str, *, mend: bool) -> Iterator[dict[str, Any]]:
        return reconciling.reconcile(self._stack, self.backend, self.graph, actor, mend=mend)

    def failures(self) -> list[Failure]:
        """Of messages that are being retried, or are dead letters. Newest first."""
        return sorted(self._ledger.failures.all(), key=lambda failure: -failure.sent)

    def clear_failure(self, message_id: str) -> None:
        self._ledger.failures.clear(message_id)

    def was_erased(self, payload_key: str) -> bool:
        return self._ledger.jobs.payload_was_erased(payload_key)

    @staticmethod
    def location(body: str) -> tuple[str, str] | None:
        """The bucket and key that a queue message points at; None for a sweep. ValueError for anything else."""
        try:
            return None if isinstance(notice := read_notice(body), Sweep) else notice.location
        except InvalidNotification as error:
            raise ValueError(str(error)) from None

    def _observations(self, actor: str) -> dict[str, Sequence[Observation]]:
        """As they stand now, also where an erasure or a period has not been carried out yet."""
        copy = self.backend.copy_of(actor, self.erased_at(actor))
        copy.read_all()
        return {id_: topic.observations for id_, topic in copy.topics.items()}

    def _truths(self, topics: dict[str, Sequence[Observation]]) -> dict[str, Truth]:
        now = self._ledger.now_ms()
        return {id_: self._terms.resolve(seen, now) for id_, seen in topics.items()}

    def _after_all(self, topics: dict[str, Sequence[Observation]]) -> int:
        """Now, but after all that has arrived, in case this machine's clock is behind."""
        return max(self._ledger.now_ms(), last_moment(seen for said in topics.values() for seen in said) + 1)

    def _send(self, actor: str, observations: list[Observation]) -> str:
        entry = inbox.Observations(observations=msgspec.to_builtins(observations))
        return self._stack.send(inbox.Address("operator", actor), entry)
