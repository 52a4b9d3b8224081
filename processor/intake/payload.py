"""Stage 1, load: from AgentCore's notification to the conversation window that it points at."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import msgspec
from botocore.exceptions import ClientError

from agentcore_memory.errors import code_of
from agentcore_memory.schemas.events import is_continued
from agentcore_memory.schemas.inbox import STAMPS
from agentcore_memory.schemas.namespaces import ACTOR_ID, SESSION_ID
from agentcore_memory.schemas.text import digest, without_half_characters
from agentcore_memory.schemas.times import milliseconds
from processor.errors import (
    ForeignJob,
    InvalidNotification,
    InvalidPayload,
    LimitExceeded,
    MissingActor,
    MissingPayload,
)
from processor.settings import Settings

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

# AgentCore's largest window is 50 messages and 50 of history, each of 100,000 characters: 57 MiB if all are escaped.
MAX_PAYLOAD_BYTES = 64 * 2**20
MAX_ITEMS = 10_000

Timestamp = Annotated[float, msgspec.Meta(ge=0, le=1e14)]


class Notification(msgspec.Struct, rename="camel"):
    job_id: str
    s3_payload_location: str
    memory_id: str

    @property
    def location(self) -> tuple[str, str]:
        bucket, _, key = self.s3_payload_location.removeprefix("s3://").partition("/")
        return bucket, key


class _Content(msgspec.Struct):
    text: str


class Message(msgspec.Struct):
    role: str
    content: _Content
    at: int | None = None
    """Our client's stamp."""
    project: str = ""


_Oversized: TypeAlias = tuple[str, Literal["user", "assistant", "tool"]]
"""How Strands stores a message that is too large for text: its envelope and its role."""


class _Stamps(msgspec.Struct, rename={"times": STAMPS}):
    times: list[int]
    project: str = ""


class _Blob(msgspec.Struct):
    blob: str


_BLOBS: "msgspec.json.Decoder[_Stamps | _Oversized]" = msgspec.json.Decoder(_Stamps | _Oversized)


class Payload(msgspec.Struct, rename="camel", kw_only=True):
    """Items stay undecoded until they are read, so blobs and old history cost nothing."""

    memory_id: str
    actor_id: str | None = None
    session_id: str | None = None
    starting_timestamp: Timestamp | None = None
    ending_timestamp: Timestamp
    current_context: list[msgspec.Raw]
    historical_context: list[msgspec.Raw] | None = None


class Window(msgspec.Struct, frozen=True, kw_only=True):
    """A checked payload. Times are epoch milliseconds."""

    job: str
    actor: str
    session: str
    start: int
    end: int
    cut: int
    """When AgentCore made the job; 0 if its id does not say."""
    items: list[msgspec.Raw]
    history: list[msgspec.Raw]


def messages(items: Iterable[msgspec.Raw]) -> Iterator[Message]:
    """Without other blobs than Strands' messages, and without kinds of item that AgentCore may add.

    What our client stored in parts is one message again, so that a paste cannot end at the cut.
    """
    parts: list[Message] = []
    for message in _items(items):
        last = parts[-1] if parts else None
        if last and not (
            last.at and (last.role, last.at) == (message.role, message.at) and is_continued(last.content.text)
        ):
            yield _joined(parts)
            parts = []
        parts.append(message)
    if parts:
        yield _joined(parts)


def _joined(parts: list[Message]) -> Message:
    return Message(parts[0].role, _Content("".join(part.content.text for part in parts)), parts[0].at, parts[0].project)


def _items(items: Iterable[msgspec.Raw]) -> Iterator[Message]:
    stamps: Iterator[tuple[int, str]] = iter(())
    for item in items:
        try:
            message = msgspec.json.decode(item, type=Message)
        except msgspec.ValidationError:
            match _blob(item):
                case _Stamps(times, project):
                    stamps = iter([(at, project) for at in times])
                case (text, role):
                    yield Message(role.upper(), _Content(text))
        else:
            message.at, message.project = next(stamps, (message.at, message.project))
            yield message


