"""Requests to forget, such as "forget what I said about the database", read alike for every extractor."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from agentcore_memory.schemas.records import key_of
from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.text import fold
from processor.errors import LimitExceeded
from processor.extractors.findings import Finding, Retraction
from processor.intake.conversation import Conversation, Turn
from processor.language.words import subject

MAX_REQUESTS = 100

_VERB = (
    r"(?:forget|erase|delete|remove|drop|disregard|ignore|scratch|scrap|scrub|purge|strike|wipe|clear|take back"
    r"|never ?mind)"
)
_SAID = (
    r"(?:what(?:ever)?|everything|anything|all|(?:the|that) (?:thing|stuff|bit|part))(?: that)? "
    r"(?:i(?:['’]ve| have)?(?: just| ever| previously)? (?:said|told you|mentioned|wrote|asked)"
    r"|you(?:['’]ve| have)? (?:know|remember|stored|saved|noted|learn(?:ed|t)))"
    r"(?: earlier| before| yesterday| previously| the other day| last \w+)?"
)
_ABOUT = r"(?:about|regarding|concerning|on|re:?)"
_TOPIC = r"(?:(?![.,;:!?](?:\s|$)| [-–—]+ |—| (?:and (?:i|we|use|just|go)|but|because|since|so)\b)[^\n]){1,120}"
_REQUESTS = (
    rf"{_VERB} (?:about )?(?:{_SAID}|(?:the|that|my|your) (?:earlier )?(?:memory|memories|remark)) {_ABOUT} ({_TOPIC})",
    rf"{_VERB} ({_TOPIC}?) from (?:your (?:memory|memories|notes)|my memories)",
    rf"(?:forget|stop remembering) (?:the fact that|that(?= i\b| we\b| my | our | \S+ (?:is|depends|uses) )"
    rf"|(?:about )?(?=my |our )|(?=(?:i|we) (?:ever )?(?:said|told|mentioned))) ?({_TOPIC})",
    rf"{_SAID} {_ABOUT} ({_TOPIC}?)[,:]? (?:(?:please |just )?{_VERB} (?:it|that)|no longer applies|was wrong)",
    rf"i shouldn['’]?t have (?:told you|said|mentioned|shared) (?:about )?({_TOPIC})[.,;:]? "
    rf"(?:please |so |just )?{_VERB} (?:it|that)",
    rf"(?:that|the) (?:thing|stuff|bit|part) {_ABOUT} ({_TOPIC})[.,;:][^\n]{{0,80}}? "
    rf"{_VERB} (?:it|that) from (?:your )?memory",
    r"(?:(?:forget|disregard|ignore|scratch|erase) (?:what i(?: just)? said|my (?:last|previous) message)"
    r"|(?:forget|scratch|strike|disregard) (?:i said )?that|take that back"
    r"|(?:don['’]?t|do not) (?:remember|save|store) (?:that|what i just said)(?: anywhere)?|that was off the record)"
    r"()(?= ?(?:[.,;:!–—-]|please|$))",
)
_REQUEST = (
    r"(?im)(?:^|(?<=[.,;:!?–—-] ))(?:(?:please|pls|actually|also|and|but|so|oh|ok|okay|now|just|wait|hey|btw|i(?= take)"
    r"|(?:can|could|would|will) you|you (?:can|should)|i(?: want| need|['’]d like) you to|let['’]s),? ){0,4}"
    rf"(?:{'|'.join(_REQUESTS)})[.,;:!?]* ?"
)
_HINT = rf"{_VERB}|remember|take that back|save|store|off the record|no longer applies|was wrong"
_FOR_NOW = r"(?i)\b(?:for (?:now|today|a (?:moment|second|minute)|the moment|this)|this (?:time|once)|here)\b"


class _Request(NamedTuple):
    found: re.Match[str]
    topics: list[frozenset[str]] | None
    """The words of each thing that it names. None where it points at what was said last."""


def withdrawals(conversation: Conversation) -> tuple[Conversation, list[Retraction]]:
    """The conversation without the requests and what they take back, and the ends of the known answers that they name.

    The retractions quote the requests, so they are observed against the conversation as it was given.
    """
    asked = {turn.index: list(_requests(turn.text)) for turn in conversation.user_turns if not conversation.told}
    if not (count := sum(map(len, asked.values()))):
        return conversation, []
    if count > MAX_REQUESTS:
        raise LimitExceeded(f"the job has {count:,} requests to forget and the limit is {MAX_REQUESTS}")
    known = conversation.known()
    before = [turn.text for turn in conversation.history if turn.role == "USER"]
    said: dict[int, list[tuple[str, frozenset[str]]]] = {}
    retractions: list[Retraction] = []
    for turn in conversation.user_turns:
        done, said[turn.index] = 0, []
        for found, topics in asked[turn.index]:
            said[turn.index] += _sentences(turn.text[done : found.start()])
            done, ended = found.end(), []
            if topics is not None:
                said = {index: [one for one in kept if not _names(topics, one[1])] for index, kept in said.items()}
                ended = [content for content in known if _names(topics, subject(_text_of(content)))]
            elif said[turn.index]:
                said[turn.index].pop()
            elif len(said) > 1:
                said[list(said)[-2]] = []
            elif before:
                ended = _taught_by(before[-1], conversation.session, known)
            retractions += (_retraction(content, found[0], turn) for content in ended)
        said[turn.index] += _sentences(turn.text[done:])
    turns = [
        replace(turn, text="".join(text for text, _ in said[turn.index]).strip()) if turn.role == "USER" else turn
        for turn in conversation.turns
    ]
    return replace(conversation, turns=[turn for turn in turns if turn.text]), retractions


class TakenBack(NamedTuple):
    turn: Turn
    words: frozenset[str]
    is_topic: bool
    """Or else they are one sentence of this session."""


def taken_back(conversation: Conversation) -> Iterator[TakenBack]:
    """What the requests name or point at, for the passages."""
    before = next((turn.text for turn in reversed(conversation.history) if turn.role == "USER"), "")
    for turn in conversation.user_turns:
        for found, topics in itertools.islice(_requests(turn.text), MAX_REQUESTS):
            pointed = _sentences(turn.text[: found.start()])[-1:] or _sentences(before)
            named = [words for _, words in pointed] if topics is None else topics
            yield from (TakenBack(turn, words, topics is not None) for words in named if words)
        before = turn.text


def asks_to_forget(text: str) -> bool:
    return any(_requests(text))


def without_withdrawn(findings: Iterable[Finding], conversation: Conversation) -> list[Finding]:
    """Only an extractor knows that "I use tabs" was about the indentation that a later request names."""
    kept = list(findings)
    text = "" if conversation.told else "\n".join(turn.text for turn in conversation.user_turns)
    for found, topics in _requests(text):
        later = fold(text[found.end() :])
        kept = [one for one in kept if not _is_named(one, topics or []) or fold(one.quote) in later]
    return kept


def _is_named(finding: Finding, topics: Sequence[frozenset[str]]) -> bool:
    return not isinstance(finding, Retraction) and _names(
        topics, subject(_text_of({"key": finding.key} | vars(finding)))
    )


def _requests(text: str) -> Iterator[_Request]:
    if not re.search(_HINT, text.lower()):  # spares most jobs the compiling of the long pattern
        return
    for found in re.finditer(_REQUEST, text):
        if not (topic := found[found.lastindex or 0]):
            yield _Request(found, None)
        elif re.search(_FOR_NOW, topic):
            yield _Request(found, [])
        else:
            spellings = re.split(r" and | or ", f"{topic} or {topic.lower()}")
            yield _Request(found, [words for part in spellings if (words := subject(part, whole=False))])


def _sentences(text: str) -> list[tuple[str, frozenset[str]]]:
    return [(sentence, subject(sentence)) for sentence in sentences(text)]


def _names(topics: Sequence[frozenset[str]], words: frozenset[str]) -> bool:
    return any(topic <= words for topic in topics)


def _text_of(content: Mapping[str, Any]) -> str:
    scope = [name for names in content.get("applies_when", {}).values() for name in names]
    return " ".join([key_of(dict(content)), content.get("value", ""), *scope])


def _taught_by(message: str, session: str, known: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    words = subject(message)
    ours = (content for content in known if session in content.get("source_sessions", ()))
    return [content for content in ours if subject(content.get("value") or content["target"]) <= words]


def _retraction(content: Mapping[str, Any], quote: str, turn: Turn) -> Retraction:
    scope = content.get("applies_when", {})
    return Retraction(
        key=key_of(dict(content)), value=content.get("value"), applies_when=scope, quote=quote, turn=turn.index
    )
