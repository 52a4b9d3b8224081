"""From an object in the inbox to its entry."""

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote_plus

import msgspec
from botocore.exceptions import ClientError

from agentcore_memory.errors import BadInput, code_of
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.text import digest
from agentcore_memory.schemas.times import CLOCK_SKEW_MS
from processor.errors import ForeignJob, InvalidEntry, LimitExceeded
from processor.intake.payload import Window

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


class Arrival(NamedTuple):
    bucket: str
    key: str
    at: int
    """By S3's clock."""

    @property
    def location(self) -> tuple[str, str]:
        return self.bucket, self.key


class Posted(NamedTuple):
    job: str
    sender: inbox.Sender
    actor: str
    entry: inbox.Entry


def read_arrival(body: str) -> Arrival | None:
    """None for any other message. S3 announces one object in each."""
    try:
        [record] = msgspec.json.decode(body)["Records"]
        at = round(datetime.fromisoformat(record["eventTime"]).timestamp() * 1000)
        return Arrival(str(record["s3"]["bucket"]["name"]), unquote_plus(record["s3"]["object"]["key"]), at)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def is_test_event(body: str) -> bool:
    """S3 sends one when the notification is set up."""
    return '"s3:TestEvent"' in body[:200]


def load_entry(arrival: Arrival, s3: "S3Client", bucket: str) -> Posted | None:
    """None if it is gone: done already, or erased."""
    if arrival.bucket != bucket:
        raise ForeignJob(f"the entry is outside this stack's bucket, {bucket}")
    if not (address := inbox.address(arrival.key)):
        raise InvalidEntry(f"the object's key is not of the form {inbox.prefix('agent', 'ACTOR')}NAME")
    try:
        found = s3.get_object(Bucket=bucket, Key=arrival.key)
    except ClientError as error:
        if code_of(error) == "NoSuchKey":
            return None
        raise
    with found["Body"]:
        if (size := found["ContentLength"]) > inbox.MAX_ENTRY_BYTES:
            raise LimitExceeded(f"the entry is {size:,} bytes and the limit is {inbox.MAX_ENTRY_BYTES:,}")
        body = found["Body"].read()
    try:
        return Posted(job_id(arrival.key, inbox.name(body)), *address, inbox.decode(address.sender, body))
    except BadInput as error:
        raise InvalidEntry(str(error)) from None


def job_id(key: str, name: str = "") -> str:
    """`name` is what the body hashes to, which is the end of the key unless another client chose that."""
    return digest(key, name or key.rpartition("/")[2])


def window_of(entry: inbox.Conversation, actor: str, job: str, arrived: int) -> Window:
    def said(message: inbox.Message) -> int:
        """Nobody may date a message ahead, where it would outrank all that is said until then."""
        return arrived if arrived and message.at > arrived + CLOCK_SKEW_MS else message.at

    def items(messages: list[inbox.Message]) -> list[msgspec.Raw]:
        fields = ({"role": m.role, "content": {"text": m.text}, "at": said(m), "project": m.project} for m in messages)
        return [msgspec.Raw(msgspec.json.encode(item)) for item in fields]

    times = list(map(said, entry.messages))
    return Window(
        job=job,
        actor=actor,
        session=entry.session,
        start=min(times),
        end=max(times),
        cut=arrived,
        items=items(entry.messages),
        history=items(entry.history),
    )
