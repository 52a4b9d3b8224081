"""What an extractor is given."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self


@dataclass(frozen=True, kw_only=True)
class Turn:
    role: Literal["USER", "ASSISTANT"]
    text: str
    index: int = 0
    """Its place in the window."""
    at: int = 0
    """When it was said, in epoch milliseconds. An estimate, unless it equals `earliest`."""
    earliest: int = 0
    """It was certainly not said before this."""
    stamped: bool = False
    """Whether the client gave its time."""
    fingerprint: str = ""
    """`payload.fingerprint` of its message: the same however it is delivered."""
    project: str = ""
    """Where it was said, if the agent told us."""
    doubted: frozenset[int] = field(default=frozenset(), repr=False)
    """Which of its words may be someone else's: see `language.hearsay`."""


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """One window of a session. Learn only from its USER turns; the rest is there to give them meaning."""

    actor: str
    session: str
    turns: Sequence[Turn]
    history: Sequence[Turn] = ()
    window: tuple[int, int, int] = (0, 0, 0)
    """Its end, the moment AgentCore cut it, and its start, in epoch milliseconds. Windows sort by this."""
    known: Callable[[], Sequence[Mapping[str, Any]]] = tuple
    """Call it for the contents and quotes of the actor's most recently touched records. It costs two ledger reads."""
    stored: Callable[[Collection[str]], Sequence[Mapping[str, Any]]] = lambda _: ()
    """Call it for the contents under some keys, however old. It costs one ledger read."""
    told: bool = False
    """Its one turn was given to `remember`, so it is meant to last: do not judge that, only find its key."""
    seconds_left: Callable[[], float] = lambda: math.inf
    """How long the extractor may still take."""
    metrics: Counter[str] = field(default_factory=Counter)
    """Whatever is counted here becomes a CloudWatch metric."""

    @property
    def user_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.role == "USER"]

    def after(self, erased_at: int) -> Self:
        """Without anything that may have been said before the person was erased."""
        if not erased_at:
            return self
        return replace(self, turns=[turn for turn in self.turns if turn.earliest > erased_at], history=())

    def without(self, fingerprints: Collection[str]) -> Self:
        """These messages teach nothing. Those at the start stay, as history."""
        new = (n for n, turn in enumerate(self.turns) if turn.role == "USER" and turn.fingerprint not in fingerprints)
        opening = self.turns[: next(new, len(self.turns))]
        split = len(opening) if any(turn.fingerprint in fingerprints for turn in opening) else 0
        turns = [turn for turn in self.turns[split:] if turn.fingerprint not in fingerprints]
        return replace(self, history=[*self.history, *self.turns[:split]], turns=turns)
