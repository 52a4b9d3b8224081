"""Notes and passages, weighed against one query on one scale."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from agentcore_memory.reading import matching, past
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.past import Candidate, Excerpt
from agentcore_memory.reading.periods import Period
from agentcore_memory.reading.ranking import Closeness, by_relevance
from agentcore_memory.reading.rivals import together, with_doubts
from agentcore_memory.schemas.ends import MONTHS

OUTSIDE = 0.6
"""The weight of what was said at another time, where the query may only be naming a date."""
_LOOKS_BACK = re.compile(r"(?i)\b(?:did|was|were|had|said|told|\w{3,}ed|yesterday|ago|last)\b")
_ASKS_FOR_EARLIER = re.compile(
    r"(?i)\b(?:before|used to|previous\w*|earlier|old|former\w*|original\w*|chang\w+|switch\w+|did|was|were)\b"
)


class Weighed(NamedTuple):
    notes: list[Note]
    excerpts: list[Excerpt]


def weigh(
    query: str,
    notes: Sequence[Note],
    closeness: Mapping[str, Closeness],
    said: Sequence[Candidate] = (),
    period: Period | None = None,
) -> Weighed:
    """For a block. A period narrows the passages only if the query looks back, and something was said then."""
    if not _ASKS_FOR_EARLIER.search(query):
        said = [one for one in said if one.whole.speaker]
    inside = within(said, period, named_too=True) if period else []
    narrowed = bool(inside and _LOOKS_BACK.search(query))
    said = inside if narrowed else said
    texts = [*(note.text for note in notes), *(one.whole.text for one in said)]
    words = past.sought(query, period)
    hits = matching.hits(texts, matching.words(query))
    of_lines = {
        place - len(notes): kept
        for place, found in hits.items()
        if place >= len(notes) and (kept := {word: score for word, score in found.items() if word in words})
    }
    top = max((sum(found.values()) for found in hits.values()), default=1)
    ranked = by_relevance(with_doubts(notes), hits, top, closeness)
    excerpts = past.best(said, of_lines, query, anything=narrowed)
    if inside and not narrowed:
        moments = {one.whole.at for one in inside}
        excerpts = [one if one.at in moments else replace(one, relevance=one.relevance * OUTSIDE) for one in excerpts]
    return Weighed([note for pair in together(ranked) for note in pair], excerpts)


def search(query: str, said: Sequence[Candidate], period: Period | None) -> list[Excerpt]:
    said, words = within(said, period) if period else said, past.sought(query, period)
    return past.best(
        said, matching.hits([one.whole.text for one in said], words), query, anything=bool(period) > bool(words)
    )


def within(said: Sequence[Candidate], period: Period, *, named_too: bool = False) -> list[Candidate]:
    """A month without a year is its latest in which anything was said. `named_too` adds what names that month."""

    def holds(one: Excerpt) -> bool:
        if one.speaker or not one.ended:
            return period.holds(one.at)
        return one.at < period.end and period.start <= one.ended

    if not (inside := {one for one in said if holds(one.whole)}) and period.month:
        inside = {one for one in said if one.whole.at.month == period.month}
    if named_too and inside and any(month in period.words for month in MONTHS):
        inside |= {one for one in said if MONTHS[period.start.month - 1] in one.whole.text.lower()}
    return [one for one in said if one in inside]
