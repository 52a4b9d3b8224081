"""The bodies of requests and replies. The OpenAPI schema is made from these."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from agentcore_memory.reading.block import DEFAULT_TOKENS
from agentcore_memory.schemas.inbox import MAX_MESSAGE_CHARACTERS, MAX_REPLACED
from agentcore_memory.schemas.namespaces import SESSION_ID
from agentcore_memory.schemas.records import MAX_KEY_CHARACTERS, MAX_VALUE_CHARACTERS
from agentcore_memory.store import QUERY_CHARACTERS
from agentcore_memory.tools import MOST_TOKENS

_T = TypeVar("_T")
Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=255)]
Key: TypeAlias = Annotated[str, Field(min_length=1, max_length=MAX_KEY_CHARACTERS)]
SessionId: TypeAlias = Annotated[str, Field(pattern=f"^{SESSION_ID.pattern}$")]
Scope: TypeAlias = Annotated[dict[Name, Name | Annotated[list[Name], Field(max_length=128)]], Field(max_length=5)]
Said: TypeAlias = Annotated[str, Field(max_length=MAX_MESSAGE_CHARACTERS)]
Wait: TypeAlias = Annotated[float, Field(ge=0, le=20, description="Seconds to wait until it is done.")]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")
    actor: Name | None = Field(None, description="For staff and services: a subject within their tenant.")


class InASession(Request):
    session: SessionId | None = None
    context: Scope | None = None


class Recall(InASession):
    query: str = Field(min_length=1, max_length=QUERY_CHARACTERS)
    groups: Annotated[list[Name], Field(max_length=20)] | None = Field(None, description="By default, the token's.")
    max_tokens: int = Field(DEFAULT_TOKENS, ge=100, le=MOST_TOKENS)
    partial: bool = False


class Search(InASession):
    query: str = Field(min_length=1, max_length=QUERY_CHARACTERS)
    after: Name | None = None
    before: Name | None = None
    project: Name | None = None
    limit: int = Field(10, ge=1, le=100)


class Turn(InASession):
    session: SessionId
    user: Said | None = None
    assistant: Said | None = None
    flush: bool = Field(False, description="Has the session learned now, and not at its next trigger.")


class Remember(InASession):
    text: str = Field(min_length=1, max_length=MAX_VALUE_CHARACTERS)
    key: Key | None = None
    scope: Scope | None = None
    until: Name | None = None
    replaces: list[Key] = Field([], max_length=MAX_REPLACED)
    pin: bool = False
    wait: Wait = 15


class Retract(InASession):
    key: Key
    scope: Scope | None = None
    wait: Wait = 15


class Why(Request):
    key: Key


class Verdict(Request):
    approve: bool
    project: Annotated[str, Field(max_length=80)] = ""
    wait: Wait = 15


class Erase(Request):
    key: Key | None = None
    everything: bool = Field(False, description="Needed without a key, so that no slip erases a whole person.")


class Block(BaseModel):
    block: str


class Note(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    text: str
    key: str | None
    scope: dict[str, list[str]]
    pinned: bool


class Excerpt(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    text: str
    at: datetime
    speaker: Literal["user", "assistant"] | None
    session: str
    project: str
    key: str | None
    ended: datetime | None


class Found(BaseModel):
    notes: list[Note]
    past: list[Excerpt]


class Change(BaseModel):
    id: str
    status: Literal["pending", "done", "failed"]
    receipt: dict[str, Any] | None = None


class Memory(BaseModel):
    key: str
    statement: str
    state: str = Field(description="current, relationship, undecided or past.")
    value: str
    scope: dict[str, list[str]]
    quote: str
    time: str
    origin: str
    by: str
    pinned: bool
    until: str | None


class Me(BaseModel):
    subject: str
    tenant: str
    role: str
    passages: bool


class Page(BaseModel, Generic[_T]):
    items: list[_T]
    next: str | None = Field(description="The `cursor` of the next page.")


class ProblemDetails(BaseModel):
    type: str
    title: str
    status: int
    detail: str
