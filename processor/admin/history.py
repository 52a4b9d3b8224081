"""The ledger's account of a key or an edge: what stands, what it replaced, and the words behind each."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import msgspec

from agentcore_memory.errors import Failure
from agentcore_memory.reading.wording import visible
from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.records import Origin, handle_of
from agentcore_memory.schemas.text import slug
from agentcore_memory.schemas.times import moment
from processor.publishing import records
from processor.truth.observations import Observation
from processor.truth.resolution import Fate, Truth
from processor.truth.retention import Terms
from processor.truth.timeline import timeline

Status = Literal["current", "replaced", "retraction"] | Fate


class Entry(msgspec.Struct, kw_only=True):
    time: str
    session: str
    status: Status
    value: str
    applies_when: dict[str, list[str]]
    quote: str
    origin: Origin = "said"
    pinned: bool = False
    until: str | None = None
    ends: bool = False
    by: str = ""


class Story(msgspec.Struct, kw_only=True):
    key: str
    current: list[dict[str, Any]]
    """The contents of its records."""
    history: list[Entry]
    """Oldest first."""

    @property
    def has_values(self) -> bool:
        """Choosing tabs also ends "never tabs", which leaves a story of that ending alone."""
        return any(not entry.ends for entry in self.history)

    def mentions(self, words: str, *, whole: bool = False) -> bool:
        """With `whole`, `art` does not find `heart`. Scripts without spaces have no such bounds."""
        told = slug(
            " ".join([self.key, *(f"{e.value} {e.quote * (e.origin != 'said' and not e.ends)}" for e in self.history)])
        )
        shape = "(?<![a-z0-9]){}s?(?![a-z0-9])" if whole else "{}"
        sought = list(filter(None, map(slug, words.split())))
        return (not whole or any(map(str.isalnum, words))) and all(
            re.search(shape.format(re.escape(word)), told) for word in sought
        )


def stories(topics: Mapping[str, Iterable[Observation]], terms: Terms, now: int) -> dict[str, Story]:
    """By topic id, in the order of their keys."""
    ordered = {
        id_: [seen for seen in timeline(observations) if not seen.verdict] for id_, observations in topics.items()
    }
    told = {id_: _story(said, terms.resolve(topics[id_], now)) for id_, said in ordered.items() if said}
    return dict(sorted(told.items(), key=lambda item: item[1].key))


def matching(known: Mapping[str, Story], words: str, *, exactly: bool = False) -> dict[str, Story]:
    """The key that is these words or has them as its handle, or else all whose key and values hold each of them."""
    same = {id_: story for id_, story in known.items() if slug(words) in (slug(story.key), handle_of(story.key))}
    if same or exactly:
        return same
    return {id_: story for id_, story in known.items() if story.has_values and story.mentions(words)}


def no_such_key(known: Mapping[str, Story], actor: str, words: str) -> Failure:
    near = [story.key for story in (matching(known, words) or known).values() if story.has_values]
    some = "; ".join(near[:5]) + ("; and more" if len(near) > 5 else "")
    return Failure(f"{actor} has no memory {visible(words)!r}" + (f"; there are: {some}" if near else ""))


def _story(said: list[Observation], truth: Truth) -> Story:
    current = {seen: answer for answer in truth.answers for seen in answer.evidence}
    together: dict[bytes, tuple[Entry, set[scopes.Cell]]] = {}
    for seen in said:
        entry = Entry(
            time=moment(seen.at),
            session=seen.session,
            status=truth.fates.get(seen)
            or ("retraction" if seen.ends else "current" if seen in current else "replaced"),
            value=seen.value,
            applies_when={},
            quote=seen.quote,
            origin=seen.origin,
            pinned=seen.pinned and (seen not in current or current[seen].pinned),
            until=records.end_of(seen.until),
            ends=seen.ends,
            by=seen.by,
        )
        together.setdefault(msgspec.json.encode([seen.at, entry]), (entry, set()))[1].add(seen.cell)
    history = [
        msgspec.structs.replace(entry, applies_when=applies_when)
        for entry, cells in together.values()
        for applies_when in scopes.combine(cells)
    ]
    return Story(key=said[-1].key, current=list(map(records.content, truth.answers)), history=history)
