"""The second stage of a search: from AgentCore's hundred passages to the sentences that bear on a query."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec.structs import asdict

from agentcore_memory.reading import matching
from agentcore_memory.reading.periods import Period
from agentcore_memory.reading.wording import scope_words
from agentcore_memory.schemas import passages
from agentcore_memory.schemas.records import is_free
from agentcore_memory.schemas.sentences import sentences

MOST_EXCERPTS = 200
EXCERPT_CHARACTERS = 240
SHORT_CHARACTERS = 250
"""Past this, a reply or a neighbour counts for less: a long one holds many words by chance."""
NEIGHBOURS = {-2: 0.4, -1: 0.6, 1: 0.4, 2: 0.2}
"""By how far away a message is, the share of its words' scores that a short one gets."""
NEARNESS = 0.4
"""What AgentCore's first result adds, where the best match of words is 1."""
SHORT_REPLY, LONG_REPLY = 0.85, 0.3
"""Against the user's words, unless the query asks what the assistant said."""
FLOOR = 0.05
_TALKING = frozenset(
    "advice advise advised ask asked discuss discussed happen happened mention mentioned promise promised recommend"
    " recommended remind report reported said say suggest suggested talk talked tell told".split()
)
_OF_THE_ASSISTANT = re.compile(
    r"(?i)\b(?:(?:did|had|have) you|you(?:'d|'ve)? (?:\w+ed|said|told|gave|wrote|sent)|the assistant|was promised"
    r"|(?:was i|were we) (?:told|promised|advised)|your (?:advice|suggestion|recommendation|tip|idea)s?)\b"
)
_CLAUSE_END = re.compile(r"(?<=[,;:] )|(?<=[、，])|(?<=\S{200})(?=\S{200})")


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """Something that was said, or an answer that no longer holds."""

    text: str
    at: datetime
    """When it was said."""
    speaker: Literal["user", "assistant"] | None = None
    """None for an earlier answer."""
    session: str = ""
    project: str = ""
    quotes: bool = False
    """Some of it may be a pasted text's words."""
    key: str | None = None
    """Of an earlier answer."""
    ended: datetime | None = None
    """When that answer, or one that these words gave, was replaced or retracted."""
    relevance: float = 0
    """From 0 to 1, against the best of the same search."""


class Candidate(NamedTuple):
    whole: Excerpt
    nearness: float
    """Its record's, by AgentCore's ranking."""


def candidates(found: Iterable[tuple[passages.Passage | passages.Earlier, float]]) -> list[Candidate]:
    """Each session's lines in order, so that neighbours in talk are neighbours here."""
    lines, ends = list[Candidate](), defaultdict(list)
    for held, nearness in found:
        if isinstance(held, passages.Passage):
            said = (Excerpt(**asdict(one), session=held.session, project=held.project) for one in held.lines)
            lines += (Candidate(one, nearness) for one in said)
        elif held.said:
            limit = f" (only for {scope_words(held.applies_when)})" if held.applies_when else ""
            text = held.value if is_free(held.key) else " = ".join(filter(None, (held.key, held.value)))
            lines.append(
                Candidate(Excerpt(text=text + limit, at=held.said[0], key=held.key, ended=held.ended), nearness)
            )
            for at in held.said:
                ends[at].append(held)
    once = {one.whole: one for one in lines}.values()
    return sorted((_marked(one, ends[one.whole.at]) for one in once), key=lambda one: (one.whole.session, one.whole.at))


def sought(query: str, period: Period | None) -> list[str]:
    """Without the words that only say when, or that something was said, unless nothing else is left to go by."""
    found = matching.words(query.lower().replace(period.words, " ") if period and period.words else query)
    return [word for word in found if word not in _TALKING] or ([] if period else found)


def best(said: Sequence[Candidate], hits: matching.Hits, query: str, *, anything: bool = False) -> list[Excerpt]:
    """The most relevant first. Nothing if no word matches, unless `anything` said will do."""
    if not (hits or anything):
        return []
    top = max((sum(found.values()) for found in hits.values()), default=1)
    asks_of_replies = bool(_OF_THE_ASSISTANT.search(query))
    scores = {}
    for place, (line, nearness) in enumerate(said):
        score = _in_context(said, hits, place) / top + NEARNESS * nearness + FLOOR * anything
        if line.speaker == "assistant" and not asks_of_replies:
            score *= SHORT_REPLY * _brevity(line)
        scores[place] = score
    ranked = sorted(
        (place for place in scores if scores[place]), key=lambda p: (-scores[p], -said[p].whole.at.timestamp())
    )
    chosen = [replace(said[p].whole, relevance=scores[p] / scores[ranked[0]]) for p in ranked[:MOST_EXCERPTS]]
    return list(cut(chosen, list({word: None for found in hits.values() for word in found})))


def _marked(one: Candidate, ended: Sequence[passages.Earlier]) -> Candidate:
    end = next((old.ended for old in ended if one.whole.speaker == "user"), None)
    return one._replace(whole=replace(one.whole, ended=end)) if end else one


def _brevity(line: Excerpt) -> float:
    return min(max(SHORT_CHARACTERS / (len(line.text) or 1), LONG_REPLY), 1)


def _in_context(said: Sequence[Candidate], hits: matching.Hits, place: int) -> float:
    """A short message may make sense only with its neighbours, so it gets a share of each word that they hold."""
    line, found = said[place].whole, dict(hits.get(place, {}))
    for step, share in NEIGHBOURS.items() if line.speaker and len(line.text) <= 2 * SHORT_CHARACTERS else ():
        if place + step in hits and (other := said[place + step].whole).speaker and other.session == line.session:
            for word, score in hits[place + step].items():
                found[word] = max(found.get(word, 0), share * score * _brevity(other))
    return sum(found.values())


def cut(excerpts: Sequence[Excerpt], words: Sequence[str], size: int = EXCERPT_CHARACTERS) -> Iterator[Excerpt]:
    """Of a long message, the run of sentences that holds most of the words."""
    parts = [_pieces(one.text) if len(one.text) > size else [] for one in excerpts]
    hits = matching.hits(list(itertools.chain(*parts)), words)
    for one, pieces, first in zip(excerpts, parts, itertools.accumulate(map(len, parts), initial=0), strict=False):
        runs = []
        for start in range(len(pieces)):
            sizes = itertools.accumulate(map(len, pieces[start : start + 20]))
            end = start + max(sum(total <= size for total in sizes), 1)
            found = {word: score for n in range(start, end) for word, score in hits.get(first + n, {}).items()}
            runs.append((-round(sum(found.values()), 7), first + start not in hits, start, end))
        *_, start, end = min(runs, default=(0, 0, 0, 0))
        text = "… " * bool(start) + "".join(pieces[start:end]).strip() + " …" * (end < len(pieces))
        yield replace(one, text=text) if pieces else one


def _pieces(text: str) -> list[str]:
    return [
        piece
        for sentence in sentences(text)
        for piece in (_CLAUSE_END.split(sentence) if len(sentence) > EXCERPT_CHARACTERS else [sentence])
    ]
