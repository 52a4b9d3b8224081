"""From an extractor's findings to observations: checked, split by scope, and placed in time."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.ends import read_end
from agentcore_memory.schemas.passages import Speaker
from agentcore_memory.schemas.records import (
    MAX_KEY_CHARACTERS,
    MAX_NAME_CHARACTERS,
    MAX_VALUE_CHARACTERS,
    Origin,
    key_of,
    mark_of,
    relationship_name,
)
from agentcore_memory.schemas.text import clip, digest, fold, slug, tidy
from processor.errors import InvalidFinding, LimitExceeded
from processor.extractors.findings import CandidateMemory, Finding, GraphEdge, Retraction
from processor.intake.conversation import Conversation, Turn
from processor.intake.transcript import MESSAGE_CHARACTERS
from processor.language.hearsay import is_hearsay

MAX_OBSERVATIONS = 10_000
MAX_RIVALS = 8
QUOTE_BYTES = 400
EDGE_CATEGORY = "relationship"
RETRACTED = "retract"
"""The quote of a retraction that was told, which has no words."""
PASSAGE = "passage#"
"""The key of every line and strike, the id of the strikes' topic, and the start of each passage's."""


class Observation(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that was said or told about one key in one scope. The ledger stores these."""

    key: str
    value: str = ""
    ends: bool = False
    category: str = ""
    edge: tuple[str, str, str] | None = None
    cell: scopes.Cell = ()
    everywhere: bool = False
    confidence: float = 1.0
    session: str
    quote: str
    at: int
    earliest: int
    window: tuple[int, int, int]
    place: int = 0
    """Its order within the window."""
    origin: Origin = "said"
    pinned: bool = False
    until: int = 0
    held: bool = False
    """It arrived under `requireApproval`, or may be from a pasted text."""
    verdict: Literal["reject", "unpin"] | None = None
    """An operator's word on earlier observations, and no statement of its own."""
    rivals: tuple[str, ...] = ()
    """The marks of other keys' answers that it may have replaced."""
    whole: bool = False
    """Its quote is all that was told, and its record carries that."""
    imported: bool = False
    """An operator brought it in from a file, and has not said it."""
    by: str = ""
    """The member of staff, where the API verified one."""
    speaker: Speaker | None = None
    """It is no statement, but a line of a passage: see `truth.passages`. It is `whole` until a sentence is struck."""
    message: str = ""
    """A digest of that line as it first was."""
    strikes: tuple[str, ...] = ()
    """It is no statement, but strikes sentences out of passages."""

    @property
    def of_passages(self) -> bool:
        return bool(self.speaker or self.strikes)

    @property
    def decides(self) -> bool:
        """Only an operator's own word prevails over a pin."""
        return self.origin == "operator" and not self.imported

    @property
    def topic(self) -> str:
        return PASSAGE if self.of_passages else topic_id(self.key)


def topic_id(key: str) -> str:
    return digest(fold(key))


def by_topic(observations: Iterable[Observation]) -> dict[str, list[Observation]]:
    grouped: dict[str, list[Observation]] = {}
    for seen in observations:
        grouped.setdefault(seen.topic, []).append(seen)
    return grouped


def observe(findings: Iterable[Finding], conversation: Conversation) -> list[Observation]:
    """Findings count in the order of their turns and, within a turn, in the order given."""
    spoken = {turn.index: (turn, fold(turn.text)) for turn in reversed(conversation.user_turns)}
    latest: dict[object, tuple[int, int, Observation]] = {}
    for number, finding in enumerate(findings):
        if not isinstance(finding, CandidateMemory | GraphEdge | Retraction):
            raise InvalidFinding(f"the extractor returned a {type(finding).__name__}; see docs/extractors.md")
        if not (turn := _source(finding, spoken)):
            conversation.metrics["UnquotedFindings"] += 1
            continue
        rivals = _rivals(finding, (seen for _, _, seen in latest.values()), conversation)
        for seen in _split(finding, turn, conversation, rivals):
            same = (
                fold(seen.key),
                fold(seen.value),
                seen.ends,
                seen.cell,
                seen.everywhere,
                seen.confidence,
                seen.until,
                seen.held,
            )
            if same not in latest or latest[same][0] <= turn.index:
                latest[same] = (turn.index, number, seen)
        if len(latest) > MAX_OBSERVATIONS:
            raise LimitExceeded(
                f"the job has over {MAX_OBSERVATIONS:,} observations; lower messageTrigger or tokenTrigger"
            )
    ordered = sorted(latest.values(), key=lambda entry: entry[:2])
    if not all(turn.stamped for turn in conversation.user_turns):
        return [msgspec.structs.replace(seen, place=place) for place, (_, _, seen) in enumerate(ordered)]
    # Each message is then a window of its own, so that it gives the same observations however it is delivered.
    return [
        msgspec.structs.replace(seen, place=place, window=(at, 0, at))
        for at, together in itertools.groupby((seen for _, _, seen in ordered), key=lambda seen: seen.at)
        for place, seen in enumerate(together)
    ]


