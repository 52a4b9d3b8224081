"""From the ledger's stories to what a person reads: one card for each thing that is, was or may be remembered."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.text import fold, singular
from processor.admin import Entry, Story

_SENTENCE_WORDS = 5
_FAMILIES = ("coding", "personal", "practice", "tools")
"""Beginnings of keys that tell a reader nothing."""
_STATES = {"waiting": "undecided", "conflict": "undecided", "replaced": "past", "expired": "past", "rejected": "past"}


class Card(NamedTuple):
    state: str
    """current, relationship, undecided or past."""
    statement: str
    scope: scopes.Scope
    said: Entry
    """The latest statement behind it."""
    story: Story
    pinned: bool = False
    until: str | None = None
    against: Entry | None = None
    """The pinned answer that it conflicts with, or the retraction that ended it."""


def cards(story: Story) -> Iterator[Card]:
    yield from (_current(story, content) for content in story.current)
    # A replaced answer is told in its successor's history. It needs a card only where none follows it.
    covered = {cell for entry in story.history if entry.status == "current" for cell in _cells(entry.applies_when)}
    shown = set[object]()
    for place, entry in reversed(list(enumerate(story.history))):
        cells, state = _cells(entry.applies_when), _STATES.get(entry.status)
        same = (entry.status, entry.ends, fold(entry.value), cells)
        if not state or same in shown or (entry.status == "replaced" and cells <= covered):
            continue
        shown.add(same)
        card = Card(state, entry_in_words(story.key, entry), entry.applies_when, entry, story, until=entry.until)
        if entry.status == "replaced":
            covered |= cells
            card = card._replace(against=_first(story.history[place:], "retraction", cells))
        elif entry.status == "conflict":
            card = card._replace(against=_first([one for one in story.history if one.pinned], "current", cells))
        yield card


def entry_in_words(key: str, entry: Entry) -> str:
    words = _in_words(key, entry.value)
    return f"End of “{words}”" if entry.ends else words


def _in_words(key: str, value: str) -> str:
    """A bare answer, such as "tabs", is given its question. A clause stands alone."""
    if value in (key, "") and len(edge := key.split(" ")) == 3:
        return _sentence(*edge)
    family, _, rest = key.partition(".")
    words = re.split(r"[._\s]+", rest if rest and family in _FAMILIES else key)
    question = " ".join(words)
    question = question[:1].upper() + question[1:]
    alone = family == "note" or len(value.split()) >= _SENTENCE_WORDS or singular(fold(words[-1])) in fold(value)
    return question if not value else value if alone else f"{question}: {value}"


def _current(story: Story, content: Mapping[str, Any]) -> Card:
    scope, standing = content.get("applies_when", {}), story.history[::-1]
    if "key" in content:
        standing = [entry for entry in standing if fold(entry.value) == fold(content["value"])]
    said = _first(standing, "current", _cells(scope)) or standing[0]
    card = Card("current", "", scope, said, story, content.get("pinned", False), content.get("until"))
    if "key" in content:
        return card._replace(statement=_in_words(story.key, content["value"]))
    ends = (content["source"], content["relationship"], content["target"])
    return card._replace(state="relationship", statement=_sentence(*ends))


def _sentence(source: str, relationship: str, target: str) -> str:
    return f"{source} {relationship.replace('_', ' ')} {target}"


def _cells(scope: scopes.Scope) -> frozenset[scopes.Cell]:
    return frozenset(map(scopes.identity, scopes.cells(scope)))


def _first(entries: Sequence[Entry], status: str, cells: frozenset[scopes.Cell]) -> Entry | None:
    """Of that status, in one of these scopes or, failing that, in a wider one."""
    fitting = [(entry, _cells(entry.applies_when)) for entry in entries if entry.status == status]
    same = (entry for entry, own in fitting if own & cells)
    wider = (entry for entry, own in fitting if any(scopes.covers(a, b) for a in own for b in cells))
    return next(same, None) or next(wider, None)
