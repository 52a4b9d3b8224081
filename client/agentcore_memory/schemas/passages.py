"""The content of the records in the passages' namespace. docs/formats.md describes each field."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

Speaker: TypeAlias = Literal["user", "assistant"]
Moment: TypeAlias = Annotated[datetime, msgspec.Meta(tz=True)]


class Line(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    speaker: Speaker
    at: Moment
    quotes: bool = False
    """Some of it may be a pasted text's words. This is noted only in a project."""


class Passage(msgspec.Struct, tag_field="kind", tag="passage", frozen=True, omit_defaults=True):
    lines: list[Line]
    session: str
    format: int
    project: str = ""


class Earlier(msgspec.Struct, tag_field="kind", tag="earlier", frozen=True):
    """An answer that was replaced or retracted."""

    key: str
    value: str
    """Empty for an edge."""
    applies_when: dict[str, list[str]]
    said: list[Moment]
    ended: Moment
    format: int


_DECODER: "msgspec.json.Decoder[Passage | Earlier]" = msgspec.json.Decoder(Passage | Earlier)


def parse(text: str) -> Passage | Earlier | None:
    """None for a record that the processor did not write."""
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None