def _source(finding: Finding, spoken: dict[int, tuple[Turn, str]]) -> Turn | None:
    quote = fold(finding.quote)
    named = [spoken[finding.turn]] if finding.turn in spoken else []
    return next((turn for turn, text in named or spoken.values() if quote and quote in text), None)


def _rivals(finding: Finding, before: Iterable[Observation], conversation: Conversation) -> tuple[str, ...]:
    """Marks, so that erasing an answer leaves none of its words in its rival."""
    if isinstance(finding, Retraction) or not (
        keys := {slug(key) for key in finding.may_outdate} - {slug(finding.key)}
    ):
        return ()
    known = ((key_of(dict(content)), content.get("value", "")) for content in conversation.known())
    said = ((seen.key, "" if seen.edge else seen.value) for seen in before if not seen.ends)
    return tuple(sorted({mark_of(key, value) for key, value in (*known, *said) if slug(key) in keys}))[:MAX_RIVALS]


def _split(finding: Finding, turn: Turn, conversation: Conversation, rivals: tuple[str, ...]) -> Iterator[Observation]:
    base = Observation(
        key=_text("key", finding.key, MAX_KEY_CHARACTERS),
        session=conversation.session,
        quote=clip(tidy(finding.quote), QUOTE_BYTES),
        at=turn.at,
        earliest=turn.earliest,
        window=conversation.window,
        until=read_end(finding.quote, turn.at) or 0 if finding.until is None else finding.until,
        held=is_hearsay(finding.quote, turn.doubted),
        rivals=rivals,
        whole=not isinstance(finding, Retraction) and finding.whole,
    )
    replace = msgspec.structs.replace
    if isinstance(finding, Retraction):
        base = replace(base, ends=True, everywhere=True, value=tidy(finding.value or "")[:MAX_VALUE_CHARACTERS])
    elif not 0 <= finding.confidence <= 1:
        raise InvalidFinding(f"confidence is {finding.confidence}; it must be from 0 to 1")
    elif isinstance(finding, CandidateMemory):
        value, category = _text("value", finding.value, MAX_VALUE_CHARACTERS), _text("category", finding.category, 64)
        base = replace(base, value=value, category=category, everywhere=finding.everywhere)
        base = replace(base, confidence=float(finding.confidence))
    else:
        relationship = _text("relationship", relationship_name(finding.relationship))
        edge = (_text("source", finding.source), relationship, _text("target", finding.target))
        base = replace(base, value=base.key, edge=edge, category=EDGE_CATEGORY, confidence=float(finding.confidence))
    try:
        cells = scopes.cells({} if isinstance(finding, GraphEdge) else finding.applies_when)
    except ValueError as error:
        raise (LimitExceeded if isinstance(error, scopes.ScopeTooLarge) else InvalidFinding)(str(error)) from None
    yield from (replace(base, cell=cell) for cell in cells)


def _text(name: str, given: object, limit: int = MAX_NAME_CHARACTERS) -> str:
    if not isinstance(given, str) or not 0 < len(text := tidy(given)) <= limit:
        raise InvalidFinding(f"a finding's {name} must be text of 1 to {limit} characters")
    return text


def checked(fields: list[dict[str, Any]]) -> list[Observation]:
    """Observations that come back from outside the ledger."""
    try:
        given = msgspec.convert(fields, list[Observation])
        for seen in given:
            scopes.cells({name: [value] for name, value in seen.cell})
    except ValueError:
        raise InvalidFinding("these are not observations of this format") from None
    for seen in given:
        _text("key", seen.key, MAX_KEY_CHARACTERS)
        if not (seen.ends or seen.verdict or seen.of_passages):
            _text("value", seen.value, MAX_VALUE_CHARACTERS)
            _text("category", seen.category, 64)
        longest = MESSAGE_CHARACTERS["USER"] if seen.speaker else MAX_VALUE_CHARACTERS
        if len(seen.value) > longest or len(seen.quote) > QUOTE_BYTES or not 0 <= seen.confidence <= 1:
            raise InvalidFinding("an observation's value, quote or confidence is past its limit")
    return given
