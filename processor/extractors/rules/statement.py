"""How a clause is framed, whatever it is about.

"From now on, I'd like you to stop using tabs" is a lasting, negated order whose body is "use tabs". The body is only
for finding a topic or a key. What is stored is the vocabulary's name for a value, or `words`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, get_args

from agentcore_memory.schemas.sentences import masked
from agentcore_memory.schemas.text import singular, slug
from processor.extractors.findings import CandidateMemory, Retraction
from processor.extractors.rules.scopes import Scope, project_of, scope_in
from processor.language.clauses import Clause, unopened
from processor.language.phrases import Phrase
from processor.language.wordings import Frame, Frames, Mark, Mood, part
from processor.profile import Vocabulary


@dataclass(frozen=True, kw_only=True)
class Statement:
    vocabulary: Vocabulary
    clause: Clause
    words: str  # the user's own, less what only leads up to them
    body: str = ""
    mood: Mark | None = None
    marks: frozenset[Mark] = frozenset()
    owner: str = ""  # the system that a habit belongs to, if not the speaker
    subject: str = ""  # the X of "our X is Y"
    rejected: str = ""  # the X of "instead of X"
    aside: str = ""  # what the body leaves out: a reason, brackets, or what is rejected

    @cached_property
    def phrase(self) -> Phrase:
        return Phrase.read(self.body, self.vocabulary)

    @cached_property
    def setting(self) -> Phrase:
        return Phrase.read(self.clause.setting, self.vocabulary)

    @property
    def text(self) -> str:
        return replace(self.clause, main=self.words).text

    def has(self, *marks: Mark) -> bool:
        return not self.marks.isdisjoint(marks)

    def marked(self, *marks: Mark) -> Self:
        mood = self.mood or next((mark for mark in marks if mark in get_args(Mood)), None)
        return replace(self, mood=mood, marks=self.marks.union(marks))

    def content(self, phrase: Phrase, skipped: Collection[int] = (), span: range | None = None) -> list[str]:
        """The words that carry meaning, in the form that keys use."""
        places = (place for place in (range(len(phrase.tokens)) if span is None else span) if place not in skipped)
        tokens = (phrase.tokens[place] for place in places if place or not part("using").fullmatch(phrase.word(0)))
        filler = self.vocabulary.filler
        kept = (t for t in tokens if t.literal or (t.word[-1].isalnum() and not {t.word, singular(t.word)} & filler))
        return [word for token in kept if (word := singular(slug(token.word))[:40])]

    def scope_words(self, phrase: Phrase, *, anywhere: bool = False) -> set[int]:
        return scope_in(phrase, self.vocabulary, anywhere=anywhere)[1]

    def scope(self, phrase: Phrase, *, anywhere: bool = False) -> Scope:
        setting, own = (scope_in(words, self.vocabulary, anywhere=anywhere)[0] for words in (self.setting, phrase))
        return setting | project_of(self.owner, self.vocabulary) | own

    def speaks_of_all(self) -> bool:
        """A rule about "every class" or "method names" is about no class or method in particular."""
        for phrase in (self.phrase, self.setting):
            for mention in phrase.of("scope", "elements"):
                before = {phrase.word(mention.first - step) for step in (1, 2, 3)}
                plural = phrase.word(mention.last).endswith("s") or phrase.word(mention.last + 1) == "names"
                bare = plural and phrase.word(mention.first - 1) in ("for", "in", "to", "on", "writing")
                if (bare or before & {"your", "our", "every", "naming", "all"}) and not before & {"these", "other"}:
                    return phrase.word(mention.first - 1) != "the" or phrase.word(mention.last + 1) == "names"
        return bool(re.search(r"(?i)\b(?:in|for|to) all (?:of )?your ", self.text))

    def points_at_code(self) -> bool:
        return bool(part("particular_code").search(f"{self.clause.setting} {self.body}"))

    def memory(self, key: str, value: str, scope: Scope, category: str = "preference") -> CandidateMemory:
        found = CandidateMemory(key=key, value=value, category=category, applies_when=scope, quote=self.clause.quote)
        return replace(found, everywhere=self.has("everywhere"), turn=self.clause.turn)

    def retraction(self, key: str, scope: Scope, value: str | None = None) -> Retraction:
        return Retraction(key=key, value=value, applies_when=scope, quote=self.clause.quote, turn=self.clause.turn)


def framed(clause: Clause, frames: Frames, vocabulary: Vocabulary) -> Statement:
    found = Statement(vocabulary=vocabulary, clause=clause, words=clause.main)
    if clause.vouched or (clause.dated and part("state_or_rule").match(clause.main)):
        found = found.marked("lasting", "informs")
    for marker in frames["markers"]:
        if marker.pattern.search(masked(found.words)) or marker.pattern.search(clause.setting):
            words = marker.pattern.sub("", found.words) if "drop" in marker.marks else found.words
            found = replace(found, words=unopened(words.strip(" ,:"))).marked(*marker.marks)
    text, nominal = found.words, False
    while step := next(((f, m) for f in frames["frames"] if _fits(f, found) and (m := f.pattern.match(text))), None):
        frame, match = step
        named = {name.rstrip("_"): words.strip() for name, words in match.groupdict().items() if words}
        dropped = "drop" in frame.marks and text == found.words
        text, nominal = unopened(text[match.end() :]), "nominal" in frame.marks
        dropped &= not ("order" in frame.marks and re.match(r"(?:always )?(?:\w+ing|the) ", text))  # no sentence alone
        if (what := named.pop("what", "")).lower().startswith(("the ", "our ", "this ")):
            named["owner"] = what
        elif what:
            text = f"{text} for {what}"
        found = replace(found, words=text if dropped else found.words, **named).marked(*frame.marks)  # type: ignore[arg-type]
    return _with_body(found, text, nominal)


def _fits(frame: Frame, found: Statement) -> bool:
    """A second negation stays in the body, where no topic can be read through it."""
    closed = found.has("last") or ("last" in frame.marks and found.has("negated", "habit"))
    return not (closed or (found.has("negated") and "negated" in frame.marks))


def _with_body(found: Statement, text: str, nominal: bool) -> Statement:
    if (heading := part("list_of_rules").search(found.clause.heading)) and not found.clause.lead:
        if not found.mood and (heading["stack"] or heading["never"]):
            found = replace(found, words=f"{heading.string.rstrip(':')}: {found.words}")
            found, nominal = found.marked("habit" if heading["stack"] else "negated"), True
        found, nominal = found.marked("lasting", "rule"), nominal or not found.mood
    word, _, rest = text.partition(" ")
    lower = word.lower()
    forms = [lower, lower[:-3], lower[:-3] + "e", lower[:-4]] if lower.endswith("ing") and found.mood else [lower]
    verb = next((form for form in forms if form in found.vocabulary.orders), "")
    # After "I prefer" or "no", a word such as "comments" or "test" is more likely a thing than a verb.
    sure = verb != lower or part("using").fullmatch(verb) or re.search(rf"(?i)\b(?:to|rather) {verb}\b", found.words)
    if verb and (sure or not nominal):
        found, text = found.marked("order"), f"{verb} {rest}"
    elif nominal or found.mood == "definition":
        text = f"use {text}"
    if any(not aside["example"] for aside in part("brackets").finditer(text)):
        found = found.marked("qualified")
    asides = [aside[0] for name in ("brackets", "reason") for aside in part(name).finditer(text)]
    text = part("reason").sub("", part("brackets").sub("", text)).strip(" ,:")
    if found.has("preference", "changes"):
        text = re.sub(r"^(use \S+) (?:to|from) (\S+)$", r"\1 over \2", text)
    if not found.rejected and (old := part("rejected").search(text)):
        found, text = replace(found, rejected=old["old"]), text[: old.start()] + text[old.end() :]
    return replace(found, body=text, aside=" ".join([*asides, found.rejected]))
