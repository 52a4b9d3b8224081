"""What passages keep of a window: both speakers' words, without what is off the record, and cut to size."""

import itertools
import re

from agentcore_memory.schemas.sentences import sentences
from agentcore_memory.schemas.text import tidy
from processor.intake.pasted import without_pasted
from processor.language.voices import Voices

MESSAGE_CHARACTERS = {"USER": 4000, "ASSISTANT": 3000}
PASTE_CHARACTERS = 300
GAP = "…"


class OnTheRecord:
    """Reads one session's messages in order. A reply may repeat what was off the record, so it goes too."""

    def __init__(self) -> None:
        self._voices, self._muted = Voices(personal=True, only_privacy=True), False

    def __call__(self, role: str, lines: list[str]) -> str:
        text = "\n".join(lines).strip()
        if role == "ASSISTANT":
            return "" if self._muted else text
        kept = self._voices.own(text)
        self._muted = self._voices.held_back if text else self._muted
        return kept


def shortened(role: str, text: str) -> str:
    """Call it after redaction. A paste keeps its start, and a long message its start and its last quarter."""
    lines = [line for line in text.splitlines() if tidy(line)]
    runs = itertools.groupby(zip(lines, without_pasted(lines), strict=False), lambda pair: not pair[1])
    parts, read = [], 0
    for pasted, run in runs:
        part = [tidy(line) for line, _ in run]
        read += len(part)
        parts.append(_start("\n".join(part), PASTE_CHARACTERS) if pasted else "\n".join(part))
    parts.append(_start("\n".join(map(tidy, lines[read:])), PASTE_CHARACTERS))  # a quoted mail
    text, limit = "\n".join(filter(None, parts)), MESSAGE_CHARACTERS[role]
    if len(text) <= limit:
        return text
    end = "".join(sentences(text[-limit // 4 :])[1:])
    return f"{_start(text, limit - len(end) - 1)}\n{end}".strip()


def _start(text: str, size: int) -> str:
    """Whole sentences, or whole words of the first."""
    if len(text) <= size:
        return text
    head = text[: size - 2]
    kept = "".join(sentences(head)[:-1])
    return f"{(kept if len(kept) > size / 2 else re.sub(r'(?<= )[^ ]{1,40}$', '', head)).strip()} {GAP}"
