"""Statements about what the vocabulary knows: a topic's values, switches and technologies.

The vocabulary's name for a value is stored only if it and the scope account for every word. Otherwise the user's words
are, under the topic's key if they answer its question.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from agentcore_memory.schemas.text import fold, slug, squash
from processor.extractors.findings import CandidateMemory, Finding
from processor.extractors.rules.scopes import Scope
from processor.extractors.rules.statement import Statement
from processor.extractors.rules.verbatim import own_words
from processor.intake.redact import PLACEHOLDER
from processor.language.phrases import VERSION, Mention, Phrase
from processor.language.wordings import part


class _Choice(NamedTuple):
    mention: Mention
    name: str
    scope: Scope
    exact: bool  # the value and the scope account for every word


def known(statement: Statement, naming: Iterable[Finding]) -> list[Finding]:
    """Nothing for a plain order that may be about the work at hand. `naming` is what it says of prefixes."""
    if statement.mood in (None, "self", "rule") and _only_choices(statement):
        statement = replace(statement, mood="order", body=f"use {statement.body}")
    about = {m.meaning.group for m in Phrase.read(statement.subject, statement.vocabulary).of("about")}
    if any(m.first <= 2 and m.meaning.group in about for m in statement.phrase.of("value")):  # "our database is X"
        statement = replace(statement, mood="habit", body=f"{statement.body} for {statement.subject}")
    plain = statement.mood in ("order", "wish") and not statement.has("lasting")
    if statement.mood in (None, "self", "definition"):
        return []
    if (rules := list(naming)) or (statement.mood == "rule" and statement.phrase.word(0) != "use"):
        return rules if not plain or statement.speaks_of_all() or re.search("nam(?:es|ing)", statement.text) else []
    styled = part("styling").fullmatch(statement.phrase.word(0)) or statement.speaks_of_all()
    if plain and (statement.clause.beside_a_task or statement.points_at_code() or not styled):
        return []
    found = list(_chosen(statement))
    for new in (new for new in found if isinstance(new, CandidateMemory)):
        particular = plain and (new.category == "fact" or " the " in part("exception").split(new.value)[0])
        if particular or PLACEHOLDER in new.value or (new.value == statement.text and not own_words(statement)):
            return []
    return found


def opening(statement: Statement) -> str:
    """The profile's key that the words answer by how they open: "I live in" opens `personal.home`."""
    said = part("lately").sub(r"\1 ", fold(statement.words)).replace("i am ", "i'm ")
    openings = statement.vocabulary.openings
    keys = (key for key, ways in openings.items() for way in ways if said.startswith(f"{fold(way)} "))
    return "" if part("no_answer").match(said) else next(keys, "")


def question(statement: Statement) -> str:
    """The profile's key that the words answer by their subject, as in "my editor is X", or by their one value."""
    vocabulary, subject = statement.vocabulary, squash(statement.subject)
    things = _things(statement, Phrase.read(statement.words, vocabulary), technologies=False)
    keys = {mention.meaning.group for mention in things if mention.meaning.kind == "value"}
    if subject and re.fullmatch(r"use [A-Z]\S*(?: \S+)?", statement.body):
        keys = {key for key, topic in vocabulary.topics.items() if subject in map(squash, topic.about[:1])}
    elif subject or not statement.has("self", "changes") or part("no_choice").search(statement.text):
        return ""
    return keys.pop() if len(keys) == 1 else ""


def endings(statement: Statement, what: Phrase) -> Iterator[Finding]:
    scope = statement.scope(statement.phrase)
    for kind, key, name, _ in (mention.meaning for mention in _things(statement, what, technologies=True)):
        keys = [key] if kind in ("value", "switch") else [f"stack.{slug(name)}", f"stack.{slug(name)}.version"]
        yield from (statement.retraction(key, scope, name if kind == "value" else None) for key in keys)


def _only_choices(statement: Statement) -> bool:
    """Nothing but known preferences, as in "tabs for Go" and "line length is 100", which need no verb."""
    phrase, topics = statement.phrase, statement.vocabulary.topics
    places = statement.scope_words(phrase, anywhere=True).union(*(mention.places for mention in phrase.mentions))
    asked = statement.scope(phrase) or any(mention.first < mention.last for mention in phrase.of("about"))
    chosen = any(topics[mention.meaning.group].category != "fact" for mention in phrase.of("value"))
    marked = bool(asked or statement.rejected) or statement.has("lasting")
    return chosen and marked and not statement.content(phrase, places)


def _chosen(statement: Statement) -> Iterable[Finding]:
    """Reads "tabs for Go and spaces for Python" as a piece for each thing. A piece with no scope shares the next."""
    pieces = _pieces(statement)
    choices = [choice for piece in pieces if (choice := _choice(statement, piece))]
    excepted = statement.has("qualified") or part("exception").search(statement.text)
    exact = not excepted and all(choice.exact for choice in choices)
    # "Never rebase shared branches" says less than "never rebase".
    narrower = statement.has("negated") or part("condition_word").search(f"{statement.clause.setting} {statement.body}")
    if len(choices) < len(pieces) or (not exact and (len(pieces) > 1 or (narrower and not excepted))):
        return []
    merged: dict[object, Finding] = {}
    for number, choice in enumerate(choices):
        scope = next(filter(None, (later.scope for later in choices[number:])), {})
        for found in _findings(statement, choice._replace(scope=scope, exact=exact)):
            slot = (found.key, str(scope)) if isinstance(found, CandidateMemory) else len(merged)
            if isinstance(twin := merged.get(slot), CandidateMemory) and isinstance(found, CandidateMemory):
                found = replace(found, value=", ".join(dict.fromkeys([twin.value, found.value])))
            merged[slot] = found
    return merged.values()


