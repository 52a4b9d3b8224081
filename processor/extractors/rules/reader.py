"""Gives each clause of a turn to the first reader that knows what it is about."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from processor.extractors.rules.clauses import Clause
from processor.extractors.rules.naming import naming_rules
from processor.extractors.rules.practices import described, practice, question_of
from processor.extractors.rules.statement import Reading, Statement, Withdrawal
from processor.extractors.rules.tokens import Phrase
from processor.extractors.rules.topics import known_things, technologies_in, values_in
from processor.extractors.vocabulary import Vocabulary
from processor.findings import FIRM, CandidateMemory
from processor.text import slug


@dataclass
class Reader:
    vocabulary: Vocabulary
    turn: int
    beside_a_task: bool
    _elements: list[str] = field(default_factory=list)

    def read(self, clause: Clause, quote: str) -> list[Reading]:
        phrase, setting = Phrase.read(clause.body, self.vocabulary), Phrase.read(clause.setting, self.vocabulary)
        named = [mention.meaning.name for part in (setting, phrase) for mention in part.of("scope", "elements")]
        self._elements = named or self._elements
        if clause.mood == "none" or not phrase.tokens:
            return []
        statement = Statement(self.vocabulary, clause, phrase, setting, quote, self.turn, self.beside_a_task)
        if clause.mood == "retraction":
            return list(_ended(statement, phrase, outright=True))
        if clause.subject:
            return _subject(statement)
        found: list[Reading] = (
            [*naming_rules(statement, self._elements)] or [*known_things(statement)] or [*practice(statement)]
        )
        if clause.rejected and any(isinstance(new, CandidateMemory) and new.confidence == FIRM for new in found):
            old = Phrase.read(f"use {clause.rejected}", self.vocabulary)
            return [*_ended(statement, old, outright=False), *found]
        return found


def _subject(statement: Statement) -> list[Reading]:
    """ "Our billing database is PostgreSQL" is on a known topic if what follows "is" is one of its values."""
    subject = Phrase.read(f"use {statement.phrase.text[4:]} for {statement.clause.subject}", statement.vocabulary)
    about = {mention.meaning.group for mention in subject.of("about")}
    if any(mention.first <= 2 and mention.meaning.group in about for mention in statement.phrase.of("value")):
        return [*known_things(replace(statement, phrase=subject))]
    return [*described(statement)]


def _ended(statement: Statement, what: Phrase, *, outright: bool) -> Iterator[Reading]:
    """Retractions for whatever the phrase names, within the statement's scope."""
    scope = statement.scope(statement.phrase)
    found = [statement.retraction(m.meaning.group, scope, m.meaning.name) for m in values_in(statement, what)]
    found += [statement.retraction(m.meaning.group, scope) for m in what.of("switch")]
    for mention in technologies_in(statement, what):
        key = f"stack.{slug(mention.meaning.name)}"
        found += [statement.retraction(key, scope), statement.retraction(f"{key}.version", scope)]
    words = statement.content(what, statement.scope_words(what))
    if not found and 0 < len(words) <= 2:  # "my preference about quotes" names the question itself
        keys = (m.meaning.group for m in what.of("about") if all(word[:5] in m.meaning.group for word in words))
        found = [statement.retraction(key, scope) for key in keys]
    if not found and words:
        yield statement.retraction(question_of(statement, what).key, scope, None if outright else words[0])
        if not scope and (outright or any(token.is_name for token in what.tokens)):
            yield Withdrawal(words)
    yield from found
