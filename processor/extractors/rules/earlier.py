"""What is already remembered, so that a clause which repeats, changes or ends it can find its key."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from agentcore_memory.schemas.records import key_of
from agentcore_memory.schemas.text import fold, squash
from processor.language.words import stems
from processor.profile import Vocabulary

_RECENT = 100  # of one window's own findings, so that time stays linear


class Answer(NamedTuple):
    key: str
    value: str  # an edge's relationship
    words: frozenset[str]
    nodes: dict[str, str]  # an edge's ends as they are spelled, by their identity
    scope: Mapping[str, Sequence[str]]
    quote: str
    told: bool
    in_this_window: bool


class Earlier:
    def __init__(self, known: Callable[[], Sequence[Mapping[str, Any]]], vocabulary: Vocabulary) -> None:
        self._known, self._vocabulary = known, vocabulary
        self._said: deque[Answer] = deque(maxlen=_RECENT)

    def __iter__(self) -> Iterator[Answer]:
        return iter([*self._said, *self._stored])

    def note(self, content: Mapping[str, Any]) -> None:
        self._said.appendleft(self._answer(content)._replace(in_this_window=True))

    def identity(self, name: str) -> str:
        """`ParcelTracker`, `parcel-tracker` and "parcel tracker service" are one, as are Postgres and PostgreSQL."""
        known = (meaning.name for meaning in self._vocabulary.meanings(squash(name)) if meaning.kind == "value")
        return re.sub(r"^the |(?<=\w)[ _-]?(?:service|svc)\W*$|[^\w#+]|_", "", fold(next(known, name)))

    def spelling(self, name: str) -> str:
        """A node keeps the one that it was first given."""
        identity = self.identity(name)
        return next((old.nodes[identity] for old in self if identity in old.nodes), name)

    @cached_property
    def _stored(self) -> list[Answer]:
        return list(map(self._answer, self._known()))

    def _answer(self, content: Mapping[str, Any]) -> Answer:
        key, value = key_of(dict(content)), content.get("value") or content["relationship"]
        nodes = {self.identity(content[end]): content[end] for end in ("source", "target") if end in content}
        scope, told = content.get("applies_when", {}), content.get("origin", "said") != "said"
        words = frozenset() if nodes else stems(f"{key} {value}")
        return Answer(key, value, words, nodes, scope, content.get("quote", ""), told, False)
