"""Reads one window: gives each clause to the first reader that knows what it is about."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from agentcore_memory.schemas.records import MAX_VALUE_CHARACTERS, is_free
from agentcore_memory.schemas.sentences import sentences
from processor.extractors.findings import TENTATIVE, CandidateMemory, Finding, GraphEdge, Retraction
from processor.extractors.rules import topics, verbatim
from processor.extractors.rules.earlier import Answer, Earlier
from processor.extractors.rules.edges import Edges
from processor.extractors.rules.naming import naming_rules
from processor.extractors.rules.statement import Statement, framed
from processor.intake.conversation import Conversation, Turn
from processor.intake.redact import PLACEHOLDER
from processor.language.clauses import Clause, split
from processor.language.phrases import VERSION, Phrase
from processor.language.wordings import Frames, part
from processor.language.words import stems
from processor.profile import Profile

_LONG_NOTE = 16
"""Words. Naming one of them does not end a note that is longer."""


class Reader:
    def __init__(self, profile: Profile, frames: Frames, conversation: Conversation) -> None:
        self._personal, self._vocabulary, self._frames = profile.personal, profile.vocabulary, frames
        self._told, self.earlier = conversation.told, Earlier(conversation.known, profile.vocabulary)
        self._edges, turns = Edges(profile), [*conversation.history, *conversation.turns]
        self.asked = {turn: last.text for last, turn in itertools.pairwise(turns) if last.role == "ASSISTANT"}
        self._amid_work = len(turns) > 2 or any(part("task").search(turn.text) for turn in turns if turn.role == "USER")
        self._previous: Statement | None = None
        self._elements: list[str] = []

    def clauses(self, turn: Turn) -> list[Clause]:
        return split(turn.text, turn.index, turn.at, self.asked.get(turn, ""), self._vocabulary, self._frames["doubts"])

    def read(self, clause: Clause) -> list[Finding]:
        """What the clause teaches, if its wording shows that it lasts."""
        return [] if clause.doubt else self._findings(self._statement(clause), judged=False)

    def keep(self, clause: Clause) -> list[Finding]:
        """What the clause teaches, given that it lasts. In doubt, only the user's own words are safe."""
        if clause.doubt:
            unframed = Statement(vocabulary=self._vocabulary, clause=clause, words=clause.main, body=clause.main)
            return self._noted(self._own_words(unframed))
        return self._findings(self._statement(clause).marked("lasting"), judged=True)

    def end(self, clause: Clause) -> list[Finding]:
        """What the clause ends, given that it ends something."""
        statement = self._statement(clause)
        denied: list[Finding] = [found for found in self._links(statement) if isinstance(found, Retraction)]
        return denied or list(self._ended(statement))

    def told(self, turn: Turn) -> list[Finding]:
        """Its keys, edges and endings. A key that is made of words is given only to the whole text."""
        clauses, found = self.clauses(turn), list[Finding]()
        for clause in clauses:
            for new in self.keep(self._in_first_person(clause)):
                partial = isinstance(new, CandidateMemory) and is_free(new.key) and not new.key.startswith("avoid.")
                found += [] if partial and (len(clauses) > 1 or len(sentences(turn.text)) > 1) else [new]
        return found

    def _in_first_person(self, clause: Clause) -> Clause:
        """An agent writes "the user prefers tabs". It is reworded only to find a key of the profile's."""
        main = part("of_the_user").sub(lambda said: f"I {said[1].lower()} " if said[1] else "our ", clause.main)
        own = replace(clause, main=main)
        statement = framed(own, self._frames, self._vocabulary).marked("lasting")
        return own if topics.known(statement, ()) or topics.opening(statement) else clause

    def _statement(self, clause: Clause) -> Statement:
        statement, before = framed(clause, self._frames, self._vocabulary), self._previous
        if before and clause.lead and (before.clause.turn, before.clause.sentence) == (clause.turn, clause.sentence):
            # "From now on, use X and never Y" marks both, but not a piece of work that is tacked on.
            general = statement.mood in ("order", "wish") and not part("particular").search(statement.body)
            if not before.body or (general and before.mood != "habit" and not before.has("negated")):
                statement = statement.marked(*before.marks & {"lasting", "informs", "changes"})
            languages = before.has("negated") and before.scope(before.phrase).get("languages")
            if languages and not statement.scope(statement.phrase):
                statement = replace(statement, clause=replace(clause, setting=f"For {' and '.join(languages)}"))
        named = [*statement.setting.of("scope", "elements"), *statement.phrase.of("scope", "elements")]
        self._previous, self._elements = statement, [mention.meaning.name for mention in named] or self._elements
        return statement

    def _findings(self, statement: Statement, *, judged: bool) -> list[Finding]:
        links = list(self._links(statement))
        if statement.mood == "ending":
            ended = [*(link for link in links if isinstance(link, Retraction)), *self._ended(statement)]
            abstains = self._personal and not ended and part("abstains").match(statement.words)
            return self._own_words(statement) if abstains else ended
        found = topics.known(statement, naming_rules(statement, self._elements)) if verbatim.is_ours(statement) else []
        # "The billing service uses X" is a fact if the vocabulary knows X, and otherwise an edge.
        found += [link for link in links if not (found and re.search(" (?:uses|runs_on) ", link.key))]
        judged = judged or bool(topics.opening(statement))
        if not found and (judged or verbatim.worth_keeping(statement, self._personal, self._amid_work)):
            found = self._own_words(statement)
        if found and statement.rejected and statement.has("changes"):
            source = next((f"{new.source} to " for new in found if isinstance(new, GraphEdge)), "")
            found = [*self._ended(replace(statement, rejected=source + statement.rejected)), *found]
        passing = statement.clause.beside_a_task and re.match(r"I(?:'m| am) (?:using|on) ", statement.words)
        if passing and not statement.has("lasting"):
            found = [replace(new, confidence=TENTATIVE) for new in found if isinstance(new, CandidateMemory)]
        return self._noted([*self._replaced_edges(statement, found), *found])

    def _noted(self, found: list[Finding]) -> list[Finding]:
        for new in (new for new in found if not isinstance(new, Retraction)):
            self.earlier.note(vars(new))
        return found

    def _replaced_edges(self, statement: Statement, found: list[Finding]) -> Iterator[Finding]:
        """ "A now reads from C" ends "A reads from B", if that is the only one of its kind."""
        if part("a_change").search(statement.clause.text) and not part("in_addition").search(statement.clause.quote):
            for new in (new for new in found if isinstance(new, GraphEdge) and not statement.rejected):
                alike = {old.key for old in self.earlier if old.key.split()[:2] == new.key.split()[:2]}
                if len(old := alike - {one.key for one in found}) == 1:
                    yield statement.retraction(old.pop(), {})

    def _links(self, statement: Statement) -> Iterator[Finding]:
        quote, turn, ordered = statement.clause.quote, statement.clause.turn, statement.mood in ("order", "wish")
        for source, relationship, target, denied in () if ordered else self._edges.read(statement.clause.text):
            ends = [self.earlier.spelling(source), self.earlier.spelling(target)]
            edge = GraphEdge(source=ends[0], relationship=relationship, target=ends[1], quote=quote, turn=turn)
            yield edge.retracted() if denied else edge
            # "A no longer uses B" ends "A calls B", and the other way about.
            for old in self.earlier if denied and re.search("longer|stopped|more", statement.text) else ():
                if list(old.nodes.values()) == ends and {old.value, relationship} & {"uses", "depends_on"}:
                    yield statement.retraction(old.key, {})
        if said := part("gives_up").match(statement.clause.main):  # known nodes need not look like names
            ends = list(map(self.earlier.identity, said.groups()))
            yield from (statement.retraction(old.key, {}) for old in self.earlier if list(old.nodes) == ends)

    def _own_words(self, statement: Statement) -> list[Finding]:
        unchecked = self._told or statement.clause.doubt
        value = statement.text[:MAX_VALUE_CHARACTERS] if unchecked else verbatim.own_words(statement)
        category = "fact" if statement.mood in (None, "habit", "self", "definition") else "preference"
        scoped = not (statement.clause.doubt or (self._told and statement.mood in (None, "self", "definition")))
        words, scope = verbatim.meaning(statement, scoped=scoped), statement.scope(statement.phrase) if scoped else {}
        key, former = topics.opening(statement) or topics.question(statement), ""
        if not value or (PLACEHOLDER in value and not self._told) or not (words or key):
            return []
        same, renumbered = self._restated(words) if len(words) > 1 or statement.mood == "self" else (None, [])
        if same and not self._told and (statement.has("negated") or not same.key.startswith("avoid.")):
            key = key or same.key
            if same.told and stems(value) < stems(same.value) and statement.has("negated") == _forbids(same):
                value = same.value  # it confirms a note that says more
        if not key:
            key, former = verbatim.free_keys(statement, told=self._told, scoped=scoped)
        # Another number is a new answer if it is a limit or a change. Two bans are two rules, and the rest are rivals.
        settled = statement.has("changes") or part("a_bound").search(statement.words)
        outdated = [*([same.key] if same else []), *self._changed(statement), *(renumbered if settled else ())]
        doubted = [] if settled or statement.has("negated") else renumbered
        new = replace(statement.memory(key, value, scope, category), former_key=former, may_outdate=doubted)
        return [*(statement.retraction(old, scope) for old in dict.fromkeys(outdated) if old != key), new]

    def _restated(self, words: list[str]) -> tuple[Answer | None, list[str]]:
        """An answer that says the same or its opposite, and the keys of those that differ only in their numbers."""
        said, renumbered = stems(" ".join(_unnumbered(words))), []
        in_own_words = (old for old in self.earlier if is_free(old.key) or old.key.startswith("personal."))
        for old in (old for old in in_own_words if said <= old.words):
            was = verbatim.meaning(
                framed(Clause(main=old.value.rstrip("."), quote="", turn=0), self._frames, self._vocabulary)
            )
            if list(map(stems, was)) == list(map(stems, words)) and all(
                a == b for a, b in zip(was, words, strict=True) if not (a + b).isalpha()
            ):
                return old, []
            renumbered += [old.key] * (len(said) > 1 and _unnumbered(was) == _unnumbered(words))
        return None, renumbered

    def _changed(self, statement: Statement) -> Iterator[str]:
        """The keys of answers with the same subject, or that begin alike: "tag releases with ..."."""
        head = part("head").match(statement.body)
        subject = stems(" ".join(statement.content(Phrase.read(statement.subject, self._vocabulary))))
        for old in self.earlier if statement.has("changes") and not statement.has("negated") else ():
            about = old.key.startswith("fact.") and subject and stems(old.key[5:]) <= subject
            if about or (head and head[0].lower() in old.value.lower() and old.key.startswith(("practice.", "note."))):
                yield old.key

    def _ended(self, statement: Statement) -> Iterator[Finding]:
        """Retractions for whatever the words name, within the statement's scope."""
        what = re.sub(r"(?i)^us(?:e|ing) | (?:preference|rule)s?$", "", statement.rejected or statement.body)
        phrase = Phrase.read(f"use {what}", self._vocabulary)
        yield from (known := list(topics.endings(statement, phrase)))
        words = stems(" ".join(statement.content(phrase, statement.scope_words(phrase))))
        names = set(map(self.earlier.identity, re.split(r" (?:to|on|and|out of|from) ", what)))
        dismissed = re.match(r"(?i)forget|scrap|drop|disregard|ignore", statement.words)
        for old in self.earlier if words else ():
            spared = (_forbids(old) or old.value.count(" ") >= _LONG_NOTE) and not dismissed
            if names <= old.nodes.keys() and not statement.words.startswith("I "):
                yield statement.retraction(old.key, {})
            elif words <= old.words and not spared and (not known or is_free(old.key)):
                yield statement.retraction(old.key, statement.scope(phrase))


def _forbids(answer: Answer) -> bool:
    return bool(part("denial").search(answer.value))


def _unnumbered(words: list[str]) -> list[str]:
    return [word for word in words if not VERSION.match(word)]
