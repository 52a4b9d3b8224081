"""Keys that are made of the user's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentcore_memory.schemas.text import digest, slug, without_invisible
from processor.extractors.findings import CandidateMemory, Finding
from processor.intake.conversation import Conversation
from processor.language.words import words

KEY_WORDS = 6
_LONGEST_WORD = 40


def key_from(family: str, said: Sequence[str]) -> str:
    """It stands for all of the words, in order. Where it cannot spell them all, a digest of them ends it."""
    spelled = [plain for word in said if (plain := re.sub(r"[^a-z0-9]+", "-", word).strip("-")[:_LONGEST_WORD])]
    shown = spelled[:KEY_WORDS]
    return ".".join([family, *shown, *([] if shown == list(said) else [digest(said)[:8]])])


def on_former_keys(findings: Sequence[Finding], conversation: Conversation) -> Iterator[Finding]:
    """What is said again stays under the key that an earlier release gave it."""
    formers = {one.former_key for one in findings if isinstance(one, CandidateMemory) and one.former_key != one.key}
    there = {(old["key"], *words(old["value"])) for old in conversation.stored(formers - {""}) if "key" in old}
    for one in findings:
        again = isinstance(one, CandidateMemory) and (one.former_key, *words(one.value)) in there
        yield replace(one, key=one.former_key) if again and isinstance(one, CandidateMemory) else one


def as_known(key: str, conversation: Conversation) -> str:
    """A caller's key, in the spelling of the one that it looks like: `Deploy_day` is `deploy-day`."""
    plain = without_invisible(key)
    known = (old["key"] for old in conversation.known() if "key" in old)
    alike = [old for old in known if slug(without_invisible(old)) == slug(plain)]
    return plain if plain in alike or not alike or conversation.stored([plain]) else str(alike[0])
