"""Which notes bear most on a query."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from agentcore_memory.reading.matching import Hits
from agentcore_memory.reading.notes import Note
from agentcore_memory.schemas.namespaces import PROCESSOR
from agentcore_memory.store import Stored

STANDS_OUT = 1.5
"""Times the median score of a search. The scale of scores is not documented, so only a ratio can be used."""
OWN_WEIGHT = 4
"""How many of the processor's answers are heard for each note of another source."""


class Closeness(NamedTuple):
    """What AgentCore's search made of a record."""

    rank: float = 0
    """From 1 for the first, down towards 0."""
    stands_out: bool = False
    """It returns something for any query, so only a score well above the others' counts as a match."""


def closeness_of(found: Sequence[Stored]) -> dict[str, Closeness]:
    scores = [record.summary.get("score", 0) for record in found]
    usual = statistics.median_low(scores or [0])
    return {r.id: Closeness(1 / (1 + n / 5), scores[n] > STANDS_OUT * usual) for n, r in enumerate(found)}


def weight(source: str) -> int:
    return OWN_WEIGHT if source == PROCESSOR else 1


def by_relevance(notes: Sequence[Note], hits: Hits, top: float, closeness: Mapping[str, Closeness]) -> list[Note]:
    """Sources take turns, best first, so that each is heard. A note with the query's rarer words comes sooner.

    `top` is the best score of words, be it a note's or a passage's. Ties go by text, since lists come in any order.
    """
    overlap = [sum(hits.get(number, {}).values()) / top for number in range(len(notes))]
    # What the session was just told has no record for AgentCore to rank.
    near = [closeness.get(note.id, Closeness()) if note.id else Closeness(1) for note in notes]
    # A narrower answer is as relevant as the wider one that the search found.
    best: dict[object, float] = defaultdict(float)
    for number, note in enumerate(notes):
        best[note.key or number] = max(best[note.key or number], overlap[number] + near[number].rank)
    places: Counter[tuple[str | None, str]] = Counter()
    turns = {}
    for number in sorted(range(len(notes)), key=lambda n: (-best[notes[n].key or n], notes[n].text)):
        note = notes[number]
        places[note.group, note.source] += 1
        turns[number] = places[note.group, note.source] / weight(note.source) / (1 + 9 * overlap[number])
    return [
        replace(notes[n], relevance=max(overlap[n], near[n].stands_out * near[n].rank / 2))
        for n in sorted(turns, key=turns.__getitem__)
    ]
