"""The inbox: the one way in beside AgentCore's triggers. An entry is an object in the stack's bucket.

Whose an entry is, and who sent it, is in the object's key, which IAM can bind, and never in its body.
"""

import hashlib
import re
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import msgspec

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.namespaces import ACTOR_ID, SESSION_ID
from agentcore_memory.schemas.records import MAX_KEY_CHARACTERS, MAX_NAME_CHARACTERS, MAX_VALUE_CHARACTERS
from agentcore_memory.schemas.text import tidy

ROOT = "inbox/"
MAX_ENTRY_BYTES = 16 * 2**20
MAX_MESSAGES = 1000
MAX_REPLACED = 20
MAX_MESSAGE_CHARACTERS = 100_000
STAMPS = "agentcore_memory_said_at"
"""A blob `{STAMPS: [time, ...]}`, as JSON text, in an event gives the times of the messages that follow it.
Its `project`, if it has one, is theirs.
"""

Sender: TypeAlias = Literal["agent", "operator"]
Role: TypeAlias = Literal["USER", "ASSISTANT", "TOOL", "OTHER"]
Time: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=32_503_680_000_000)]
"""Epoch milliseconds, up to the year 3000."""
_Name: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\w", max_length=MAX_NAME_CHARACTERS)]
_Key: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\w", max_length=MAX_KEY_CHARACTERS)]
_Value: TypeAlias = Annotated[str, msgspec.Meta(max_length=MAX_VALUE_CHARACTERS)]
_Project: TypeAlias = Annotated[str, msgspec.Meta(max_length=scopes.MAX_SCOPE_CHARACTERS)]
"""Where it was said, which is what "this repo" means."""
_Session: TypeAlias = Annotated[str, msgspec.Meta(pattern=rf"\A(?:{SESSION_ID.pattern})?\Z")]


class _Entry(msgspec.Struct, tag_field="kind", kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class _Statement(_Entry, kw_only=True):
    at: Time
    session: _Session = ""
    scope: dict[str, list[str]] = {}
    receipt: bool = False
    by: Annotated[str, msgspec.Meta(max_length=255)] = ""
    """Which member of staff it is from. It counts only in an operator's entry."""
    project: _Project = ""

    def __post_init__(self) -> None:
        scopes.cells(self.scope)


class Remember(_Statement, tag="remember", kw_only=True):
    """With `key`, `text` is its new answer. With `edge`, `text` is only the quote."""

    text: _Value
    key: _Key | None = None
    edge: tuple[_Name, _Name, _Name] | None = None
    until: Time | None = None
    pin: bool = False
    replaces: Annotated[list[_Key], msgspec.Meta(max_length=MAX_REPLACED)] = []
    """Keys whose answers it ends, in `scope` and narrower ones."""
    imported: bool = False
    """It is from a file, so it yields to a pin though an operator sends it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not tidy(self.text):
            raise ValueError("the text is empty; say what to remember")
        if len(self.text) > MAX_VALUE_CHARACTERS:
            raise ValueError(f"the text is over {MAX_VALUE_CHARACTERS:,} characters; tell one thing at a time")
        if self.edge and (self.key or self.scope):
            raise ValueError("an edge has no key and no scope; leave them out")
        if self.until and self.until <= self.at:
            raise ValueError("its end is already past; give a later one")


class Retract(_Statement, tag="retract", kw_only=True):
    """Ends a key's answers, in `scope` and narrower ones. An edge's key is `source relationship target`."""

    key: _Key


class Message(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    role: Role
    text: Annotated[str, msgspec.Meta(max_length=MAX_MESSAGE_CHARACTERS)]
    at: Time
    project: _Project = ""


class Conversation(_Entry, tag="conversation", kw_only=True):
    """One window of a session. A message with the same session, time and text is learned from only once."""

    session: _Session
    messages: Annotated[list[Message], msgspec.Meta(min_length=1, max_length=MAX_MESSAGES)]
    history: Annotated[list[Message], msgspec.Meta(max_length=MAX_MESSAGES)] = []
    relearn: str = ""
    """Any label. The messages are then read afresh, once a label, in place of what was learned from them before."""


class Observations(_Entry, tag="observations", kw_only=True):
    """Ledger observations as they are, for approve, reject, unpin and restore. `processor.admin` writes these."""

    observations: list[dict[str, Any]]
    label: str = ""
    """Tells a new attempt from one that is done."""


Entry: TypeAlias = Remember | Retract | Conversation | Observations


class Address(NamedTuple):
    sender: Sender
    actor: str


def prefix(sender: Sender, actor: str) -> str:
    """No actor id and no IAM tag can hold `!`, so `ann`'s prefix does not contain `ann/x`'s."""
    return f"{ROOT}{sender}/{actor}/!/"


def address(key: str) -> Address | None:
    found = re.fullmatch(rf"{ROOT}(agent|operator)/([^!]+)/!/.+", key)
    sender: Sender = "operator" if found and found[1] == "operator" else "agent"
    return Address(sender, found[2]) if found and ACTOR_ID.fullmatch(found[2]) else None


def encode(to: Address, entry: Entry) -> tuple[str, bytes]:
    """The object's key and body. The same entry gets the same key, so sending it twice is one job."""
    if not ACTOR_ID.fullmatch(to.actor):
        raise BadInput(f"{to.actor!r} is not an actor id; those have up to 255 letters, digits and _-/:")
    try:
        body = msgspec.json.encode(entry)
    except UnicodeEncodeError:
        raise BadInput("the text holds half of a character; send valid Unicode") from None
    decode(to.sender, body)
    return f"{prefix(*to)}{name(body)}", body


def name(body: bytes) -> str:
    return f"{hashlib.sha256(body).hexdigest()[:32]}.json"


def decode(sender: Sender, body: bytes) -> Entry:
    """Raises BadInput, in words that quote nothing of the entry."""
    if len(body) > MAX_ENTRY_BYTES:
        raise BadInput(f"the entry is over {MAX_ENTRY_BYTES:,} bytes; send it in parts")
    try:
        entry: Entry = msgspec.json.decode(body, type=Entry)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = re.sub(r"(?s)(unknown field|Invalid (?:enum )?value) .*", r"\1", str(error))
        raise BadInput(f"the entry is not valid: {cause}") from None
    reserved = isinstance(entry, Observations) or getattr(entry, "pin", False) or getattr(entry, "relearn", "")
    if reserved and sender != "operator":
        raise BadInput("only an operator can pin, approve, reject, restore or backfill")
    return entry
