"""The path of a job. It is read and learned from alone, and merged and published with its batch."""

import functools
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import msgspec

from agentcore_memory.schemas import inbox, receipts
from agentcore_memory.schemas.times import CLOCK_SKEW_MS, DAY_MS
from processor.errors import InvalidEntry, noting
from processor.intake.conversation import Conversation
from processor.intake.inbox import Arrival, Posted
from processor.intake.payload import Notification, Window, messages
from processor.job import Batch, Job
from processor.known import Known
from processor.learning import Learner, passages_of
from processor.ledger.actors import Head
from processor.loading import load_job
from processor.publishing import filing
from processor.publishing.publish import publish
from processor.publishing.writer import Backend, Writer
from processor.receipts import outcome
from processor.settings import Settings
from processor.truth.observations import PASSAGE, Observation, checked

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


@dataclass(frozen=True)
class Pipeline:
    settings: Settings
    s3: "S3Client"
    learner: Learner
    backend: Backend

    def prepare(self, notice: Notification | Arrival, batch: Batch) -> Job | None:
        """Observations are stored before anything else is done, so a retry calls no model."""
        jobs = self.backend.ledger.jobs
        if not (job := load_job(notice, self.s3, self.settings, self.backend.ledger, self.learner)):
            return None
        progress = jobs.look_up(job.actor, job.id)
        if progress.is_new:
            found = self._learn(job, progress.head, batch)
            found = self._admit(found, job.actor, progress.head, batch.metrics)
            progress = jobs.store(job.actor, job.id, found, progress.head, keep_open=job.always_commits)
        job.may_be_erased = max(job.made_at - DAY_MS, 0) < progress.head.erased_at
        return batch.add(job, progress.observations)

    def _learn_from_talk(self, job: Job, window: Window, head: Head, batch: Batch) -> list[Observation]:
        batch.metrics["JobsWithoutText"] += not any(message.content.text for message in messages(window.items))
        unerased = functools.partial(self.backend.ledger.sessions.unerased, head=head)
        conversation = self.learner.hear(window, batch.metrics)  # the user's own words, redacted
        conversation = unerased(self._unlearned(conversation, job, batch))
        found = self._held(self.learner.observe(self._with_context(conversation, batch)))
        if self.settings.passage_retention_days:
            lines = passages_of(unerased(self.learner.transcribe(window)), conversation)
            imported = job.inbox_key.startswith(inbox.prefix("operator", job.actor))
            found += (msgspec.structs.replace(line, imported=imported) for line in lines)
        return found

    def commit(self, jobs: dict[str, Job], writer: Writer) -> dict[str, Exception]:
        """Returns the errors, under the names that the jobs were given."""
        errors: dict[str, Exception] = {}
        for name, job in jobs.items():
            with noting(errors, name):
                self._merge(job, writer)
        publish(writer)
        for name, job in jobs.items():
            if name not in errors:
                with noting(errors, name):
                    self._finish(job, writer)
        return errors

    def close(self, job: Job) -> None:
        """An inbox entry goes last: that is how its sender knows that it is done."""
        self.backend.ledger.sessions.note_learned(job.actor, job.session, job.stamped)
        if erased := job.payload_key * job.may_be_erased:
            self.backend.ledger.jobs.note_erased_payload(erased)
        if key := job.inbox_key or erased:
            self.s3.delete_object(Bucket=self.settings.payload_bucket, Key=key)

    def _learn(self, job: Job, head: Head, batch: Batch) -> list[Observation]:
        if isinstance(job.source, Window):
            return self._learn_from_talk(job, job.source, head, batch)
        assert isinstance(job.source, Posted)
        if isinstance(job.source.entry, inbox.Observations):
            found = checked(job.source.entry.observations)
            if any(seen.earliest > job.made_at + CLOCK_SKEW_MS for seen in found):
                raise InvalidEntry("an observation is dated in the future, where no correction or erasure would reach")
            return found
        context = self._with_context(Conversation(actor=job.actor, session="", turns=()), batch)
        return self._held(self.learner.be_told(job.source, job.made_at, context))

    def _unlearned(self, conversation: Conversation, job: Job, batch: Batch) -> Conversation:
        """What was flushed comes again with the trigger, or the other way round."""
        stamped, old = [turn for turn in conversation.user_turns if turn.stamped], set[str]()
        if stamped and not job.rereading:
            old = self.backend.ledger.sessions.learned(job.actor, conversation.session, stamped)
            old |= batch.learned.get(job.actor, set())
        job.session = conversation.session
        job.stamped = [replace(turn, text="") for turn in stamped if turn.fingerprint not in old]
        return conversation.without(old)

    def _with_context(self, conversation: Conversation, batch: Batch) -> Conversation:
        known = self._known(conversation.actor, batch.observed.get(conversation.actor, []))
        return replace(known.shown_in(conversation), seconds_left=batch.seconds_left, metrics=batch.metrics)

    def _known(self, actor: str, pending: list[Observation]) -> Known:
        topics = self.backend.ledger.topics
        return Known(
            recent=lambda limit: topics.read_recent(actor, limit).values(),
            read=lambda ids: topics.read(actor, ids),
            terms=self.backend.policy.terms,
            now=self.backend.ledger.now_ms(),
            pending=pending,
        )

    def _held(self, found: list[Observation]) -> list[Observation]:
        hold = self.settings.require_approval
        return [msgspec.structs.replace(seen, held=seen.held or (hold and seen.origin != "operator")) for seen in found]

    def _admit(self, found: list[Observation], actor: str, head: Head, metrics: Counter[str]) -> list[Observation]:
        """Nothing that is forgotten may be stored even for a while, since a job can stay unfinished for days."""
        copy, doubtful = self.backend.copy_of(actor, head.erased_at), any(s.earliest <= head.forgot_at for s in found)
        lines = [seen for seen in found if self.backend.policy.terms.passage_end(seen) > copy.now and seen.of_passages]
        found = [seen for seen in found if not seen.of_passages]
        admitted = copy.unforgotten(found) if doubtful else found
        metrics.update(
            JobsThatTaught=int(bool(admitted)),
            ErasedFindings=len(found) - len(admitted),
            FindingsWaiting=sum(
                not s.ends and (s.held or s.confidence < self.settings.min_confidence) for s in admitted
            ),
        )
        if doubtful and lines:
            lines = filing.admitted(copy, [*found, *filing.outside_old_erasures(copy, lines)])
        return admitted + lines

    def _merge(self, job: Job, writer: Writer) -> None:
        copy = writer.open(job.actor)
        copy.read(job.topics)
        copy.merge([seen for seen in job.observations if not seen.of_passages], job.rereading)
        if PASSAGE in job.topics:
            job.topics |= filing.file(copy, job.observations, job.rereading)

    def _finish(self, job: Job, writer: Writer) -> None:
        failures = writer.copies[job.actor].errors
        for topic in failures.keys() if job.rereading else job.topics & failures.keys():
            raise failures[topic]
        plain = {seen.topic for seen in job.observations if not (seen.edge or seen.ends or seen.verdict)}
        plain |= {topic for topic in job.topics if topic.startswith(PASSAGE)}
        self.backend.deferred.sync_graph(job.actor, None if job.rereading else job.topics - plain)
        if job.wants_receipt:
            self._leave_receipt(job, writer)
        if job.id:
            self.backend.ledger.jobs.finish(job.actor, job.id)

    def _leave_receipt(self, job: Job, writer: Writer) -> None:
        """Under the lease, so that an erasure comes either before it and empties it, or after it and deletes it."""
        copy = writer.copies[job.actor]
        known = replace(self._known(job.actor, []), recent=copy.recent)
        body = msgspec.json.encode(outcome(job.observations, copy, known.latest()))
        writer.hold_on()
        self.s3.put_object(Bucket=self.settings.payload_bucket, Key=receipts.key_for(job.inbox_key), Body=body)
