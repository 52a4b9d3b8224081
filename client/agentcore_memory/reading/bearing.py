"""What bears on a prompt so plainly that it is worth giving unasked. Often that is nothing."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agentcore_memory.reading import matching, past
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.past import Excerpt
from agentcore_memory.schemas.sentences import sentences

MOST_TURNS, MOST_NOTES = 2, 5
TURN_CHARACTERS = 400
RARE = 1 / 20
"""A word counts in full if it is in no greater share of the turns."""
WORDS_A_MATCH = 6
"""A turn or a note needs one such word for so many of the prompt's."""
NEAR_THE_BEST = 0.7
_ANY_TASK = frozenset(
    "add added ahead anyway back bit change check clean code commit continue create done dont explain file"
    " fine first fix function good great hm hmm im ive keep last let like line look looks make move need new"
    " next nice one open put quick remove rename run see show something start still sure take tell thats thing"
    " think thx time try update use using want way whats work write".split()
)
_ASKS = re.compile(r"(?i)\?|\b(?:vs|versus|should (?:we|i)|options|pros|thoughts|which)\b")
_REVISES = (
    r"instead|switch(?:ed|ing)?|migrat\w+|mov(?:e|ed|ing)\b[^.]{0,40}\bto|no longer|any ?more|from now on|going with"
    r"|rip|ditch\w*|drop(?:ping)?|scrap|mistake|changed my mind|back to|replac\w+|forget what"
)
_CHANGES = re.compile(rf"(?i)\b(?:{_REVISES})\b")
_SETTLES = re.compile(
    rf"(?i)\b(?:{_REVISES}|always|never|ever|everywhere|(?:every|any)(?:thing| new| time)|whenever|must|convention|rule"
    r"|policy|because|decided|go with"
    r"|stay(?:ing)? (?:on|with)|stick(?:ing)? (?:to|with)|forbid\w*|not allowed"
    r"|this (?:repo|project|codebase|service|app)"
    r"|(?<!should )(?<!do )(?<!did )(?<!can )we (?!need|have|should|could)\w+"
    r"|use \S+ (?:not|btw|here)|(?:go|goes|live|lives|belongs?) (?:in|under|through))\b"
)
_FOR_NOW = re.compile(r"(?i)\b(?:for now|just this|this (?:once|time|run|one))\b|\?\s*$|^(?:why|what|how|where|who)")


def bearing(prompt: str, notes: Sequence[Note], said: Sequence[Excerpt]) -> tuple[list[Note], list[list[Excerpt]]]:
    """The notes and the turns, the best first. A turn goes whole, since a fix is in the reply to its symptom."""
    words, turns = _telling(prompt), list(turns_of(said))
    hits = matching.hits([*map(_text, turns), *(note.words or note.text for note in notes)], words)
    scores = _scores(hits, len(notes) + len(turns))
    # Some word of a long prompt turns up anywhere.
    needed = max(len(words) / WORDS_A_MATCH, 1)
    ranked = sorted((p for p in scores if scores[p] >= needed), key=lambda p: (-scores[p], -sum(hits[p].values())))
    best = [place for place in ranked if place < len(turns)]
    chosen = []
    for place in [place for place in best if scores[place] >= NEAR_THE_BEST * scores[best[0]]][:MOST_TURNS]:
        asked, following = turns[place][0], turns[place + 1 : place + 2]
        decided = [turn for turn in following if turn[0].session == asked.session and _ASKS.search(asked.text)]
        chosen += [turns[place], *decided]
    return (
        [notes[place - len(turns)] for place in ranked if place >= len(turns)][:MOST_NOTES],
        [list(past.cut(turn, words, TURN_CHARACTERS)) for turn in chosen],
    )


def revisions(turns: Sequence[Sequence[Excerpt]], said: Sequence[Excerpt]) -> Iterator[list[Excerpt]]:
    """For each turn, the last in which the user changed course on a thing that it names, and few others do."""
    every = list(turns_of(said))
    for turn in turns:
        hits = matching.hits([other[0].text for other in every], _telling(turn[0].text))
        later = (every[place] for place, score in _scores(hits, len(every)).items() if score >= 1)
        changes = [other for other in later if other[0].at > turn[0].at and _CHANGES.search(other[0].text)]
        if changes:
            yield list(past.cut(max(changes, key=lambda other: other[0].at), [], TURN_CHARACTERS))


def rulings(said: Sequence[Excerpt]) -> list[Excerpt]:
    """The user's messages that sound as if they settle something, the latest first."""
    own = (one for one in said if one.speaker == "user" and not one.quotes and len(one.text) <= TURN_CHARACTERS)
    settling = (
        one for one in own if any(_SETTLES.search(s) and not _FOR_NOW.search(s.strip()) for s in sentences(one.text))
    )
    return sorted(settling, key=lambda one: one.at, reverse=True)


def _telling(text: str) -> list[str]:
    return [word for word in matching.words(text) if word not in _ANY_TASK and not word.isdigit()]


def _text(turn: Sequence[Excerpt]) -> str:
    return "\n".join(one.text for one in turn)


def _scores(hits: matching.Hits, texts: int) -> dict[int, float]:
    spread, rare = Counter(word for found in hits.values() for word in found), max(texts * RARE, 3)
    return {place: sum(min(rare / spread[word], 1) for word in found) for place, found in hits.items()}


def turns_of(said: Sequence[Excerpt]) -> Iterator[list[Excerpt]]:
    """Each prompt with the last reply to it. `said` is in the order of its sessions."""
    prompts = itertools.accumulate(one.speaker == "user" for one in said)
    for _, together in itertools.groupby(zip(said, prompts, strict=True), lambda pair: (pair[0].session, pair[1])):
        first, *rest = (one for one, _ in together)
        yield [first, *rest[-1:]]
