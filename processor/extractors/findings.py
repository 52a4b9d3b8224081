"""What an extractor returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from agentcore_memory.schemas.records import edge_key

if TYPE_CHECKING:
    from processor.intake.conversation import Conversation

FIRM = 0.9
TENTATIVE = 0.5


@dataclass(frozen=True, kw_only=True)
class _Evidence:
    quote: str
    """The user's words that this rests on. A finding whose quote is not in a current user turn is dropped."""
    turn: int | None = None
    """The `Turn.index` that holds the quote. Without it, the latest turn that does."""
    until: int | None = None
    """When it stops holding, in epoch milliseconds; 0 for never. Without it, an end that the quote dates is used."""


@dataclass(frozen=True, kw_only=True)
class _Answer(_Evidence):
    may_outdate: Sequence[str] = ()
    """Keys of known answers that it may have replaced. Both stand, as rivals, until someone settles it."""
    whole: bool = False
    """The quote is what was told, and goes into the record."""


@dataclass(frozen=True, kw_only=True)
class CandidateMemory(_Answer):
    """An answer (`value`) to a question (`key`), within a scope."""

    key: str
    value: str
    category: str = "preference"
    confidence: float = FIRM
    applies_when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    everywhere: bool = False
    """Also ends the answers of narrower scopes."""
    former_key: str = ""
    """For a key that is made of the words: the one that an earlier release made of them."""


@dataclass(frozen=True, kw_only=True)
class GraphEdge(_Answer):
    """A relationship between two named things. The speaker is `developer`."""

    source: str
    relationship: str
    target: str
    confidence: float = FIRM

    @property
    def key(self) -> str:
        return edge_key(self.source, self.relationship, self.target)

    def retracted(self) -> "Retraction":
        return Retraction(key=self.key, quote=self.quote, turn=self.turn, until=self.until)


@dataclass(frozen=True, kw_only=True)
class Retraction(_Evidence):
    """Ends a key's answer. With `value`, only an answer that contains those words."""

    key: str
    value: str | None = None
    applies_when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Narrower scopes end with it, so no scope at all ends the answer everywhere."""


Finding: TypeAlias = CandidateMemory | GraphEdge | Retraction
Extractor: TypeAlias = Callable[["Conversation"], Iterable[Finding]]
