"""From a queue's notice to its job, with the window or the entry that it names."""

from collections import Counter
from typing import TYPE_CHECKING

from agentcore_memory.schemas import inbox
from processor.errors import MissingPayload
from processor.intake.inbox import Arrival, load_entry, window_of
from processor.intake.payload import Notification, load
from processor.job import Job
from processor.learning import Learner
from processor.ledger import Ledger
from processor.settings import Settings
from processor.truth.relearning import Rereading

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


def load_job(
    notice: Notification | Arrival, s3: "S3Client", settings: Settings, ledger: Ledger, learner: Learner
) -> Job | None:
    """None if it was erased, or is an entry that is done."""
    if isinstance(notice, Notification):
        try:
            window = load(notice, s3, settings)
        except MissingPayload:
            if ledger.jobs.payload_was_erased(notice.location[1]):
                return None
            raise
        made_at = window.cut or window.end
        return Job(actor=window.actor, id=window.job, made_at=made_at, source=window, payload_key=notice.location[1])
    if not (posted := load_entry(notice, s3, settings.payload_bucket)):
        return None
    job = Job(actor=posted.actor, id=posted.job, made_at=notice.at, source=posted, inbox_key=notice.key)
    if isinstance(posted.entry, inbox.Conversation):
        job.source = window = window_of(posted.entry, job.actor, job.id, notice.at)
        job.rereading = Rereading.of(window, learner.hear(window, Counter())) if posted.entry.relearn else None
    job.wants_receipt = isinstance(posted.entry, inbox.Remember | inbox.Retract) and posted.entry.receipt
    return job
