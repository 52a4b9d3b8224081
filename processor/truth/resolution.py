"""What is true about one key at one time: a pure function of the set of its observations."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.records import Origin, mark_of
from agentcore_memory.schemas.text import fold
from processor.truth.observations import Observation
from processor.truth.timeline import timeline

Fate: TypeAlias = Literal["waiting", "conflict", "rejected", "expired"]


class Answer(NamedTuple):
    """A value that holds in a scope, with the observations behind it, oldest first."""

    applies_when: dict[str, list[str]]
    confidence: float
    evidence: Sequence[Observation]
    pinned: bool = False
    until: int = 0

    @property
    def latest(self) -> Observation:
        return self.evidence[-1]

    @property
    def sessions(self) -> list[str]:
        return sorted({seen.session for seen in self.evidence if seen.session})

    @property
    def mark(self) -> str:
        return mark_of(self.latest.key, "" if self.latest.edge else self.latest.value)

    @property
    def rivals(self) -> tuple[str, ...]:
        """As the latest statement had them, unless an operator has said that both hold."""
        return next((seen for seen in reversed(self.evidence) if seen.decides), self.latest).rivals

    @property
    def words(self) -> str:
        """What was told, where the value is only the profile's name for it."""
        return next((seen.quote for seen in reversed(self.evidence) if seen.whole), "")

    @property
    def origin(self) -> Origin:
        """The highest behind it."""
        return max((seen.origin for seen in self.evidence), key=get_args(Origin).index)


class Truth(NamedTuple):
    answers: list[Answer]
    """Scopes with the same value share one."""
    fates: dict[Observation, Fate]
    """Why an observation has no effect, unless it was simply replaced."""


def resolve(observations: Iterable[Observation], threshold: float, now: int = 0, confirmed_since: int = 0) -> Truth:
    """An answer that is not pinned must have been stated at or after `confirmed_since`."""
    key = _Key(timeline(observations), threshold, now)
    alike: dict[tuple[str, bool, int], dict[scopes.Cell, list[Observation]]] = defaultdict(dict)
    for cell in sorted({scopes.identity(seen.cell) for seen in key.live}, key=lambda cell: (len(cell), cell)):
        if support := key.standing(cell):
            pinned = not key.pins.isdisjoint(support)
            ends = [key.live[seen] for seen in support if seen.decides or seen.pinned or not pinned]
            if pinned or support[-1].at >= confirmed_since:
                alike[fold(support[-1].value), pinned, min(ends) and max(ends)][support[-1].cell] = support
            else:
                key.fates.update(dict.fromkeys(support, "expired"))
    answers = []
    for (_, pinned, until), supports in sorted(alike.items()):
        for applies_when in scopes.combine(supports):
            parts = [supports[cell] for cell in scopes.cells(applies_when)]
            evidence = sorted(itertools.chain(*parts), key=key.rank.__getitem__)
            answers.append(Answer(applies_when, min(map(_confidence, parts)), evidence, pinned, until))
    return Truth(answers, key.fates)


def mentions(value: str, words: str) -> bool:
    return not words or bool(re.search(rf"(?<![a-z0-9]){re.escape(fold(words))}(?![a-z0-9])", fold(value)))


