"""Short answers, which mean something only after the assistant's question."""

import re

from agentcore_memory.schemas.sentences import sentences
from processor.language.phrases import VERSION, Phrase
from processor.language.wordings import part
from processor.profile import Vocabulary

_LONGEST_REPLY = 6


def spelled_out(reply: str, assistant: str, vocabulary: Vocabulary) -> str | None:
    """The reply as a sentence that stands alone, if it answers a question about the user's habits."""
    before, asked, _ = assistant[-600:].rpartition("?")
    question = "".join(sentences(before)[-1:])
    if not asked or len(reply.split()) > _LONGEST_REPLY:
        return None
    if re.search(r"(?i)\b(?:call|address) you\b", question) and (name := part("own_name").fullmatch(reply)):
        return f"From now on, call me {name[1]}"
    if (version := part("asks_a_version").search(question)) and VERSION.fullmatch(reply):
        return f"We use {version[1] or version[2]} {reply}"
    if not part("asks_a_habit").search(f"{question} {reply}"):
        return None
    if part("yes").fullmatch(reply) and (offer := part("offer").search(question)):
        return f"From now on, {offer[1]}"
    where = re.search(r"(?i) (?:for|in) (?!.* or )[^,]+", question)
    choice = re.sub(r"(?i),? (?:please|thanks|always)$", "", reply)
    chosen = any(value.first == 1 for value in Phrase.read(f"use {choice}", vocabulary).of("value"))
    return f"I prefer {choice}{where[0] if where else ''}" if chosen else None
