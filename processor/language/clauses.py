"""From a turn to its clauses, each with any reason to doubt that the user asserts it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentcore_memory.schemas.ends import without_end
from agentcore_memory.schemas.sentences import masked, sentences
from processor.language.replies import spelled_out
from processor.language.tongues import is_foreign
from processor.language.wordings import Frame, part
from processor.profile import Vocabulary

LONGEST_SENTENCE = 600
"""Longer ones are passed over. Every later pattern works on one sentence, so time is linear in the text."""
_SPEECH = 200


@dataclass(frozen=True, kw_only=True)
class Clause:
    main: str
    setting: str = ""  # what came before it to say where it applies: "For Python", "When you review my code"
    lead: str = ""  # the sentence up to it, which a pronoun may need
    quote: str  # its sentence, as typed
    sentence: int = 0
    turn: int
    doubt: str = ""  # the name of a doubt in wordings.toml, or `foreign`
    asks: bool = False  # its sentence has a question mark, and ends with it
    heading: str = ""  # the line that introduces the list that it is in
    dated: bool = False  # it had an end such as "until Friday", which is cut from its words
    vouched: bool = False  # the next clause says that it lasts: "that goes for every project"
    beside_a_task: bool = False  # so a plain order is probably about that task
    in_a_speech: bool = False  # its turn is long, and "always" there is as often advice as an order

    @property
    def text(self) -> str:
        return f"{self.setting}, {self.main}" if self.setting else self.main


def unopened(text: str) -> str:
    return part("opener").sub("", text, count=1)


def split(said: str, turn: int, at: int, assistant: str, vocabulary: Vocabulary, doubts: list[Frame]) -> list[Clause]:
    """Of the message with the index `turn` and the time `at`. `assistant` is what it answers."""
    boundary = part("boundary", "|".join(map(re.escape, sorted(vocabulary.orders))))
    base = Clause(main="", quote="", turn=turn, beside_a_task=bool(part("task").search(said)))
    clauses: list[Clause] = []
    spoiled = None
    for number, (quote, heading) in enumerate(_sentences(said)):
        text = _cleaned(quote)
        text = (not number and spelled_out(text, assistant, vocabulary)) or text
        undated = without_end(text, at) if part("lasts_a_while").search(text) else text
        base = replace(base, quote=quote, sentence=number, heading=heading, dated=undated != text)
        parts = list(_parts(undated, replace(base, in_a_speech=len(said) > _SPEECH), boundary))
        spoiled = spoiled or _doubt(doubts, text, "turn")
        wide = spoiled or _doubt(doubts, text, "sentence") or _doubt(doubts, heading, "onwards")
        asks, carried = re.search("[?？]", masked(quote)) and not part("polite").search(text), None
        foreign = is_foreign(text)
        for clause in parts:
            carried = None if carried and _starts_afresh(clause, carried.name) else carried
            carried = carried or _doubt(doubts, clause.setting, "onwards") or _doubt(doubts, clause.main, "onwards")
            doubt = wide or carried or _doubt(doubts, clause.main, "") or _doubt(doubts, clause.setting, "")
            last = bool(asks) and clause is parts[-1]
            name = "foreign" if foreign else doubt.name if doubt else "question" * last
            if clauses and not name and part("vouches").match(clause.main):
                clauses[-1] = replace(clauses[-1], vouched=True)
            clauses.append(replace(clause, doubt=name, asks=last))
    return clauses


def _starts_afresh(clause: Clause, doubt: str) -> bool:
    """As the second clause of "he uses Yarn, but I prefer pnpm" does."""
    turned = re.search(r"(?i)\b(?:but|me,) $", clause.lead) or (doubt == "question" and "?" not in clause.quote)
    own = re.match(r"(?i)(?:I|we|my|our)\b", clause.main)
    return bool((turned and own) or (doubt == "passing" and part("lead_in").match(clause.main)))


def _doubt(doubts: list[Frame], text: str, reach: str) -> Frame | None:
    whole = masked(part("lead_in").sub("", unopened(text), count=1))
    main = part("subordinate").split(whole, maxsplit=1)[0]
    sought = (doubt for doubt in doubts if text and doubt.marks - {"anywhere", "personal"} == set(reach.split()))
    return next((doubt for doubt in sought if doubt.pattern.search(whole if "anywhere" in doubt.marks else main)), None)


def _parts(text: str, base: Clause, boundary: re.Pattern[str]) -> Iterator[Clause]:
    setting = marker = ""
    for start, end in _spans(masked(text), boundary):
        main = unopened(text[start:end].strip(" ,") + " ")
        if lead_in := part("lead_in").match(main):  # it stays with its clause, but a setting may follow it
            marker, main = lead_in[0], unopened(main[lead_in.end() :])
        main = part("unpunctuated_setting").sub(r"\1, ", main.strip())
        comma = next((m.start() for m in re.finditer(r"[,:] (?=[a-z]|I\b)(?!and |or )", masked(main))), len(main))
        if part("setting").match(main) and (comma < len(main) or end < len(text)):
            setting, main = main[:comma], unopened(main[comma + 2 :])
        if main := part("courtesy").sub("", main):
            yield replace(base, main=marker + main, setting=setting, lead=text[:start])
            marker = ""


def _spans(text: str, boundary: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    start = 0
    for cut in boundary.finditer(text):
        left, right = unopened(text[start : cut.start()] + " "), text[cut.end() :]
        # A bare verb may share what stands around it: "never edit, rename or delete", "lint and test before you push".
        shared = cut["verb"] and not re.search(":|so", cut[0]) and not re.match(r"(?i)(?:use|prefer) (?!.* or )", right)
        apart = "," in cut[0] or left.endswith("' ") or "with '" in right
        listed = not apart or re.match(r"(?:\S+ ){1,4}(?:and|or) ", right)
        joined = shared and (listed or part("denial").search(left)) and not re.match(r"(?i)I'm|I am|I have|my ", left)
        if left.count(" ") > (cut["subject"] is None or "," not in cut[0]) and not joined:
            yield start, cut.start()
            start = cut.end()
    yield start, len(text)


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    heading = ""
    for line in filter(str.strip, text.splitlines()):
        rest = part("bullet").sub("", line, count=1)
        quotes: list[str] = []
        for sentence in sentences(rest):
            joined = quotes and len(quotes[-1]) <= LONGEST_SENTENCE and part("afterthought").match(sentence.rstrip())
            quotes.append((quotes.pop() if joined else "") + sentence)
        yield from ((quote, heading) for quote in map(str.strip, quotes) if 0 < len(quote) <= LONGEST_SENTENCE)
        if rest == line:
            heading = _cleaned(line[-100:]) if line.rstrip(" *").endswith(":") or line.startswith("#") else ""


def _cleaned(sentence: str) -> str:
    text = re.sub(r"(?i)\*\*|^#+ |,? ok(?:ay)?\?|,? and I mean \w+,?", "", " ".join(sentence.replace("’", "'").split()))
    text = part("no_apostrophe").sub(lambda word: "'".join(filter(None, word.groups())), text)
    return re.sub(r"(?<![^ ])i(?=[ '])", "I", text).rstrip(".!?。！？ ")
