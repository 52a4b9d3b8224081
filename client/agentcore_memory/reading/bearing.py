"""What bears on a prompt so plainly that it is worth giving unasked. Often that is nothing."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from agentcore_memory.reading import matching, past
from agentcore_memory.reading.notes import Note
from agentcore_memory.reading.past import Excerpt

MOST_TURNS, MOST_NOTES = 3, 5
TURN_CHARACTERS = 400
RARE = 1 / 20
"""A word counts in full if it is in no greater share of the turns."""
ENOUGH = 1.6
"""Of such words in one turn. A note needs one."""
NEAR_THE_BEST = 0.7
_ANY_TASK = frozenset(
    "add added ahead anyway back bit change check clean code commit continue create done file fine first fix function"
    " good great keep last let like line look looks make move need new next nice one open put quick remove rename run"
    " see show something start still sure take tell thing think time try update use using want way work write".split()
)


def bearing(prompt: str, notes: Sequence[Note], said: Sequence[Excerpt]) -> tuple[list[Note], list[list[Excerpt]]]:
    """The notes and the turns, the best first. A turn goes whole, since a fix is in the reply to its symptom."""
    words, turns = [word for word in matching.words(prompt) if word not in _ANY_TASK], list(turns_of(said))
    texts = [*(note.words or note.text for note in notes), *("\n".join(one.text for one in turn) for turn in turns)]
    hits = matching.hits(texts, words)
    spread, rare = Counter(word for found in hits.values() for word in found), max(len(texts) * RARE, 3)
    scores = {place: sum(min(rare / spread[word], 1) for word in found) for place, found in hits.items()}
    # Any two words of a long prompt turn up together somewhere.
    needed = min(ENOUGH * max(math.sqrt(len(words) / 10), 1), len(words) * 0.8)
    ranked = sorted(scores, key=lambda place: (-scores[place], -sum(hits[place].values())))
    of_turns = [place for place in ranked if place >= len(notes) and scores[place] >= needed]
    best = [turns[place - len(notes)] for place in of_turns if scores[place] >= NEAR_THE_BEST * scores[of_turns[0]]]
    return (
        [notes[place] for place in ranked if place < len(notes) and scores[place] >= needed / 2][:MOST_NOTES],
        [list(past.cut(turn, words, TURN_CHARACTERS)) for turn in best[:MOST_TURNS]],
    )


def turns_of(said: Sequence[Excerpt]) -> Iterator[list[Excerpt]]:
    """Each prompt with the last reply to it. `said` is in the order of its sessions."""
    prompts = itertools.accumulate(one.speaker == "user" for one in said)
    for _, together in itertools.groupby(zip(said, prompts, strict=True), lambda pair: (pair[0].session, pair[1])):
        first, *rest = (one for one, _ in together)
        yield [first, *rest[-1:]]
