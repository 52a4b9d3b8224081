"""Relationships: a named thing, a verb from the vocabulary, and another named thing.

A clause is first reduced to its shape, a letter for each thing or word, so that short patterns find a verb's ends: T a
thing, V a verb, x any other word, and the letters of `_LETTERS` and `_JOINS`.
"""

import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentcore_memory.schemas.text import singular
from processor.language.phrases import Phrase
from processor.language.wordings import part
from processor.profile import Profile

_LETTERS = {"a": "auxiliary", "b": "being", "n": "denial", "c": "conjunction", "?": "unsure"}
_JOINS = {"to": "t", "it": "i", "them": "i", "that": "w", "which": "w", "and": "&", ",": ","}
_PREDICATE = re.compile(r"(?:(?P<thing>T)(?P<which>,?w)?|[&,i](?!w))(?P<gap>[abnt]*+)(?=[VxT])")
_ONLY_MACHINES = ("sends_to", "reads_from", "writes_to", "publishes_to", "subscribes_to", "connects_to")
_REACH = 14  # how many words may stand between a verb and its last target


class _Item(NamedTuple):
    letter: str
    text: str
    kind: Literal["", "speaker", "system", "part", "doer", "name", "bare"] = ""
    """Of a thing: `billing-api` is a system, "the queue" a part, "the ingester" a doer, and "pricebook" bare."""


class Edges:
    def __init__(self, profile: Profile) -> None:
        self._vocabulary, self._speaker, self._verbs = profile.vocabulary, profile.speaker, profile.vocabulary.verbs

    def read(self, text: str) -> Iterator[tuple[str, str, str, bool]]:
        """Each source, relationship and target, and whether it is denied."""
        if not any(word in self._verbs for word in re.findall("[a-z]+", text.lower())):
            return
        text = re.sub(r"(?<!\bis)(?<!\bare)(?<!,) using", ", using", part("beside_the_edge").sub("", text))
        items, subjects = list(self._items(Phrase.read(text, self._vocabulary))), list[_Item]()
        shape = "".join(item.letter for item in items).partition("?")[0]
        for verb in _PREDICATE.finditer(shape):
            actors, word, before, gap = subjects, items[verb.end()].text, shape[: verb.start()], verb["gap"]
            if verb["thing"]:
                listed = re.fullmatch("(?:T[,&]+)+", before) and not word.endswith("s")
                actors = [item for item in items[0 if listed else len(before) : len(before) + 1] if item.kind]
                purpose = "t" in gap and not part("lets").fullmatch(items[len(before) - 1].text)
                defined = verb["which"] and (before.endswith(("b", "bx")) or actors[0].kind == "bare")
                acts = word in self._verbs or word.endswith("s") or "b" in gap
                subjects = actors if acts and (not subjects or before[-1:] in ",&c") else subjects
                actors = subjects if purpose or defined else actors
            if shape[verb.end()] == "V" and (items[0].text != "if" or "," in shape[: verb.end()]):
                links = self._links(word, items[verb.end() + 1 : len(shape)][:_REACH], actors, "b" in gap)
                yield from ((*link, "n" in gap or items[0].text == "forget") for link in links)

    def _links(self, word: str, after: list[_Item], actors: list[_Item], being: bool) -> list[tuple[str, str, str]]:
        for relationship, preposition, passive in self._verbs[word]:
            sources, targets, agents = actors, _targets(after, preposition), _targets(after, "by")
            if passive and preposition != "by":  # "logs are shipped to Datadog by Vector"
                systems = [actor for actor in actors if actor.kind in ("system", "part")]
                sources, targets = (agents or systems, targets) if preposition else (agents, actors)
            if passive and preposition == "to":  # "data is copied from Aurora to Redshift"
                sources = _targets(after, "from") or sources
            if (being or not passive) and sources and targets:
                pairs = itertools.product(sources, targets)
                return [(a.text, relationship, b.text) for a, b in pairs if _is_plausible(a, relationship, b, word)]
        return []

    def _items(self, phrase: Phrase) -> Iterator[_Item]:
        for naming, places in itertools.groupby(range(len(phrase.tokens)), lambda n: self._could_name(phrase, n)):
            if naming:
                yield self._thing(phrase, list(places)[-4:])
            for word in () if naming else map(phrase.word, places):
                letters = (letter for letter, name in _LETTERS.items() if part(name).fullmatch(word))
                if word in ("i", "we", "i'm", "we're"):
                    yield _Item("T", self._speaker, "speaker")
                elif not part("determiner").fullmatch(word):
                    yield _Item("V" if word in self._verbs else _JOINS.get(word) or next(letters, "x"), word)

    def _could_name(self, phrase: Phrase, place: int) -> bool:
        before, word, after = (phrase.word(place + step) for step in (-1, 0, 1))
        named = phrase.tokens[place].is_name or any(place in known.places for known in phrase.of("technology"))
        if named or part("no_name").fullmatch(word):
            return named and not (word.endswith("'s") or part("denial").match(word) or re.fullmatch(r"[\W_]+", word))
        led, component = part("determiner").fullmatch(before), singular(word) in self._vocabulary.components
        opens = not place or part("no_name").fullmatch(before) or before in self._verbs
        if word in self._verbs:  # but not in "the report service" or "the content store"
            continues = component and not (opens or word.endswith("s") or before.endswith("s"))
            return bool(led or continues or (not place and (after in self._verbs or after in ("is", "are"))))
        noun = (component or part("doer").fullmatch(word)) and not part("determiner").fullmatch(after)
        return word not in self._vocabulary.filler and bool(noun or opens or not word.endswith(("s", "ing", "ed")))

    def _thing(self, phrase: Phrase, places: list[int]) -> _Item:
        """A name ends with its last word that shows it to be one. Words before an identifier only describe it."""
        stack = (m for m in phrase.mentions if m.meaning.kind == "value" and m.meaning.group.startswith("stack."))
        known = {n for mention in (*stack, *phrase.of("technology")) for n in mention.places}
        tokens = {n: phrase.tokens[n] for n in places}
        exact = [n for n, token in tokens.items() if n in known or token.is_identifier or token.literal]
        parts = [n for n, token in tokens.items() if singular(token.word) in self._vocabulary.components]
        names = [n for n, token in tokens.items() if token.text[0].isupper()]
        doers = [n for n, token in tokens.items() if part("doer").fullmatch(token.word)]
        first = exact[0] if exact and exact[0] - 1 not in names else places[0]
        last = max([*exact, *parts, *names, *doers], default=first)
        last -= last - 1 in exact and last in parts and last not in exact  # "the sqs-fifo queue" is sqs-fifo
        name = re.sub("^(?:amazon|aws)-", "", "-".join(map(phrase.word, range(first, last + 1))))[:120]
        alone = len(places) == 1 and not part("determiner").fullmatch(phrase.word(first - 1))
        if exact or parts or doers:
            return _Item("T", name, "system" if exact else "part" if parts else "doer")
        if alone and not (names and first) and part("coined").fullmatch(name) and name not in self._vocabulary.domain:
            return _Item("T", name, "bare")
        return _Item("T", name, "name") if places[-1] in names else _Item("x", phrase.word(places[-1]))


