"""Two notes of which the later may have replaced the earlier. Both stand until someone settles it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from agentcore_memory.reading.notes import Note
from agentcore_memory.schemas.records import mark_of


def with_doubts(notes: Sequence[Note]) -> list[Note]:
    later = _later_rivals(notes)
    return [replace(note, in_doubt=True) if number in later else note for number, note in enumerate(notes)]


def together(ranked: Sequence[Note]) -> Iterator[list[Note]]:
    """Each note with its rivals, the later first, at the place of whichever came sooner."""
    later, earlier, done = _later_rivals(ranked), defaultdict(list), set[int]()
    for old, new in later.items():
        earlier[new].append(old)
    for number in range(len(ranked)):
        climbed = {number}
        while number in later and later[number] not in climbed:
            climbed.add(number := later[number])
        group = [number]
        for member in group:
            group += (old for old in earlier[member] if old not in group)
        yield [ranked[member] for member in group if member not in done]
        done.update(group)


def _later_rivals(notes: Sequence[Note]) -> dict[int, int]:
    """By place. One that is pinned, or was said again since, is in no doubt."""
    doubting = {(note.group, mark): number for number, note in enumerate(notes) for mark in note.may_outdate}
    found = {}
    for number, note in enumerate(notes if doubting else ()):
        rival = doubting.get((note.group, mark_of(note.key or "", note.value)))
        if rival is not None and not note.pinned and (note.as_of or date.min) <= (notes[rival].as_of or date.min):
            found[number] = rival
    return {old: new for old, new in found.items() if found.get(new) != old}
