"""The schema of the records that the processor publishes."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec

from agentcore_memory.schemas import passages
from agentcore_memory.schemas.namespaces import PASSAGE_NAMESPACE, for_actor
from agentcore_memory.schemas.records import (
    ORDINARY,
    RECORD_FORMAT,
    SAID_FROM,
    SAID_UNTIL,
    plain,
    project_mark,
    standing,
)
from agentcore_memory.schemas.scopes import PROJECTS, Scope, combine
from agentcore_memory.schemas.text import digest, fold
from agentcore_memory.schemas.times import moment
from processor.errors import LimitExceeded
from processor.ledger.topics import Topic
from processor.truth.earlier import Former
from processor.truth.resolution import Answer
from processor.truth.retention import Terms

MAX_TEXT_CHARACTERS = 16_000
PAST = "past:"
"""The start of the slot of a record in the passages' namespace."""


class Record(msgspec.Struct, frozen=True):
    namespace: str
    text: str
    metadata: dict[str, dict[str, Any]]
    timestamp: int
    """Epoch seconds of the latest statement. Not part of the digest: saying it again that day changes nothing."""
    slot: str
    """Names the value, so that a record keeps its id while its scope or confidence changes."""
    former: str | None = None
    """The digest of the same answer in format 1. Such a record is left as it is until its answer changes."""

    @property
    def digest(self) -> str:
        return digest(self.namespace, self.text)

    def body(self) -> dict[str, Any]:
        # No memoryStrategyId: with one, AgentCore drops metadata that is outside that strategy's schema.
        content = {"text": self.text}
        return {
            "namespaces": [self.namespace],
            "content": content,
            "metadata": self.metadata,
            "timestamp": self.timestamp,
        }


class Policy(NamedTuple):
    """What turns observations into records."""

    terms: Terms
    memory_namespace: str
    edge_namespace: str
    passage_namespace: str = PASSAGE_NAMESPACE

    def records(self, actor: str, topic: Topic, now: int) -> list[Record]:
        said = topic.observations
        if any(seen.of_passages for seen in said):
            lines = [passages.Line(s.value, s.speaker, _time(s.at), s.held) for s in said if s.speaker and s.value]
            passage = passages.Passage(lines, said[0].session, RECORD_FORMAT, dict(said[0].cell).get(PROJECTS, ""))
            return [self._past(actor, passage, "", said[0].at, said[-1].at)] if lines else []
        answers = [self._render(answer, actor) for answer in self.terms.resolve(said, now).answers]
        return answers + [record for former in self.terms.formers(said, now) for record in self._former(former, actor)]

    def _former(self, former: Former, actor: str) -> Iterator[Record]:
        latest, end = former.evidence[-1], former.successor.at
        said = sorted({_time(seen.at) for seen in former.evidence})
        for scope in combine({seen.cell for seen in former.evidence}):
            value = "" if latest.edge else latest.value
            earlier = passages.Earlier(latest.key, value, scope, said, _time(end), RECORD_FORMAT)
            yield self._past(actor, earlier, digest(fold(value), end), former.evidence[0].at, end)

    def _past(self, actor: str, held: passages.Passage | passages.Earlier, slot: str, start: int, end: int) -> Record:
        metadata: dict[str, Any] = {SAID_FROM: {"numberValue": start // 1000}, SAID_UNTIL: {"numberValue": end // 1000}}
        if isinstance(held, passages.Earlier):
            metadata["category"] = {"stringValue": "earlier"}
        elif held.project:
            metadata["scope"] = {"stringValue": project_mark(held.project)}
        text = msgspec.json.encode(held).decode()
        return Record(for_actor(self.passage_namespace, actor), text, metadata, end // 1000, PAST + slot)

    def _render(self, answer: Answer, actor: str) -> Record:
        latest = answer.latest
        text = msgspec.json.encode(content(answer)).decode()
        if len(text) > MAX_TEXT_CHARACTERS:
            raise LimitExceeded(f"a record would be {len(text):,} characters; AgentCore allows {MAX_TEXT_CHARACTERS:,}")
        namespace = for_actor(self.edge_namespace if latest.edge else self.memory_namespace, actor)
        unchanged = answer.origin == "said" and not (answer.until or answer.rivals)
        former = digest(namespace, msgspec.json.encode(_format_1(answer)).decode()) if unchanged else None
        return Record(namespace, text, _metadata(answer), latest.at // 1000, digest(fold(latest.value)), former)


def _time(at: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=at)


def content(answer: Answer) -> dict[str, Any]:
    gained = {"format": RECORD_FORMAT, "origin": answer.origin, "as_of": moment(answer.latest.at)[:10]}
    optional: dict[str, Any] = {"pinned": answer.pinned, "until": end_of(answer.until)}
    optional |= {"words": answer.words, "may_outdate": list(answer.rivals)}
    return _format_1(answer) | gained | {name: value for name, value in optional.items() if value}


def end_of(until: int) -> str | None:
    """Rounded up to the second, so that no reader drops an answer early."""
    return moment(until + 999) if until else None


def _format_1(answer: Answer) -> dict[str, Any]:
    latest = answer.latest
    shared = {"confidence": answer.confidence, "source_sessions": answer.sessions, "format": 1}
    if latest.edge:
        names = dict(zip(("source", "relationship", "target"), latest.edge, strict=True))
        return names | {"source_session": latest.session or None} | shared
    fields = {"key": latest.key, "value": latest.value, "category": latest.category}
    return fields | {"applies_when": answer.applies_when} | shared


def flatten(applies_when: Scope) -> str:
    """`languages=JavaScript+TypeScript`, with a space between dimensions."""
    flat = " ".join(f"{plain(name)}={'+'.join(map(plain, values))}" for name, values in applies_when.items())
    return (flat or "general") if len(flat) <= 256 else "see-content"


def _metadata(answer: Answer) -> dict[str, dict[str, Any]]:
    metadata: dict[str, dict[str, Any]] = {
        "category": {"stringValue": plain(answer.latest.category)[:256]},
        "confidence": {"numberValue": answer.confidence},
        "scope": {"stringValue": flatten(answer.applies_when)},
    }
    if not standing(content(answer)):
        metadata[ORDINARY] = {"stringValue": "yes"}
    languages = [plain(language) for language in answer.applies_when.get("languages", [])]
    if 0 < len(languages) <= 5 and max(map(len, languages)) <= 64:
        metadata["languages"] = {"stringListValue": languages}
    return metadata