def _targets(after: list[_Item], preposition: str) -> list[_Item]:
    shape = "".join("p" if item.text == preposition else item.letter for item in after)
    found = re.match(rf"{'(?:[TVxaib]|t(?=T))*?p' if preposition else 'a?'}(T(?:[,&]+p?T(?![an]*V|x?i))*)", shape)
    return [item for item in after[found.start(1) : found.end()] if item.kind] if found else []


def _is_plausible(source: _Item, relationship: str, target: _Item, verb: str) -> bool:
    """A capitalised word could be a person or a company, and "the service" and "the queue" could be anybody's."""
    kinds, mechanical = {source.kind, target.kind}, relationship in _ONLY_MACHINES
    if "speaker" in kinds or source.text == target.text:
        particular = target.kind in ("system", "name") or (target.kind == "part" and "-" in target.text)
        return source.kind == "speaker" and relationship in ("works_on", "owns") and particular
    if relationship == "uses" and target.kind == "part" and "-" not in target.text:
        return False
    if "bare" in kinds:
        sure = mechanical or verb in ("calls", "talks", "depends", "feeds", "relies")
        return sure and verb.endswith("s") and source.kind != "part"
    if kinds <= {"part", "doer"} and not mechanical:
        return "part" in kinds and "-" in source.text + target.text and not source.text.endswith("s")
    return bool(kinds & {"system", "part"}) or (mechanical and ("doer" in kinds or verb not in ("sends", "writes")))
