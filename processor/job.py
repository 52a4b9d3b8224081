"""A job, and the queue message that announces it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from processor.intake.conversation import Turn
from processor.intake.inbox import Arrival, Posted, read_arrival
from processor.intake.payload import Notification, Window, read_notification
from processor.publishing.deferred import Sweep, read_sweep
from processor.truth.observations import Observation
from processor.truth.relearning import Rereading


@dataclass(kw_only=True)
class Job:
    actor: str
    id: str = ""
    """Empty for topics that are only published again."""
    made_at: int = 0
    source: Window | Posted | None = None
    """Until it has been learned from."""
    inbox_key: str = ""
    wants_receipt: bool = False
    payload_key: str = ""
    may_be_erased: bool = False
    """AgentCore may have written its payload too late for an erasure to find."""
    rereading: Rereading | None = None
    observations: list[Observation] = field(default_factory=list)
    topics: set[str] = field(default_factory=set)
    """Those that must be published before it is done."""
    session: str = ""
    stamped: Sequence[Turn] = ()
    """The messages that it learned from, and that could come again in another job."""

    @property
    def always_commits(self) -> bool:
        """Even if it found nothing."""
        return bool(self.rereading or self.wants_receipt)

    @property
    def changes_memory(self) -> bool:
        return bool(self.topics) or self.always_commits


@dataclass
class Batch:
    """What the jobs of one invocation share."""

    seconds_left: Callable[[], float]
    """For learning, which must leave time to publish."""
    metrics: Counter[str] = field(default_factory=Counter)
    learned: dict[str, set[str]] = field(default_factory=dict)
    """Fingerprints, by actor."""
    observed: dict[str, list[Observation]] = field(default_factory=dict)
    """By actor. Not yet in the ledger's topics, but a later job may take them back."""

    def add(self, job: Job, observations: list[Observation] | None) -> Job:
        """The job with what is left to do for it. Without observations, it was done before or taught nothing."""
        self.learned.setdefault(job.actor, set()).update(turn.fingerprint for turn in job.stamped)
        if observations is None:
            return replace(job, source=None, rereading=None, wants_receipt=False)
        self.observed.setdefault(job.actor, []).extend(seen for seen in observations if not seen.of_passages)
        return replace(job, source=None, observations=observations, topics={seen.topic for seen in observations})


def read_notice(body: str) -> Notification | Arrival | Sweep:
    return read_sweep(body) or read_arrival(body) or read_notification(body)
