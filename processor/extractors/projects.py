"""What is said inside a project, and is meant for it. This holds around every extractor."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agentcore_memory.schemas.scopes import PROJECTS, THIS_PROJECT, is_elsewhere, same_project, short_name
from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.text import fold, slug
from processor.extractors.findings import CandidateMemory, Extractor, Finding, Retraction
from processor.intake.conversation import Conversation, Turn
from processor.language.phrases import Phrase
from processor.profile import Vocabulary

_PLACE = r"(?:repo(?:sitory)?|project|code ?base|monorepo|service|app|package|crate|workspace)"
_THIS = re.compile(rf"\b(?:this|the current) {_PLACE}\b")
_HERE = re.compile(
    r"(?<!\bfrom )(?<!\bis )(?<!\bare )(?<!'s )(?<!just )(?<!only )\b(?:in )?here\b(?!'s|:| is\b| are\b| on\b)",
    re.IGNORECASE,
)
_SPELLED = f"in {THIS_PROJECT}"
_OURS = re.compile(r"\b(?:we|our|let'?s)\b")
_MINE = re.compile(r"\b(?:i|me|my)\b")
_ANYWHERE = re.compile(
    rf"\b(?:everywhere|in general|globally|(?:all|any|every)(?: of)?(?: my| our| the)? {_PLACE}s?)\b"
)


def asked_here(extractor: Extractor, conversation: Conversation, vocabulary: Vocabulary) -> Iterator[Finding]:
    """Beside a tool or a style, "here" is the project, where an extractor would take it for the code in hand."""

    def spelled(sentence: str) -> str:
        names_a_choice = _HERE.search(sentence) and Phrase.read(sentence, vocabulary).of("value")
        return _HERE.sub(_SPELLED, sentence) if names_a_choice else sentence

    turns = [
        replace(turn, text="".join(map(spelled, sentences(turn.text))))
        if turn.project and turn.role == "USER" and _HERE.search(turn.text)
        else turn
        for turn in conversation.turns
    ]
    changed = [(new, old) for new, old in zip(turns, conversation.turns, strict=True) if new.text != old.text]
    for one in extractor(replace(seen_from_here(conversation), turns=turns)):
        pairs = (pair for new, old in changed for pair in zip(sentences(new.text), sentences(old.text), strict=False))
        said = (old for new, old in pairs if fold(one.quote) in fold(new) and fold(one.quote) not in fold(old))
        yield replace(one, quote=own.strip()) if (own := next(said, None)) else one


def seen_from_here(conversation: Conversation) -> Conversation:
    """Other projects' answers are hidden from the extractor, so that it cannot end one, unless they are named."""
    if not (here := {turn.project for turn in conversation.user_turns} - {""}):
        return conversation
    said = slug(" ".join(turn.text for turn in conversation.user_turns))

    @functools.cache
    def known() -> list[Mapping[str, Any]]:
        return [
            old
            for old in conversation.known()
            if not is_elsewhere(old.get("applies_when", {}), here) or any(short_name(n) in said for n in _named(old))
        ]

    return replace(conversation, known=known)


def placed(findings: Iterable[Finding], conversation: Conversation) -> Iterator[Finding]:
    """With the project's name in the scope of those that are meant for it."""
    turns = [(turn, fold(turn.text)) for turn in reversed(conversation.user_turns) if turn.project]
    findings = list(findings)
    keys = {one.key for one in findings if turns and isinstance(one, CandidateMemory | Retraction)}
    stored = conversation.stored(keys) if keys else ()
    for one in findings:
        sources = (turn for turn, text in turns if one.turn in (None, turn.index) and fold(one.quote) in text)
        if isinstance(one, CandidateMemory | Retraction) and (turn := next(sources, None)):
            olds = [old for old in stored if fold(old.get("key", "")) == fold(one.key)]
            one = _placed(one, turn, olds, told=conversation.told)
        yield one


def _placed(one: CandidateMemory | Retraction, turn: Turn, olds: Sequence[Mapping[str, Any]], *, told: bool) -> Finding:
    own = [name for old in olds for name in _named(old) if same_project(name, turn.project)]
    named = list(one.applies_when.get(PROJECTS, ()))
    if not (named or _is_for_here(one, turn, olds, has_own=bool(own), told=told)):
        return one
    # In the spelling of the answer that it replaces. An ending takes a scope as that answer has it.
    home = own[0] if own else turn.project
    stays = isinstance(one, Retraction) and not told and any(named == _named(old) for old in olds)
    names = [home if n == THIS_PROJECT or same_project(n, turn.project) else n for n in named or [THIS_PROJECT]]
    return one if stays and named else replace(one, applies_when={**one.applies_when, PROJECTS: names})


def _is_for_here(
    one: CandidateMemory | Retraction, turn: Turn, olds: Sequence[Mapping[str, Any]], *, has_own: bool, told: bool
) -> bool:
    """What is told needs the very words. In talk, "we", a fact or a change of the project's own answer will do."""
    quote = fold(one.quote)
    words = " ".join(s for s in map(fold, sentences(turn.text)) if s in quote or quote in s) or quote
    if _ANYWHERE.search(words):
        return False
    if _THIS.search(words) or _HERE.search(words):
        return True
    if told:
        return False
    if isinstance(one, Retraction):
        return has_own or all(map(_named, olds))
    about_it = one.category == "fact" or _THIS.search(fold(turn.text))
    return bool(has_own or _OURS.search(words) or (about_it and not _MINE.search(words)))


def _named(old: Mapping[str, Any]) -> list[str]:
    return list(old.get("applies_when", {}).get(PROJECTS, ()))
