"""An actor's records across all strategies, and nobody else's.

An actor id may hold a slash, so `/episodes/ann/x/` can be ann's session `x`, or the reflections of `ann/x`.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from botocore.exceptions import ClientError

from agentcore_memory.errors import BadInput, code_of
from agentcore_memory.schemas import records
from agentcore_memory.schemas.namespaces import (
    ACTOR_ID,
    EDGES,
    PROCESSOR,
    REFLECTIONS,
    SESSION_ID,
    for_actor,
)
from agentcore_memory.schemas.outputs import Outputs
from agentcore_memory.stack import Stack
from agentcore_memory.store import PAGE, Filter, Stored

_Stack = TypeVar("_Stack", bound=Stack)
EPISODES = "EngineeringEpisodes"
_RECORD_ID = re.compile(r"mem-[a-zA-Z0-9_-]{36,46}")
_ACTOR_SEGMENT = re.compile(r"(?:^|/)\{actorId\}(?:/|$)")
_VARIABLE = re.compile(r"\{\w+\}")
_EPISODE = re.compile(r'"situation"\s*:|<situation>')
_REFLECTION = re.compile(r'"(?:use_cases|hints)"\s*:|<(?:use_cases|hints)>')


class OwnedRecord(NamedTuple):
    strategy: str
    record: Stored

    @property
    def content(self) -> Any:
        """Parsed, where it is a JSON object."""
        try:
            return msgspec.json.decode(self.record.text, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return self.record.text

    @property
    def ours(self) -> dict[str, Any] | None:
        """The content, if the processor wrote it."""
        return records.parse(self.record.text) if self.strategy in (PROCESSOR, EDGES) else None

    @property
    def key(self) -> str | None:
        """If the processor wrote it."""
        return records.key_of(content) if (content := self.ours) else None

    def export(self) -> dict[str, Any]:
        summary = self.record.summary
        return {
            "strategy": self.strategy,
            "id": self.record.id,
            "namespace": self.record.namespace,
            "created": summary["createdAt"].isoformat(),
            "content": self.content,
            "metadata": {key: next(iter(typed.values())) for key, typed in summary.get("metadata", {}).items()},
        }


class Place(NamedTuple):
    """Where one kind of record is kept."""

    template: str
    strategy_id: str
    twin: str = ""
    """For episodes the name of their reflections, and the other way round."""
    reflects: bool = False

    @property
    def is_shared(self) -> bool:
        """Unless the actor is a whole segment, nothing proves whose a record is: `ann-x-1` has two readings."""
        return not _ACTOR_SEGMENT.search(self.template)


def places(outputs: Outputs) -> dict[str, Place]:
    """By strategy. The first episodic strategy's reflections are `Reflections`, and another's `<name>Reflections`."""
    templates = dict(outputs.namespaces)
    first = templates.pop(REFLECTIONS, None)
    # Format 1 does not say whose its reflections are.
    fitting = [name for name, template in templates.items() if first and template.startswith(first)]
    owner = min(fitting, key=lambda name: name != EPISODES, default=EPISODES)
    reflections = outputs.reflection_namespaces or ({owner: first} if first else {})
    found = {name: Place(template, outputs.strategy_ids.get(name, "")) for name, template in templates.items()}
    for name, template in sorted(reflections.items(), key=lambda item: item[0] != owner):
        twin = name + REFLECTIONS if REFLECTIONS in found else REFLECTIONS
        found[twin] = Place(template, outputs.strategy_ids.get(name, ""), name if name in found else "", reflects=True)
        if name in found:
            found[name] = found[name]._replace(twin=twin)
    return found


@dataclass(frozen=True)
class ActorRecords(Generic[_Stack]):
    stack: _Stack
    actor: str
    _rivals: dict[tuple[str, str], bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not ACTOR_ID.fullmatch(self.actor):
            raise BadInput(f"{self.actor!r} is not an actor id; those have up to 255 letters, digits and _-/:")

    @functools.cached_property
    def places(self) -> dict[str, Place]:
        return places(self.stack.outputs)

    @property
    def strategies(self) -> list[str]:
        """Those that keep each actor's records apart."""
        return [name for name, place in self.places.items() if not place.is_shared]

    @property
    def shared_strategies(self) -> list[str]:
        """Their records are never the actor's own. They can be searched, but are neither listed nor erased."""
        return [name for name, place in self.places.items() if place.is_shared]

    def everything(self) -> list[OwnedRecord]:
        """Each record once, though two strategies may have one namespace."""
        return list({held.record.id: held for name in self.strategies for held in self.listed(name)}.values())

    def listed(self, strategy: str, session: str | None = None) -> list[OwnedRecord]:
        if self.places[strategy].is_shared:
            return []
        path, below = self._path(strategy, session)
        return list(self._own(strategy, self.stack.records.listed(path, and_below=below)))

    def search(self, strategy: str, query: str, limit: int) -> list[OwnedRecord]:
        path, below = self._path(strategy)
        return list(self._own(strategy, self.stack.records.search(path, query, limit, and_below=below)))

    def some(self, strategy: str) -> tuple[list[OwnedRecord], bool]:
        """Of the processor's: all, or past a page of them, every standing order. Also whether it is all."""
        reader, path = self.stack.records, self.namespace(strategy)
        listing = iter(reader.listed(path))
        first = list(self._own(strategy, itertools.islice(listing, PAGE)))
        unmarked = (held.ours for held in first if records.ORDINARY not in held.record.summary.get("metadata", {}))
        from_before = any(content and not records.standing(content) for content in unmarked)
        if len(first) < PAGE or from_before or records.ORDINARY not in self.stack.outputs.indexed_keys:
            return [*first, *self._own(strategy, listing)], True
        return [*first, *self._own(strategy, reader.listed(path, only=[Filter(records.ORDINARY, "NOT_EXISTS")]))], False

    def namespace(self, strategy: str, session: str | None = None) -> str:
        """Without a session, `{sessionId}` stays in it."""
        place = self.places[strategy]
        template = for_actor(place.template.replace("{memoryStrategyId}", place.strategy_id), self.actor)
        return template.replace("{sessionId}", session) if session else template

    def by_id(self, record_id: str) -> OwnedRecord | None:
        """One that is undecided counts, since whoever names it has decided."""
        if not (_RECORD_ID.fullmatch(record_id) and (record := self.stack.records.get(record_id))):
            return None
        return next((OwnedRecord(n, record) for n in self.strategies if self._is_own(n, record) is not False), None)

    def undecided(self) -> list[Stored]:
        """Records that could as well be another actor's. They are neither shown nor erased."""
        return [
            record
            for strategy in self.strategies
            if self.places[strategy].twin
            for path, below in [self._path(strategy)]
            for record in self.stack.records.listed(path, and_below=below)
            if self._is_own(strategy, record) is None
        ]

    def sessions(self, actor: str | None = None) -> list[str]:
        paginator = self.stack.client("bedrock-agentcore").get_paginator("list_sessions")
        pages = paginator.paginate(
            memoryId=self.stack.outputs.memory_id, actorId=actor or self.actor, PaginationConfig={"PageSize": 100}
        )
        try:
            return [session["sessionId"] for page in pages for session in page["sessionSummaries"]]
        except ClientError as error:
            if code_of(error) == "ResourceNotFoundException":  # of the actor: a missing Memory fails the other calls
                return []
            raise

    def _path(self, strategy: str, session: str | None = None) -> tuple[str, bool]:
        """The namespace, or else the path above its first variable, and whether it is that."""
        start, *rest = _VARIABLE.split(self.namespace(strategy, session))
        return (start[: start.rfind("/") + 1] or "/", True) if rest else (start, False)

    def _own(self, strategy: str, found: Iterable[Stored]) -> Iterator[OwnedRecord]:
        return (OwnedRecord(strategy, record) for record in found if self._is_own(strategy, record))

    def _is_own(self, strategy: str, record: Stored) -> bool | None:
        place = self.places[strategy]
        pattern = SESSION_ID.pattern.join(map(re.escape, _VARIABLE.split(self.namespace(strategy))))
        if not re.fullmatch(pattern, record.namespace):
            return False
        # `/facts/team/` may be a shared strategy's, and `/facts/ann/notes/` another strategy's of ann.
        makers = [p for p in self.places.values() if p.strategy_id == record.summary.get("memoryStrategyId", "") != ""]
        if makers and place.template not in (maker.template for maker in makers):
            return False
        return self._is_own_kind(strategy, record) if place.twin else True

    def _is_own_kind(self, strategy: str, record: Stored) -> bool | None:
        """Episodes and reflections share namespaces. Their fields tell them apart, or else who exists."""
        place = self.places[strategy]
        twin = self.places[place.twin]
        episode, reflection = (bool(shape.search(record.text)) for shape in (_EPISODE, _REFLECTION))
        if place.template == twin.template:
            return place.reflects == reflection
        if place.is_shared or twin.is_shared or (place.reflects and "/" not in self.actor.strip("/")):
            return True
        if episode != reflection:
            return place.reflects == reflection
        if (where := (strategy, record.namespace)) not in self._rivals:
            self._rivals[where] = self._has_rival(*where)
        return None if self._rivals[where] else True

    def _has_rival(self, strategy: str, namespace: str) -> bool:
        if self.places[strategy].reflects:
            parent, _, session = self.actor.rpartition("/")
            return session in self.sessions(parent)
        session = namespace.removeprefix(self._path(strategy)[0]).partition("/")[0]
        deeper = (r for r in self.stack.records.listed(namespace, and_below=True) if r.namespace != namespace)
        return bool(self.sessions(f"{self.actor}/{session}")) or any(deeper)
