"""What needs an operator's word, and that word as observations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.text import digest, fold
from agentcore_memory.schemas.times import moment
from processor.publishing.records import end_of
from processor.truth.observations import RETRACTED, Observation
from processor.truth.resolution import Answer, Truth, mentions

NO_PROJECT = "no project"
_UNNAMED = (scopes.PROJECTS, scopes.THIS_PROJECT)


class Item(NamedTuple):
    """One value or ending that is not in effect, or an answer that may have replaced another."""

    status: str
    observations: Sequence[Observation]
    """The latest in each scope."""
    against: str | None = None
    """The answer that stands in its place."""
    group: str | None = None
    """Whose pin that is, if not the actor's."""
    rival: Answer | None = None
    """The earlier answer, where both stand."""

    @property
    def key(self) -> str:
        return self.observations[-1].key

    @property
    def id(self) -> str:
        latest, rival = self.observations[-1], [self.rival.mark] if self.rival else []
        return digest(
            fold(self.key), fold(latest.value), latest.ends, *rival, *[NO_PROJECT] * (self.status == NO_PROJECT)
        )[:8]

    def row(self) -> dict[str, Any]:
        latest = self.observations[-1]
        return {
            "id": self.id,
            "status": self.status,
            "key": self.key,
            "value": latest.value,
            "ends": latest.ends,
            "scopes": scopes.combine({seen.cell for seen in self.observations}),
            "quote": latest.quote,
            "time": moment(latest.at),
            "session": latest.session,
            "origin": latest.origin,
            "until": end_of(latest.until),
            "against": self.against,
            "group": self.group,
            "against_key": self.rival and self.rival.latest.key,
        }

    def approved(self, now: int, project: str = "") -> list[Observation]:
        """The operator says the same, now. Of two rivals, that ends the earlier. `project` names "this repo"."""
        if self.rival:
            return [_ending(seen, now) for seen in {seen.cell: seen for seen in self.rival.evidence}.values()]
        named = {_UNNAMED: (scopes.PROJECTS, project)} if project else {}
        said = [
            _by_operator(seen, now, confidence=1.0, cell=tuple(named.get(part, part) for part in seen.cell))
            for seen in self.observations
        ]
        return [*said, *(_ending(seen, now) for seen in self.observations if project and _UNNAMED in seen.cell)]

    def rejected(self, now: int) -> list[Observation]:
        """Of two rivals, both then hold."""
        if self.rival:
            mark = self.rival.mark
            return [_by_operator(s, now, rivals=tuple(m for m in s.rivals if m != mark)) for s in self.observations]
        if self.status == NO_PROJECT:
            return [_ending(seen, now) for seen in self.observations]
        return [_by_operator(seen, now, verdict="reject", until=0) for seen in self.observations]


def items(truth: Truth) -> Iterator[Item]:
    open_ = [seen for seen, fate in truth.fates.items() if fate in ("waiting", "conflict")]
    for alike in _by_claim(open_):
        conflict = any(truth.fates[seen] == "conflict" for seen in alike)
        rivals = (answer.latest.value for answer in truth.answers if any(_meets(answer, seen) for seen in alike))
        yield Item("conflict" if conflict else "waiting", alike, next(rivals, None))


def without_a_project(truth: Truth) -> Iterator[Item]:
    """Answers for "this repo", from a session that did not say which that was."""
    evidence = (seen for answer in truth.answers for seen in answer.evidence if _UNNAMED in seen.cell)
    return (Item(NO_PROJECT, alike) for alike in _by_claim(evidence))


def rivals(answers: Sequence[Answer]) -> Iterator[Item]:
    """An earlier answer that has been said again since, or is pinned, is in no doubt."""
    by_mark = defaultdict(list)
    for answer in answers:
        by_mark[answer.mark].append(answer)
    for later in answers:
        said = {seen.cell: replace(seen, rivals=later.rivals) for seen in later.evidence}
        for earlier in (earlier for mark in later.rivals for earlier in by_mark[mark]):
            if earlier.latest.at <= later.latest.at and not earlier.pinned:
                yield Item("rival", list(said.values()), earlier.latest.value, rival=earlier)


def against_group(
    own: Mapping[str, Truth], heard: Mapping[str, Sequence[Observation]], group: str, theirs: Mapping[str, Truth]
) -> Iterator[Item]:
    """A person's answers that go against a group's pin: under its key, or from words that would have ended it."""
    standing = [s for truth in own.values() for a in truth.answers for s in a.evidence if not s.decides]
    for id_ in sorted(own.keys() & theirs.keys()):
        for pin in (answer for answer in theirs[id_].answers if answer.pinned):
            value = pin.latest.value
            endings = [seen for seen in heard[id_] if seen.ends and mentions(value, seen.value) and _meets(pin, seen)]
            words = {(seen.session, seen.at, seen.quote) for seen in endings if seen.quote}
            contrary = [
                seen
                for seen in standing
                if (seen.session, seen.at, seen.quote) in words
                or (seen.topic == id_ and _meets(pin, seen) and fold(seen.value) != fold(value))
            ]
            yield from (Item("conflict", alike, value, group) for alike in _by_claim(contrary))


def unpinned(truth: Truth, scope: scopes.Scope, now: int) -> list[Observation]:
    wide = [scopes.identity(cell) for cell in scopes.cells(scope)]
    pins = {seen.cell: seen for answer in truth.answers if answer.pinned for seen in answer.evidence if seen.pinned}
    return [
        _by_operator(seen, now, verdict="unpin", value="", quote="", pinned=False, until=0)
        for cell, seen in pins.items()
        if any(scopes.covers(one, scopes.identity(cell)) for one in wide)
    ]


def _by_claim(observations: Iterable[Observation]) -> list[list[Observation]]:
    grouped: dict[tuple[str, str, bool], dict[scopes.Cell, Observation]] = defaultdict(dict)
    for seen in sorted(observations, key=lambda seen: seen.at):
        grouped[seen.topic, fold(seen.value), seen.ends][scopes.identity(seen.cell)] = seen
    return [sorted(cells.values(), key=lambda seen: seen.at) for cells in grouped.values()]


def _meets(answer: Answer, seen: Observation) -> bool:
    own, cells = scopes.identity(seen.cell), (scopes.identity(other.cell) for other in answer.evidence)
    return any(scopes.covers(cell, own) or (seen.everywhere and scopes.covers(own, cell)) for cell in cells)


def _ending(seen: Observation, now: int) -> Observation:
    ending = {"ends": True, "edge": None, "category": "", "quote": RETRACTED, "until": 0, "rivals": ()}
    return _by_operator(seen, now, **ending, pinned=False, whole=False, everywhere=False)


def _by_operator(seen: Observation, now: int, **fields: Any) -> Observation:
    timed = {"at": now, "earliest": now, "window": (now, 0, now)}
    return replace(seen, **{"origin": "operator", "held": False, "imported": False, "by": ""} | timed | fields)
