"""Which notes bear most on a query."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from agentcore_memory.reading.matching import Hits
from agentcore_memory.reading.notes import Note
from agentcore_memory.schemas.namespaces import PROCESSOR

OWN_WEIGHT = 4
"""How many of the processor's answers are heard for each note of another source."""


class Closeness(NamedTuple):
    """What AgentCore's search made of a record."""

    rank: float = 0
    """From 1 for the first, down towards 0."""
    stands_out: bool = False
    """It returns something for any query, so only a score well above the others' counts as a match."""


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