class _Key:
    """What has run out, was rejected or was unpinned counts as never having been so. The rest is read in order."""

    def __init__(self, ordered: list[Observation], threshold: float, now: int) -> None:
        self.rank = {seen: number for number, seen in enumerate(ordered)}
        self.fates: dict[Observation, Fate] = {}
        self.live: dict[Observation, int] = {}
        """Oldest first, each with its end."""
        self._threshold = threshold
        self._pinned: dict[scopes.Cell, Observation] = {}
        self._void: set[Observation] = set()
        """Without effect in their own scope, and so in narrower ones."""
        verdicts = [seen for seen in ordered if seen.verdict]
        statements = [seen for seen in ordered if not seen.verdict]
        last_end = {(_claim(seen), _voice(seen)): seen.until for seen in statements if seen.until}
        pins = {seen for seen in statements if seen.pinned and not any(_unpins(v, seen) for v in verdicts)}
        passing: dict[Observation, int] = {}
        for seen in statements:
            until = seen.until and min(seen.until, last_end[_claim(seen), _voice(seen)])
            if seen.decides:
                passing = {pin: end for pin, end in passing.items() if not _overrules(seen, pin)}
                passing |= {seen: until} if until and seen in pins else {}
            elif echoed := [end for pin, end in passing.items() if _echoes(seen, pin) and seen.earliest < end]:
                until = min(until or max(echoed), max(echoed))
            if any(_rejects(verdict, seen) for verdict in verdicts):
                self.fates[seen] = "rejected"
            elif 0 < until <= now:
                self.fates[seen] = "expired"
            else:
                self.live[seen] = until
        self.pins = pins & self.live.keys()
        self._cells = {seen: scopes.identity(seen.cell) for seen in self.live}

    def standing(self, cell: scopes.Cell) -> list[Observation]:
        """The observations that support a cell's answer. Ask for wider cells first."""
        current: list[Observation] = []
        doubtful: dict[str, list[Observation]] = defaultdict(list)
        open_: dict[Observation, Fate] = {}
        for seen, own in self._cells.items():
            if own != cell and not (seen.everywhere and scopes.covers(own, cell) and seen not in self._void):
                continue
            touches = bool(current) and (not seen.ends or mentions(current[-1].value, seen.value))
            if seen.ends:
                open_ = {other: fate for other, fate in open_.items() if not _withdraws(seen, other)}
                doubtful.update({value: [] for value in doubtful if mentions(value, seen.value)})
            if own == cell and not seen.ends and current and fold(seen.value) == fold(current[-1].value):
                current.append(seen)
                open_ = {}
            elif fate := self._held_back(seen, cell, current):
                if touches or (own == cell and not seen.ends):
                    open_[seen] = fate
            elif seen.ends:
                current = [] if touches else current
            elif own != cell:  # a wider answer, given for everywhere
                if seen.confidence >= self._threshold:
                    current, doubtful, open_ = [], defaultdict(list), {}
            else:
                support = doubtful[fold(seen.value)]
                support.append(seen)
                if _confidence(support) >= self._threshold:
                    current, doubtful, open_ = support, defaultdict(list), {}
                else:
                    open_[seen] = "waiting"
        if current and not any(seen.decides for seen in current) and self._pins_against(current[-1], cell):
            open_.update((seen, "conflict") for seen in current)  # said before the pin, or dated so
            current = []
        self.fates |= open_
        self._void |= {seen for seen in open_ if self._cells[seen] == cell}
        if pin := next((seen for seen in current if seen in self.pins), None):
            self._pinned[cell] = pin
        return current

    def _held_back(self, seen: Observation, cell: scopes.Cell, current: list[Observation]) -> Fate | None:
        if seen.decides:
            return None
        earlier = (pin for pin in self._pins_against(seen, cell) if self.rank[pin] < self.rank[seen])
        if not self.pins.isdisjoint(current) or (not seen.ends and any(earlier)):
            return "conflict"
        return "waiting" if seen.held else None

    def _pins_against(self, seen: Observation, cell: scopes.Cell) -> list[Observation]:
        wider = (pin for wide, pin in self._pinned.items() if scopes.covers(wide, cell))
        return [pin for pin in wider if fold(pin.value) != fold(seen.value)]


def _voice(seen: Observation) -> tuple[str, bool, bool]:
    return seen.origin, seen.imported, seen.held


def _echoes(seen: Observation, pin: Observation) -> bool:
    """Whoever repeats a pinned value repeats its end too."""
    within = scopes.covers(scopes.identity(pin.cell), scopes.identity(seen.cell))
    return within and not seen.ends and fold(seen.value) == fold(pin.value)


def _overrules(seen: Observation, pin: Observation) -> bool:
    own, pinned = scopes.identity(seen.cell), scopes.identity(pin.cell)
    return own == pinned or (seen.everywhere and scopes.covers(own, pinned))


def _claim(seen: Observation) -> tuple[scopes.Cell, str, bool]:
    return scopes.identity(seen.cell), fold(seen.value), seen.ends


def _rejects(verdict: Observation, seen: Observation) -> bool:
    """By the earliest that it can have been said, so that a window which repeats it does not bring it back."""
    same = verdict.verdict == "reject" and not seen.decides and _claim(verdict) == _claim(seen)
    return same and seen.earliest <= verdict.at


def _unpins(verdict: Observation, seen: Observation) -> bool:
    within = scopes.covers(scopes.identity(verdict.cell), scopes.identity(seen.cell))
    return verdict.verdict == "unpin" and within and seen.earliest <= verdict.at


def _withdraws(ending: Observation, other: Observation) -> bool:
    return (ending.decides and other.ends) or (not other.ends and mentions(other.value, ending.value))


def _confidence(support: Sequence[Observation]) -> float:
    """Each further session halves the doubt that the surest statement leaves."""
    doubt = 1 - max(seen.confidence for seen in support)
    return round(1 - doubt * 0.5 ** (len({seen.session for seen in support}) - 1), 4)
