"""The findings in what is told. Its words are kept whole: an extractor only adds a key, a scope or edges."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.records import edge_key, is_free, key_of
from agentcore_memory.schemas.scopes import THIS_PROJECT
from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.text import digest, fold, without_invisible
from processor.extractors.findings import CandidateMemory, Extractor, Finding, GraphEdge, Retraction
from processor.extractors.keys import KEY_WORDS, as_known, key_from
from processor.intake.conversation import Conversation
from processor.language.phrases import Phrase
from processor.language.wordings import part
from processor.language.words import stems, words
from processor.profile import Profile

_SHORT = 12
"""Words. What is longer says more than one answer to one question."""


def stated(
    entry: inbox.Remember | inbox.Retract, conversation: Conversation, extractor: Extractor, profile: Profile
) -> Iterator[Finding]:
    """`conversation` has the statement as its one turn."""
    canonical = profile.vocabulary.canonical
    scope = {
        name: [canonical("scope", name, without_invisible(value)) for value in values]
        for name, values in entry.scope.items()
    }
    if isinstance(entry, inbox.Retract):
        yield _ending(entry.key, scope, conversation)
        return
    yield from (replace(_ending(key, scope, conversation), until=entry.until or 0) for key in entry.replaces)
    for finding in _findings(entry, conversation, extractor, profile):
        # In a longer note, a date may belong to any of its sentences.
        finding = replace(finding, until=entry.until or (0 if len(sentences(finding.quote)) > 1 else finding.until))
        if not (isinstance(finding, GraphEdge) or (" " in finding.key.strip() and not entry.key)):
            finding = replace(finding, applies_when={**finding.applies_when, **scope})
        yield finding if isinstance(finding, Retraction) else replace(finding, confidence=1.0)


def _ending(key: str, scope: Mapping[str, Sequence[str]], conversation: Conversation) -> Retraction:
    if len(ends := key.split()) == 3:
        key = edge_key(*ends)
    elif not conversation.stored([key]):
        key = as_known(key, conversation)
    return Retraction(key=key, applies_when=scope, quote=conversation.turns[0].text)


def _findings(
    entry: inbox.Remember, conversation: Conversation, extractor: Extractor, profile: Profile
) -> Sequence[Finding]:
    text = conversation.turns[0].text
    if entry.edge:
        source, relationship, target = map(without_invisible, entry.edge)
        return [GraphEdge(source=source, relationship=relationship, target=target, quote=text)]
    if entry.key:
        key = fold(as_known(entry.key, conversation))
        categories = (known["category"] for known in conversation.known() if fold(known.get("key", "")) == key)
        category = next(categories, "preference" if key in profile.known_keys else "fact")
        value = profile.vocabulary.canonical("value", key, text)
        return [CandidateMemory(key=key, value=value, category=category, quote=text)]
    found = [
        finding for finding in extractor(conversation) if fold(finding.quote) and fold(finding.quote) in fold(text)
    ]
    if (answers := [one for one in found if not isinstance(one, Retraction)]) and _say_all(answers, text, profile):
        return [*_spared(found, conversation, [])[0], *(replace(one, whole=True) for one in answers)]
    return _whole(text, found, conversation, profile)


def _say_all(answers: Sequence[CandidateMemory | GraphEdge], text: str, profile: Profile) -> bool:
    """Whether the profile's names account for the text, as `tabs` and `Go` do for "Use tabs for Go"."""
    if any(isinstance(one, CandidateMemory) and (is_free(one.key) or len(one.value.split()) > 3) for one in answers):
        return False
    named = stems(" ".join(f"{one.key} {vars(one).get('value')} {vars(one).get('applies_when')}" for one in answers))
    phrase, vocabulary = Phrase.read(text, profile.vocabulary), profile.vocabulary
    known = {
        place
        for m in phrase.mentions
        if m.meaning.kind == "about" or stems(m.meaning.name) <= named
        for place in m.places
    }
    rest = (token.word for place, token in enumerate(phrase.tokens) if place not in known)
    return all(stems(word) <= named or word in vocabulary.verbs or part("framing").fullmatch(word) for word in rest)


