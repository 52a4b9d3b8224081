"""Passages: which lines are new, how they are grouped, and what is struck out of them.

A line is an observation with a speaker, so it takes an answer's path through jobs, erasure and restoring.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from agentcore_memory.schemas.scopes import PROJECTS
from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.text import digest
from agentcore_memory.schemas.times import is_undated, moment
from processor.intake.conversation import Conversation
from processor.intake.pasted import without_pasted
from processor.intake.redact import PLACEHOLDER
from processor.intake.transcript import shortened
from processor.language.hearsay import hearsay
from processor.language.words import subject
from processor.truth.observations import PASSAGE, RETRACTED, Observation

ENOUGH_CHARACTERS = 1000
"""From here on, the user's next message starts a new passage."""
MOST_CHARACTERS = 7000
"""With every character escaped, a record of this many still fits."""
MAX_STRIKES = 2000
_LINE_OVERHEAD = 40
_SHORT = 20
_EXACT_SLACK_MS = 1000
WIDEST_SLACK_MS = 60_000
"""For a line whose time is an estimate, since a payload's times may be rounded."""


def lines_of(transcript: Conversation) -> Iterator[Observation]:
    for turn in transcript.turns:
        if text := shortened(turn.role, turn.text):
            yield Observation(
                key=PASSAGE,
                value=text,
                speaker="user" if turn.role == "USER" else "assistant",
                message=digest(turn.role, text)[:16],
                whole=True,
                held=bool(turn.project and turn.role == "USER") and _quotes(text),
                cell=((PROJECTS, turn.project),) if turn.project else (),
                session=transcript.session,
                quote="",
                at=turn.at,
                earliest=turn.earliest,
                window=(turn.at, transcript.window[1], turn.at) if turn.stamped else transcript.window,
                place=turn.index,
            )


def _quotes(text: str) -> bool:
    return bool(hearsay(text)) or text.splitlines() != list(without_pasted(text.splitlines()))


def in_order(lines: Iterable[Observation]) -> tuple[Observation, ...]:
    return tuple(sorted(set(lines), key=lambda line: (line.at, line.place, line.message, line.strikes, line.session)))


def kept_from(seen: Observation) -> int:
    """When its retention began. For what was imported with no time, that is when it arrived."""
    return (seen.window[1] or seen.at) if is_undated(moment(seen.at)) else seen.at


def bounds(lines: Iterable[Observation]) -> tuple[int, int]:
    """Another delivery of these messages would date them between the two."""
    spans = [
        (start - slack, end + slack)
        for end, _, start in (line.window for line in lines)
        for slack in [WIDEST_SLACK_MS if start < end else _EXACT_SLACK_MS]
    ]
    return min(start for start, _ in spans), max(end for _, end in spans)


def place_of(session: str, at: int | None = None) -> str:
    """Ids sort by session and then by time, so the passages that a window may repeat are one range."""
    return f"{PASSAGE}{digest(session)[:16]}#" + ("" if at is None else f"{max(at, 0):015}")


def matched(new: Sequence[Observation], held: Iterable[Observation]) -> dict[Observation, Observation]:
    """Each new line that is held already, with that line. A short one may be said again, so it needs more proof."""
    alike, timed = defaultdict(list), {}
    for old in held:
        alike[old.message].append(old)
        timed[old.speaker, old.window[::2]] = old
    found: dict[Observation, Observation] = {}
    for line in new:
        start, end = bounds([line])
        near = [old for old in alike[line.message] for a, b in [bounds([old])] if a <= end and start <= b]
        twin = timed.get((line.speaker, (line.at, line.at)))
        if near:
            found[line] = min(near, key=lambda old: abs(old.at - line.at))
            alike[line.message].remove(found[line])
        elif twin and PLACEHOLDER in line.value + twin.value:  # another window redacted it otherwise
            found[line] = twin
    beside = {one for pair in itertools.pairwise(new) if set(pair) <= found.keys() for one in pair}
    return {line: old for line, old in found.items() if len(line.value) > _SHORT or line in beside or line.at == old.at}


def grouped(lines: Sequence[Observation]) -> dict[str, tuple[Observation, ...]]:
    """New passages by id. A later job never adds to one, since AgentCore refuses to update a very new record."""
    groups: list[list[Observation]] = []
    size = MOST_CHARACTERS
    for line in lines:
        cost = len(line.value) + _LINE_OVERHEAD
        full = size + cost > MOST_CHARACTERS or (size >= ENOUGH_CHARACTERS and line.speaker == "user")
        if full or line.cell != groups[-1][0].cell:
            groups.append([])
            size = 0
        groups[-1].append(line)
        size += cost
    ids = (f"{place_of(group[0].session, bounds(group)[1])}#{digest(group)[:12]}" for group in groups)
    return {id_: tuple(group) for id_, group in zip(ids, groups, strict=True)}


def strike(words: Collection[str], at: int, session: str | None = None, *, reply_too: bool = False) -> Observation:
    """Stands for the sentences said until `at` that hold all of these stems. It keeps only their digests."""
    return Observation(
        key=PASSAGE,
        strikes=tuple(sorted(_marks(words))),
        everywhere=session is None,
        whole=reply_too,
        session=session or "",
        quote="",
        at=at,
        earliest=at,
        window=(at, 0, at),
    )


def strikes_for(gone: Iterable[Observation], at: int, *, whole_key: bool) -> set[Observation]:
    """The sentences that taught these, and those that repeat a value: in its session, or anywhere if it is a phrase."""
    found = set()
    for seen in gone:
        quote = seen.quote.rpartition(" ")[0] if seen.quote.endswith("…") else seen.quote
        found |= {strike(subject(one), at, seen.session) for one in sentences(quote) if quote != RETRACTED}
        for value in sentences(" ".join(seen.edge[::2]) if seen.edge else seen.value) if whole_key or not quote else ():
            words = subject(value, whole=False)
            found.add(strike(words, at, None if whole_key and len(words) > 1 else seen.session))
    return {one for one in found if one.strikes}


def struck(lines: Sequence[Observation], strikes: Collection[Observation]) -> Iterator[Observation]:
    """Of one session's lines, in order. A reply also loses the sentences that share a word with what it answers."""
    hits: list[Observation] = []
    for line in lines:
        echoed = hits if line.speaker == "assistant" else []
        due = [one for one in strikes if line.earliest <= one.at and (one.everywhere or one.session == line.session)]
        kept, found = [], []
        for sentence in sentences(line.value) if due or echoed else [line.value]:
            marks = _marks(subject(sentence)) if due or echoed else set()
            found += (named := [one for one in due if marks.issuperset(one.strikes)])
            if not (named or any(one.whole or marks.intersection(one.strikes) for one in echoed)):
                kept.append(sentence)
        hits = found if line.speaker == "user" else hits
        # An empty line stays, so that another delivery of its message is known.
        yield line if (text := "".join(kept).strip()) == line.value else replace(line, value=text, whole=False)


def _marks(words: Iterable[str]) -> set[str]:
    return {digest(word)[:8] for word in words}
