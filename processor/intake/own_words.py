"""Stage 2, own words: keep what the user said, and drop what they pasted, recalled or reported."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from agentcore_memory.schemas.scopes import MAX_SCOPE_CHARACTERS
from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.text import tidy
from agentcore_memory.schemas.times import CLOCK_SKEW_MS
from processor.intake.conversation import Conversation, Turn
from processor.intake.envelopes import unwrap
from processor.intake.harness import without_harness
from processor.intake.pasted import without_pasted, without_thread
from processor.intake.payload import Window, fingerprint, messages
from processor.intake.shapes import shapes_of
from processor.intake.transcript import OnTheRecord
from processor.language.hearsay import hearsay
from processor.language.voices import Voices
from processor.profile import Profile

HISTORY_ITEMS = 50
CONTEXT_CHARACTERS = 2000

_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")


def own_words(window: Window, profile: Profile, *, transcript: bool = False) -> Conversation:
    """A transcript also has what the user pasted or reported, and the whole of each reply."""
    reader = _Reader(window, profile, OnTheRecord() if transcript else None)
    history = [turn for _, turn in reader.spoken(window.history[-HISTORY_ITEMS:], CONTEXT_CHARACTERS)]
    spoken = list(reader.spoken(window.items))
    last = spoken[-1][0] if spoken else 0
    turns = [_timed(turn, place, last, window) for place, turn in spoken]
    return Conversation(
        actor=window.actor,
        session=window.session,
        turns=[turn for turn in turns if turn.text],
        history=[turn for turn in history if turn.text],
        window=(window.end, window.cut, window.start),
    )


class _Reader:
    def __init__(self, window: Window, profile: Profile, transcribe: OnTheRecord | None) -> None:
        self._transcribe = transcribe
        self._session, self._names = window.session, (window.actor, profile.speaker)
        self._shapes, self._voices = shapes_of(profile), Voices(personal=profile.personal)

    def spoken(self, items: Sequence[msgspec.Raw], tail: int | None = None) -> Iterator[tuple[int, Turn]]:
        """Every message with its place. Those that are not speech have no text, but still take up time."""
        for place, message in enumerate(messages(items)):
            role = message.role.upper()
            text, at = unwrap(role, _INVISIBLE.sub("", message.content.text), self._shapes)
            lines = without_harness(_ODD_SPACE.sub(" ", text), self._shapes) if role in ("USER", "ASSISTANT") else []
            words = (self._transcribe or self._speech)(role, lines) if lines else ""
            if keep := CONTEXT_CHARACTERS if role == "ASSISTANT" and not self._transcribe else tail:
                words = _ending(words, keep)
            may_teach = role == "USER" and words and not (tail or self._transcribe)
            yield (
                place,
                Turn(
                    role="USER" if role == "USER" else "ASSISTANT",
                    text=words,
                    index=place,
                    at=message.at or at or 0,
                    fingerprint=fingerprint(self._session, message),
                    project=tidy(message.project)[:MAX_SCOPE_CHARACTERS],
                    doubted=hearsay("\n".join(lines)) if may_teach else frozenset(),
                ),
            )

    def _speech(self, role: str, lines: list[str]) -> str:
        if role == "ASSISTANT":
            return "\n".join(without_pasted(lines)).strip()
        lines = list(without_thread(lines, self._names, self._shapes))
        return self._voices.own("\n".join(without_pasted(lines)).strip())


def _ending(text: str, size: int) -> str:
    """Whole sentences only: half of one could hold a secret without the words that give it away."""
    if len(text) <= size:
        return text
    return "".join(sentences(text[-size:])[1:])


def _timed(turn: Turn, place: int, last: int, window: Window) -> Turn:
    """Items carry no time, so unless the client stamped one, they are spread evenly over the window."""
    if stamped := bool(turn.at) and window.start - CLOCK_SKEW_MS <= turn.at <= window.end + CLOCK_SKEW_MS:
        at = earliest = turn.at
    else:
        at = window.start + (window.end - window.start) * place // last if last else window.end
        earliest = window.end if place == len(window.items) - 1 else window.start
    earliest = min(earliest, window.cut or earliest)  # a client's clock may run ahead of AgentCore's
    return replace(turn, at=at, earliest=earliest, stamped=stamped)
