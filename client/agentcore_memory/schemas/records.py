"""The content of the processor's records. docs/formats.md describes each field."""

from typing import Any, Literal, TypeAlias

import msgspec

from agentcore_memory.schemas.text import digest, fold, slug

RECORD_FORMAT = 2
INDEXED_KEYS = {"category": "STRING", "confidence": "NUMBER", "scope": "STRING", "languages": "STRINGLIST"}
MAX_NAME_CHARACTERS = 200
MAX_KEY_CHARACTERS = 3 * MAX_NAME_CHARACTERS
"""An edge's key is three names."""
MAX_VALUE_CHARACTERS = 1000

Origin: TypeAlias = Literal["said", "agent", "operator"]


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


def mark_of(key: str, value: str) -> str:
    """Names an answer without its words. An edge has no value."""
    return digest(fold(key), fold(value))[:16]


def edge_key(source: str, relationship: str, target: str) -> str:
    return f"{slug(source)} {relationship_name(relationship)} {slug(target)}"


def relationship_name(words: str) -> str:
    return slug(words).replace("-", "_")
