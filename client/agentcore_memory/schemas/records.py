"""The content of the processor's records. docs/formats.md describes each field."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import msgspec

from agentcore_memory.schemas.scopes import short_name
from agentcore_memory.schemas.text import digest, fold, slug

RECORD_FORMAT = 2
ORDINARY = "ordinary"
"""Marks an answer that is no standing order. Earlier releases marked nothing, so a list of the unmarked loses none."""
SAID_FROM, SAID_UNTIL = "said_from", "said_until"
INDEXED_KEYS = {"category": "STRING", "confidence": "NUMBER", "scope": "STRING", "languages": "STRINGLIST"} | {
    ORDINARY: "STRING",
    SAID_FROM: "NUMBER",
    SAID_UNTIL: "NUMBER",
}
HANDLE = re.compile(r"#[0-9a-f]{6}")
MAX_NAME_CHARACTERS = 200
MAX_KEY_CHARACTERS = 3 * MAX_NAME_CHARACTERS
"""An edge's key is three names."""
MAX_VALUE_CHARACTERS = 1000

Origin: TypeAlias = Literal["said", "agent", "operator"]
_FORBIDS = re.compile(
    r"(?i)\b(?:never|do not|don['’]t|must|mustn['’]t|cannot|can['’]t|should not|shouldn['’]t|avoid|forbidden|banned"
    r"|prohibited|not allowed|allerg\w*|intoleran\w*|ask (?:\w+ ){0,3}(?:first|before))\b|^no\b"
)
_REQUIRES = re.compile(r"(?i)\b(?:always|only|required?|requires)\b")


def parse(text: str) -> dict[str, Any] | None:
    """The content of a record that the processor wrote; None for anyone else's."""
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None
    shaped = {"key", "value", "applies_when"} <= fields.keys() or {"source", "relationship", "target"} <= fields.keys()
    return fields if shaped and {"format", "source_sessions"} <= fields.keys() else None


def key_of(content: dict[str, Any]) -> str:
    return content.get("key") or edge_key(content["source"], content["relationship"], content["target"])


def is_free(key: str) -> bool:
    """Whether a key is made of the user's words, and not taken from the profile."""
    return key.partition(".")[0] in ("practice", "avoid", "use", "fact", "note")


def handle_of(key: str) -> str:
    """What a block shows in place of a long key. Whatever takes a key takes this too."""
    return f"#{digest(fold(key))[:6]}"


def standing(content: Mapping[str, Any]) -> int:
    """Above 0 for a standing order: 3 if pinned, 2 for a prohibition or a constraint, 1 for a requirement."""
    if content.get("pinned"):
        return 3
    value = str(content.get("value", ""))
    if value and (content.get("category") == "constraint" or _FORBIDS.search(f"{value} {content.get('key')}")):
        return 2
    return int(bool(_REQUIRES.search(value)))


def mark_of(key: str, value: str) -> str:
    """Names an answer without its words. An edge has no value."""
    return digest(fold(key), fold(value))[:16]


def edge_key(source: str, relationship: str, target: str) -> str:
    return f"{slug(source)} {relationship_name(relationship)} {slug(target)}"


def relationship_name(words: str) -> str:
    return slug(words).replace("-", "_")


def plain(value: str) -> str:
    """A value in the few characters that metadata allows: `C#` is `CSharp`, `日` is `u65e5`."""
    spelled = unicodedata.normalize("NFC", value).replace("#", "Sharp").replace("+", "Plus").replace(" ", "-")
    return re.sub(r"[^a-zA-Z0-9._:/@-]", lambda other: f"u{ord(other[0]):04x}", spelled)


def project_mark(project: str) -> str:
    """A passage's `scope` in metadata. It has no owner, so that either spelling of a project finds it."""
    return f"projects={plain(short_name(project))}"[:256]
