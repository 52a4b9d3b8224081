"""The six stages. A job goes through the first four alone, and through the last two with its batch."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from processor import records, truth
from processor.errors import noting
from processor.findings import Extractor
from processor.observations import Observation, observe
from processor.own_words import own_words
from processor.payload import Notification, Window, load
from processor.publish import publish
from processor.redact import redact
from processor.run import Backend, Run
from processor.settings import Settings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

KNOWN_TOPICS = 100


class Job(NamedTuple):
    id: str
    actor: str
    observations: list[Observation]
    """Empty when there is nothing left to do."""
    due: int
    """When AgentCore made it, in epoch milliseconds."""


def learn(
    window: Window,
    extractor: Extractor,
    known: Callable[[], Sequence[dict[str, Any]]],
    metrics: Counter[str],
    erased_at: int = 0,
) -> list[Observation]:
    conversation = replace(own_words(window).after(erased_at), known=known, metrics=metrics)
    conversation = redact(conversation)
    findings = extractor(conversation) if conversation.user_turns else ()
    return observe(findings, conversation)


@dataclass(frozen=True)
class Pipeline:
    settings: Settings
    s3: "S3Client"
    extractor: Extractor
    backend: Backend

    def prepare(self, notification: Notification, metrics: Counter[str]) -> Job:
        """Observations are stored before anything else is done, so a retry calls no model."""
        jobs = self.backend.ledger.jobs
        window = load(notification, self.s3, self.settings)
        erased_at, observations = jobs.look_up(window.actor, window.job)
        if observations is None:
            known = functools.cache(lambda: self._known(window.actor))
            observations = learn(window, self.extractor, known, metrics, erased_at)
            observations = jobs.store(window.actor, window.job, observations)
        return Job(window.job, window.actor, observations, window.cut or window.end)

    def commit(self, jobs: dict[str, Job], run: Run) -> dict[str, Exception]:
        """Returns the errors, under the names that the jobs were given."""
        errors: dict[str, Exception] = {}
        for name, job in jobs.items():
            with noting(errors, name):
                run.open(job.actor).merge(job.observations)
        publish(run)
        for name, job in jobs.items():
            if name not in errors:
                with noting(errors, name):
                    self._finish(job, run)
        return errors

    def _finish(self, job: Job, run: Run) -> None:
        failures = run.drafts[job.actor].errors
        for topic in {seen.topic for seen in job.observations} & failures.keys():
            raise failures[topic]
        self.backend.followups.sync_graph(
            job.actor, {seen.topic for seen in job.observations if seen.edge or seen.ends}
        )
        self.backend.ledger.jobs.finish(job.actor, job.id)

    def _known(self, actor: str) -> list[dict[str, Any]]:
        topics = self.backend.ledger.topics.read_recent(actor, KNOWN_TOPICS).values()
        return [
            content for topic in topics for content in known_contents(topic.observations, self.settings.min_confidence)
        ]


def known_contents(observations: Sequence[Observation], threshold: float) -> list[dict[str, Any]]:
    """A waiting value counts as known, so that its second mention lands on the key of the first."""
    return [records.content(a) for a in truth.answers(observations, threshold) or truth.answers(observations, 0)]