def _blob(item: msgspec.Raw) -> _Stamps | _Oversized | None:
    """By a JSON parser only: other frameworks' blobs are pickles."""
    try:
        return _BLOBS.decode(msgspec.json.decode(item, type=_Blob).blob)
    except (msgspec.DecodeError, RecursionError):
        return None


def fingerprint(session: str, message: Message) -> str:
    return digest(session, message.at, message.content.text)[:12]


def read_notification(body: str) -> Notification:
    try:
        fields = msgspec.json.decode(body)
        if isinstance(fields, dict) and fields.get("Type") == "Notification":  # SNS without raw delivery
            fields = msgspec.json.decode(str(fields.get("Message")))
        notification = msgspec.convert(fields, Notification)
    except (ValueError, RecursionError) as error:
        raise InvalidNotification(f"{error}; only AgentCore should publish to this topic") from None
    if not notification.s3_payload_location.startswith("s3://") or not all(notification.location):
        raise InvalidNotification("s3PayloadLocation is not of the form s3://bucket/key")
    return notification


def load(notification: Notification, s3: "S3Client", settings: Settings) -> Window:
    bucket, key = notification.location
    if bucket != settings.payload_bucket:
        raise ForeignJob(f"the payload is outside this stack's bucket, {settings.payload_bucket}")
    _check_memory(notification.memory_id, settings)
    try:
        found = s3.get_object(Bucket=bucket, Key=key)
    except ClientError as error:
        if code_of(error) == "NoSuchKey":
            raise MissingPayload("the payload is not in the bucket; it may be past payloadExpiryDays") from None
        raise
    with found["Body"]:
        if (size := found["ContentLength"]) > MAX_PAYLOAD_BYTES:
            raise LimitExceeded(f"the payload is {size:,} bytes and the limit is {MAX_PAYLOAD_BYTES:,}")
        data = found["Body"].read()
    payload = _decode(data)
    _check_memory(payload.memory_id, settings)
    return _window(payload, notification.job_id, data)


def _check_memory(memory_id: str, settings: Settings) -> None:
    if memory_id != settings.memory_id:
        raise ForeignJob(f"the job is for another memory than {settings.memory_id}")


def _decode(data: bytes) -> Payload:
    try:
        try:
            payload = msgspec.json.decode(data, type=Payload, strict=False)
        except msgspec.DecodeError:  # only now, since it copies the payload
            payload = msgspec.json.decode(without_half_characters(data), type=Payload, strict=False)
    except RecursionError:
        raise LimitExceeded("the payload is nested too deeply; up to 500 levels are always read") from None
    except msgspec.DecodeError as error:
        raise InvalidPayload(str(error)) from None
    except UnicodeDecodeError:
        raise InvalidPayload("the payload is not UTF-8") from None
    if (count := len(payload.current_context)) > MAX_ITEMS:
        raise LimitExceeded(f"the payload has {count:,} items and the limit is {MAX_ITEMS:,}")
    return payload


def _window(payload: Payload, job_id: str, data: bytes) -> Window:
    if not payload.actor_id:
        raise MissingActor("the payload has no actorId, so its memories would belong to nobody")
    if not ACTOR_ID.fullmatch(payload.actor_id):
        raise InvalidPayload("actorId is not one that AgentCore accepts")
    if payload.session_id and not SESSION_ID.fullmatch(payload.session_id):
        raise InvalidPayload("sessionId is not one that AgentCore accepts")
    end = milliseconds(payload.ending_timestamp)
    cut = re.search(r"/(\d{13})_[^/]*$", job_id[-200:])
    identity = hashlib.sha256(job_id.encode())
    identity.update(data)
    return Window(
        job=identity.hexdigest()[:32],
        actor=payload.actor_id,
        session=payload.session_id or "",
        start=min(milliseconds(payload.starting_timestamp or end), end),
        end=end,
        cut=int(cut[1]) if cut else 0,
        items=payload.current_context,
        history=payload.historical_context or [],
    )