def _findings(statement: Statement, choice: _Choice) -> Iterator[Finding]:
    (kind, key, name, _), scope, negated = choice.mention.meaning, choice.scope, statement.has("negated")
    value, category = choice.name, statement.vocabulary.topics[key].category if kind == "value" else "fact"
    if kind == "switch":
        value, category = f"{'no' if negated else 'use'} {name}", "preference"
    elif kind != "value":  # a version is kept apart, so that naming the thing again without one loses none
        key = f"stack.{slug(name)}" + ".version" * (value != name)
    elif negated:  # a prohibition is a member of a set, so it has a key of its own
        yield from [statement.retraction(key, scope, name)] * choice.exact
        key, value = f"avoid.{slug(name)}", f"do not use {name}"
    else:
        yield statement.retraction(f"avoid.{slug(name)}", scope)
        key += f".{slug(name)}" if category == "fact" and part("as_well").search(statement.clause.quote) else ""
    yield statement.memory(key, value if choice.exact else statement.text, scope, category)


def _things(statement: Statement, phrase: Phrase, *, technologies: bool) -> Iterator[Mention]:
    """Values that stand alone, as those in "Terraform Cloud" and "black text" do not, and switches."""
    scoped = statement.scope_words(phrase)
    places = scoped.union(*(mention.places for mention in phrase.mentions))
    for mention in phrase.mentions:
        kind, key, after = mention.meaning.kind, mention.meaning.group, mention.last + 1
        following = "".join(statement.content(phrase, places, range(after, min(after + 1, len(phrase.tokens)))))
        modifies = following.isalpha() and not part("after_a_value").fullmatch(phrase.word(after))
        technical = kind == "technology" or key == "languages"
        if modifies and (phrase.tokens[mention.last].text.islower() or phrase.tokens[after].text.istitle()):
            continue
        if kind == "value" and statement.vocabulary.topics[key].needs_about:
            yield from [mention] * bool(statement.phrase.of("about", key) or statement.setting.of("about", key))
        elif kind in ("value", "switch") or (technologies and technical and mention.first not in scoped):
            yield mention


def _choice(statement: Statement, piece: Phrase) -> _Choice | None:
    in_use, setting = statement.mood == "habit" and not statement.has("negated"), statement.setting
    things = [*_things(statement, piece, technologies=False), *_things(statement, piece, technologies=in_use)]
    if not (mention := next(iter(things), None)):
        return None
    key, size, anywhere = mention.meaning.group, len(piece.tokens), mention.meaning.kind in ("value", "switch")
    used = statement.scope_words(piece, anywhere=anywhere)
    used.update(mention.places, *(about.places for about in piece.of("about", key)))
    used.update([0] * bool(part("choosing").fullmatch(piece.word(0))))
    used.update([mention.last + 1] * bool(VERSION.fullmatch(piece.word(mention.last + 1))))
    if statement.content(piece, used, range(mention.first)):
        return None  # it is not what the clause is about: "never remove type hints"
    scope, named = statement.scope(piece, anywhere=anywhere), (m.places for m in setting.of("about", key))
    where = statement.content(setting, statement.scope_words(setting, anywhere=anywhere).union(*named))
    limits = {place for place in range(mention.last, size) if piece.word(place) in ("for", "in", "into", "when")}
    start = min(limits - used, default=size)
    purpose = statement.content(piece, used, range(start, size))
    limit = setting.text if where else piece.text[piece.tokens[start].start :] if purpose else ""
    if anywhere and limit and not part("exception").search(statement.text):
        # It is a scope that the vocabulary lacks, and must not displace the general answer.
        context = None if where and purpose else part("context").fullmatch(limit)
        if (unlimited := part("no_limit").match(limit)) or context:
            scope |= {"contexts": [context[1].lower()]} if context and not unlimited else {}
            size, where = start, []
        elif not in_use:
            return None
    rest = where or statement.content(piece, used, range(size))
    return _Choice(mention, piece.versioned(mention), scope, not rest or PLACEHOLDER in piece.text)


def _pieces(statement: Statement) -> list[Phrase]:
    phrase = statement.phrase
    things = list(_things(statement, phrase, technologies=statement.mood == "habit" and not statement.has("negated")))
    values = [mention for mention in things if mention.meaning.kind == "value"]
    # In "lint Go and Python with X and Ruby with Y", each scope comes before its value.
    scopes_lead = phrase.word(0) != "use" and {phrase.word(value.first - 1) for value in values} == {"with"}
    cuts = []
    for before, start in itertools.pairwise(mention.first for mention in (values if scopes_lead else things)):
        joins = [place for place in range(before, start) if phrase.word(place) in ("and", ",", "with", "or", "but")]
        cuts += [phrase.tokens[join] for join in (joins[:1] if scopes_lead else joins[-1:])]
    if any(cut.word == "or" for cut in cuts) and not statement.has("negated"):
        return []
    spans = zip([0, *(cut.end for cut in cuts)], [*(cut.start for cut in cuts), None], strict=True)
    texts = (phrase.text[start:end].strip(", ") for start, end in spans)
    led = [text if not n or part("choosing").match(text) else f"use {text}" for n, text in enumerate(texts)]
    return [Phrase.read(text, statement.vocabulary) for text in led]
