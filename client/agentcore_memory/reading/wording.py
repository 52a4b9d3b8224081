"""How stored things are put into words, for a prompt, a terminal or a page."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from agentcore_memory.schemas.text import tidy

_TOLD = (
    "preference",
    "title",
    "situation",
    "intent",
    "assessment",
    "use_cases",
    "hints",
    "justification",
    "reflection",
)
_SPELLING = "\u200c\u200d\u180e\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f"
"""Format characters that are part of a word, in Persian, Indic scripts, Mongolian, Arabic, Syriac and emoji."""
_IDLE_JOINERS = re.compile(r"(?<=[\u200c\u200d])[\u200c\u200d]+|(?<![^ -~])[\u200c\u200d]++(?![^ -~])")
"""Repeated, or amid ASCII, where they could only hide something."""
_LOOKALIKES = str.maketrans("\uff1c\ufe64\uff1e\ufe65\uff02\uff3c", '<<>>"\\')
_TAG = re.compile(r"<(?! ?[\d=])([^<>]*)(>?)")


def visible(text: str) -> str:
    """One line, without the characters that steer a terminal, reverse text or hide in it."""
    if not text.isascii():
        text = "".join(c for c in text if unicodedata.category(c) != "Cf" or c in _SPELLING)
    return tidy(_IDLE_JOINERS.sub("", text))


def quoted(text: str) -> str:
    """One line, in quotes that it cannot end, with no tag that could close the block or open another."""
    inert = _TAG.sub(lambda tag: f"&lt;{tag[1]}{'&gt;' if tag[2] else ''}", visible(text.translate(_LOOKALIKES)))
    return json.dumps(inert, ensure_ascii=False)


def scope_words(applies_when: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(f"{name}: {', '.join(values)}" for name, values in applies_when.items()) or "general"


def statement(content: Mapping[str, Any]) -> str:
    """One of the processor's records, without its scope."""
    told = f" ({content['words']})" if content.get("words") else ""
    if "key" not in content:
        return f"{content['source']} {content['relationship']} {content['target']}{told}"
    return f"{content['key']} = {content['value']}{told}"


def gist(content: Any) -> str:
    """A managed record, without an episode's turn-by-turn analysis."""
    if not isinstance(content, dict):
        return str(content)
    fields = {name: content[name] for name in (*_TOLD, "context") if content.get(name)} or content
    return "; ".join(f"{name}: {value}" for name, value in fields.items())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
