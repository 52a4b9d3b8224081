"""Scores an extractor on labelled cases, with the processor's own stages and merge rules and no sandbox."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.events import Cut, windows
from agentcore_memory.schemas.times import DAY_MS
from memctl.operations.readers import read_role
from processor.errors import BadModelAnswer, explain
from processor.learning import Learner
from processor.rehearsal import Rehearsal

_DEFAULT_TRIGGERS = Cut()


class Line(msgspec.Struct):
    text: str
    role: str = "USER"

    def __post_init__(self) -> None:
        self.role = read_role(self.role)


class Expectation(msgspec.Struct, omit_defaults=True):
    all_of: list[str] = []
    source: str = ""
    relationship: str = ""
    target: str = ""

    def __post_init__(self) -> None:
        if not (self.all_of or (self.source and self.target)):
            raise ValueError("an expectation needs all_of, or a source and a target")

    def met_by(self, content: dict[str, Any]) -> bool:
        ends = {"source": self.source, "relationship": self.relationship, "target": self.target}
        linked = all(matches(term, content.get(end, "")) for end, term in ends.items() if term)
        return linked and all(matches(term, words(content)) for term in self.all_of)


class Case(msgspec.Struct):
    id: str
    sessions: list[list[Line]]
    expect: list[Expectation] = []
    forbid: list[list[str]] = []
    expect_nothing: bool = False
    count: int | None = None

    def __post_init__(self) -> None:
        if not (self.expect or self.forbid or self.expect_nothing or self.count is not None):
            raise ValueError("the case could not fail; give it expect, forbid, expect_nothing or count")


class Result(NamedTuple):
    case: Case
    records: list[dict[str, Any]]
    missed: list[Expectation]
    stale: list[list[str]]
    error: str = ""
    """Why a model's answer could not be used."""
    held: Sequence[Expectation] = ()
    """Those that were met before the last session."""

    @property
    def unasked(self) -> list[dict[str, Any]]:
        return [content for content in self.records if not any(wanted.met_by(content) for wanted in self.case.expect)]

    @property
    def false_store(self) -> bool:
        return self.case.expect_nothing and bool(self.records)

    @property
    def passed(self) -> bool:
        faulty = self.missed or self.stale or self.false_store or self.error
        return not faulty and self.case.count in (None, len(self.records))


def read_case(fields: dict[str, Any]) -> Case:
    return msgspec.convert(fields, Case, strict=False)


def words(content: dict[str, Any]) -> str:
    """What a record says. Its quotes and field names do not count."""
    if "source" in content:
        return " | ".join([content["source"], content["relationship"], content["target"]])
    return " | ".join([content["key"], content["value"], *(v for vs in content["applies_when"].values() for v in vs)])


def matches(term: str, text: str) -> bool:
    """Any of `a|b` that begins a word; one of up to three characters must end it too."""
    for option in term.split("|"):
        pattern = "[ _-]?".join(map(re.escape, option.split(" ")))
        if re.search(rf"(?<![a-z0-9]){pattern}{'(?![a-z0-9])' * (len(option) <= 3)}", text, re.IGNORECASE):
            return True
    return False


def remember(
    sessions: Sequence[Sequence[Line]],
    learner: Learner,
    threshold: float,
    metrics: Counter[str],
    triggers: Cut = _DEFAULT_TRIGGERS,
) -> list[dict[str, Any]]:
    """The records that these sessions leave."""
    return [[], *_play(sessions, learner, threshold, metrics, triggers)][-1]


def _play(
    sessions: Sequence[Sequence[Line]], learner: Learner, threshold: float, metrics: Counter[str], triggers: Cut
) -> Iterator[list[dict[str, Any]]]:
    """The records after each session. They are played a day apart, and in windows."""
    memory = Rehearsal.afresh(learner, threshold, metrics)
    for day, lines in enumerate(sessions, 1):
        messages = [inbox.Message(line.role, line.text, day * DAY_MS + n) for n, line in enumerate(lines)]  # type: ignore[arg-type]
        for window in windows(f"s-{day}", messages, triggers):
            memory.hear(window)
        yield memory.contents()


def judge(
    case: Case, learner: Learner, threshold: float, metrics: Counter[str], triggers: Cut = _DEFAULT_TRIGGERS
) -> Result:
    try:
        *before, found = list(_play(case.sessions, learner, threshold, metrics, triggers)) or [[]]
    except BadModelAnswer as error:
        return Result(case, [], case.expect, [], explain(error))
    missed = [wanted for wanted in case.expect if not any(map(wanted.met_by, found))]
    stale = [terms for terms in case.forbid if any(all(matches(term, words(c)) for term in terms) for c in found)]
    held = [wanted for wanted in case.expect if any(map(wanted.met_by, itertools.chain(*before)))]
    return Result(case, found, missed, stale, held=held)


def tally(results: Iterable[Result]) -> dict[str, tuple[int, int]]:
    """Each measure as (how many, out of how many)."""
    done = list(results)
    expected = sum(len(result.case.expect) for result in done)
    return {
        "recall": (expected - sum(len(result.missed) for result in done), expected),
        "stale": (sum(len(result.stale) for result in done), sum(len(result.case.forbid) for result in done)),
        "false_stores": (
            sum(result.false_store for result in done),
            sum(result.case.expect_nothing for result in done),
        ),
        "passed": (sum(result.passed for result in done), len(done)),
        "ended": (sum(one in r.missed for r in done for one in r.held), sum(len(r.held) for r in done)),
        "unasked": (sum(len(result.unasked) for result in done), sum(len(result.records) for result in done)),
    }
