"""Backfill: a new reading of some messages takes the place of the old one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.text import fold
from processor.intake.conversation import Conversation
from processor.intake.payload import Window, messages
from processor.intake.redact import PLACEHOLDER
from processor.truth.forgetting import Span
from processor.truth.observations import Observation

_SLACK_MS = 1000
"""An event's time may be in whole seconds, where its message's stamp is not."""


class Rereading(NamedTuple):
    span: Span
    text: str

    @classmethod
    def of(cls, window: Window, conversation: Conversation) -> Self:
        """With the raw messages too, since an earlier release may have quoted what intake now drops."""
        texts = [*(message.content.text for message in messages(window.items)), *(t.text for t in conversation.turns)]
        return cls(Span(window.session, window.start, window.end), fold(" ".join(texts)))

    def spans(self, line: Observation) -> bool:
        return line.session == self.span.session and self.span.start <= line.at <= self.span.end

    def replaces(self, seen: Observation) -> bool:
        """A window that reaches past these messages may have taught from others, so there the quote decides."""
        if seen.origin != "said" or not touches(seen, [self.span]):
            return False
        _, start, end = Span.of(seen)
        parts = fold(seen.quote.removesuffix("…")).split(fold(PLACEHOLDER))
        quoted = bool(seen.quote) and all(part.strip() in self.text for part in parts)
        return quoted or self.span.start <= start <= end <= self.span.end


@dataclass(frozen=True)
class Settled:
    """What a new reading leaves alone, since it could bring the same thing back under another key."""

    erased: Collection[Span]
    judged: Mapping[str, Collection[str]]
    """By session, the words on which someone has had a later say: a correction, a retraction or a verdict."""

    @classmethod
    def of(cls, topics: Iterable[Collection[Observation]], erased: Iterable[Span]) -> Self:
        judged = defaultdict(set)
        for observations in topics:
            for told in (seen for seen in observations if seen.origin != "said"):
                for seen in observations:
                    if seen.origin == "said" and not seen.ends and _overrules(told, seen):
                        judged[seen.session].add(fold(seen.quote.removesuffix("…")))
        return cls(list(erased), judged)

    def __contains__(self, seen: Observation) -> bool:
        quote = fold(seen.quote.removesuffix("…"))
        judged = any(quote in words or words in quote for words in self.judged.get(seen.session, ()))
        return judged or touches(seen, self.erased)


def _overrules(told: Observation, seen: Observation) -> bool:
    wide, own = scopes.identity(told.cell), scopes.identity(seen.cell)
    same = not told.verdict or fold(told.value) == fold(seen.value)
    return same and seen.earliest <= told.at and (wide == own or (told.everywhere and scopes.covers(wide, own)))


def touches(seen: Observation, spans: Collection[Span]) -> bool:
    own = Span.of(seen)
    return any(
        session in (None, own.session) and own.start - _SLACK_MS < end and start < own.end + _SLACK_MS
        for session, start, end in spans
    )
