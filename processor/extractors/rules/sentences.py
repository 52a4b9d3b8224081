"""From a turn to the sentences that could state something lasting."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_SENTENCE = 600
"""Longer ones are passed over. Every later pattern works on one sentence, so time is linear in the text."""

_BULLET = re.compile(r"\s*+(?:[-*•+]|\d{1,2}[.)])\s+")
_SENTENCE_END = re.compile(r"""(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s++|(?<=[.!?]["'”])\s++|(?<=[。！？])""")
_MARKUP = re.compile(r"\*\*|^#+ ")
_ASIDE = re.compile(r" ?\((?![^()]*`)[^()]*\)| \((?:e\.g|i\.e)[^()]*\)")
_QUESTION = re.compile(
    r"(?i)\?|？|^(?:how|what|why|where(?! )|which|who|should|is|are|does|did|do (?:you|we|i)|would|can|could|isn't)\b"
)
_POLITE_ORDER = re.compile(r"(?i)^(?:(?:can|could|would|will) you (?:please )?)(?=always|never|stop)|, (?:ok|okay)\?$")
_TASK = re.compile(
    r"(?i)\b(?:(?:can|could) you (?!always|never|stop)|how (?:do|can|would|should) (?:i|you|we)\b|help me\b"
    r"|i(?:'m| am) trying\b"
    r"|i (?:need|want) (?:an?|to (?:write|build|create|make))\b|act as an?\b)"
    r"|^(?:how to|you are an?)\b"
    r"|(?:^|[.!:] )(?:please )?(?:write|create|build|make|generate|implement|design|develop|give|show|code|fix|refactor"
    r"|convert|rewrite|translate|debug|solve) (?:me|an?|the|this|my|code|some)\b",
    re.MULTILINE,
)


class Sentence(NamedTuple):
    quote: str
    """As the user typed it."""
    text: str
    heading: str = ""
    """The line that introduces the list that it is in."""


def sentences(text: str) -> Iterator[Sentence]:
    heading = ""
    for line in filter(str.strip, text.splitlines()):
        bullet = _BULLET.match(line)
        for quote in _SENTENCE_END.split(line[bullet.end() :] if bullet else line):
            if len(quote) <= LONGEST_SENTENCE and (clean := _clean(quote)) and not _QUESTION.search(clean):
                yield Sentence(quote, clean, heading if bullet else "")
        if not bullet:
            heading = _clean(line[-100:]) if line.rstrip(" *").endswith(":") or line.startswith("#") else ""


def asks_for_a_task(text: str) -> bool:
    """Beside a request for one piece of work, a plain order is probably about that work."""
    return bool(_TASK.search(text))


def _clean(sentence: str) -> str:
    text = _ASIDE.sub("", _MARKUP.sub("", " ".join(sentence.replace("’", "'").split())))
    text, polite = _POLITE_ORDER.subn("", text)
    return text.rstrip(".!。 ?" if polite else ".!。 ")