def _whole(text: str, found: Sequence[Finding], conversation: Conversation, profile: Profile) -> list[Finding]:
    """One note with all of the words, and beside it the edges and the plain answers that are in them."""
    memories = [one for one in found if isinstance(one, CandidateMemory)]
    note = _note(text, memories, conversation, profile)
    plain = [one for one in memories if one.key != note.key and _say_all([one], one.quote, profile)]
    beside = [*(one for one in found if isinstance(one, GraphEdge)), *(plain if len(sentences(text)) > 1 else ())]
    ended, doubted = _spared(found, conversation, [key for one in memories for key in one.may_outdate])
    for old in (*conversation.known(), *conversation.stored([note.former_key, *(one.key for one in memories)])):
        if "key" not in old or (old["key"], old["applies_when"]) == (note.key, note.applies_when):
            continue
        if words(text) in (words(old["value"]), words(old.get("quote", ""))) and _is_squeezed(old, text, note):
            if old.get("pinned"):
                return [replace(note, key=old["key"], applies_when=old["applies_when"])]
            ended.append(Retraction(key=old["key"], value=old["value"], applies_when=old["applies_when"], quote=text))
        elif any(one.key == old["key"] != note.key and one.value != old["value"] for one in memories):
            doubted.append(old["key"])
    return [*ended, *beside, replace(note, may_outdate=doubted)]


def _is_squeezed(old: Mapping[str, Any], text: str, note: CandidateMemory) -> bool:
    """The same note as an earlier release kept it, and not under a key or in a scope that a caller chose."""
    return old["key"] != note.key and (is_free(old["key"]) or words(old["value"]) != words(text))


def _note(text: str, found: Sequence[CandidateMemory], conversation: Conversation, profile: Profile) -> CandidateMemory:
    """Under the extractor's key where that is sure, and otherwise under one that stands for all of its words."""
    legacy = re.findall(r"\w+", fold(text))
    here = any(THIS_PROJECT in one.applies_when.get("projects", ()) for one in found)
    note = CandidateMemory(
        key=key_from("note", words(text)),
        former_key=".".join(["note", "-".join(legacy[:KEY_WORDS])[:80], digest(legacy)[:4]]),
        value=text,
        category=found[0].category if found else "fact",
        applies_when={"projects": [THIS_PROJECT]} if here else {},
        quote=text,
    )
    if len({one.key for one in found}) != 1:
        return note
    [first, *others], standing = found, [old for old in conversation.stored([found[0].key]) if "key" in old]
    if first.former_key:  # the key is made of the words
        sure = not others
    elif ": " in text:  # a lead-in, such as "Never do these:", may reverse the answer that follows it
        sure = False
    elif first.key in profile.known_keys:
        sure = first.category != "fact" or len(words(text)) <= _SHORT or any(old.get("pinned") for old in standing)
        sure &= len(sentences(text)) == 1 and len({one.value for one in found}) == 1
    else:
        told = [old for old in standing if old.get("origin") != "said" and words(old["value"]) != words(text)]
        sure = len(sentences(text)) == 1 and not others and (not told or bool(part("a_change").search(text)))
    return replace(first, value=text, quote=text, turn=None) if sure else note


def _spared(
    found: Sequence[Finding], conversation: Conversation, doubted: list[str]
) -> tuple[list[Finding], list[str]]:
    """An extractor's endings, but for those of other notes that were told, which only `replaces` may end."""
    endings = [one for one in found if isinstance(one, Retraction)]
    standing = conversation.stored([one.key for one in endings])
    notes = {key_of(dict(old)) for old in standing if old.get("origin") != "said" and is_free(old.get("key", ""))}
    notes -= {key for key in notes if key.startswith("avoid.")}
    return [one for one in endings if one.key not in notes], [*doubted, *sorted(notes)]
