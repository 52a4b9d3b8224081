"""What a model must answer, and the checks between its answer and findings."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.records import MAX_NAME_CHARACTERS, MAX_VALUE_CHARACTERS
from agentcore_memory.schemas.text import fold, slug, squash, tidy
from processor.errors import BadModelAnswer
from processor.extractors.findings import FIRM, CandidateMemory, Finding, GraphEdge, Retraction
from processor.intake.conversation import Turn
from processor.intake.redact import PLACEHOLDER
from processor.profile import Profile

_Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARACTERS)]
_SELF = ("i", "me", "user", "the user")
_UNNAMED = (*_SELF, "this repo")
_FIELDS: dict[tuple[str, ...], tuple[tuple[str, ...], tuple[str, ...]]] = {
    ("preference", "fact", "constraint"): (
        ("key", "value"),
        ("confidence", "applies_when", "everywhere", "may_outdate"),
    ),
    ("retraction",): (("key",), ("value", "applies_when")),
    ("edge", "edge_ended"): (("source", "relationship", "target"), ("confidence", "may_outdate")),
}
"""By kinds of finding, those that it must have and those that it may."""
_NEEDED = {kind: needed for kinds, (needed, _) in _FIELDS.items() for kind in kinds}


class _Item(msgspec.Struct):
    quote: str
    turn: int
    kind: Literal["preference", "fact", "constraint", "edge", "retraction", "edge_ended"]
    key: _Name = ""
    value: Annotated[str, msgspec.Meta(max_length=MAX_VALUE_CHARACTERS)] = ""
    source: _Name = ""
    relationship: _Name = ""
    target: _Name = ""
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = FIRM
    applies_when: dict[str, list[str]] = {}
    everywhere: bool = False
    may_outdate: list[str] = []

    def __post_init__(self) -> None:
        if not all(slug(getattr(self, name)) for name in _NEEDED[self.kind]):
            raise ValueError("a field is missing")


class _Answer(msgspec.Struct):
    findings: list[Any]


def schema(*, by_kind: bool = False) -> dict[str, Any]:
    """Written out in place, since some models do not follow $ref.

    `by_kind` is for servers that enforce it: a small model leaves empty whatever it may, the quote included.
    """
    item = msgspec.json.schema(_Item)["$defs"]["_Item"]
    if by_kind:
        item = {"anyOf": [_shape(kinds, item["properties"]) for kinds in _FIELDS]}
    return {"type": "object", "properties": {"findings": {"type": "array", "items": item}}, "required": ["findings"]}


def _shape(kinds: tuple[str, ...], fields: dict[str, Any]) -> dict[str, Any]:
    (must, may), words = _FIELDS[kinds], {"type": "string", "minLength": 1}
    needed = {"quote": words, "turn": fields["turn"], "kind": {"enum": kinds}} | dict.fromkeys(must, words)
    optional = {name: {"type": "string"} if name == "value" else fields[name] for name in may}
    return {"type": "object", "properties": needed | optional, "required": list(needed), "additionalProperties": False}


def read(
    answers: Sequence[object], turns: Sequence[Turn], document: str, profile: Profile, metrics: Counter[str]
) -> list[Finding]:
    """In the order in which they were said. A bad finding is dropped and counted; a bad answer is never "nothing"."""
    try:
        given = [item for answer in answers for item in msgspec.convert(answer, _Answer).findings]
    except msgspec.ValidationError:
        raise BadModelAnswer("the model's answer is not a list of findings") from None
    items = [item for item in map(_item, given) if item]
    if given and not items:
        raise BadModelAnswer("none of the model's findings fits the schema")
    heard = fold(" ".join([document, profile.speaker, *_UNNAMED, *profile.scopes.get("projects", ())]))
    sound = [item for item in items if _storable(item) and not _invents_a_name(item, heard)]
    metrics["InvalidFindings"] += len(given) - len(sound)
    texts = {turn.index: fold(turn.text) for turn in reversed(turns) if turn.role == "USER"}
    for item in sound:
        # Models miscount turns more often than they misquote.
        item.turn = next((n for n in (item.turn, *texts) if fold(item.quote) in texts.get(n, "")), item.turn)
    sound.sort(key=lambda item: (item.turn, texts.get(item.turn, "").rfind(fold(item.quote))))
    return [_finding(item, profile) for item in sound]


def _item(given: object) -> _Item | None:
    try:
        fields = msgspec.convert(given, dict[str, Any])
        return msgspec.convert({name: v for name, v in fields.items() if v is not None}, _Item, strict=False)
    except msgspec.ValidationError:
        return None


def _storable(item: _Item) -> bool:
    """What would make the whole job a dead letter, or a memory with a hole in it, goes here."""
    try:
        cells = scopes.cells(item.applies_when)
    except ValueError:
        return False
    words = [item.key, item.value, item.source, item.target, *(value for cell in cells for _, value in cell)]
    return not any(fold(PLACEHOLDER) in fold(text) for text in words)


def _invents_a_name(item: _Item, heard: str) -> bool:
    """A small model borrows projects and systems from the prompt's examples. One word in common is enough."""
    projects = (name for given, names in item.applies_when.items() if squash(given) == "project" for name in names)
    names = (item.source, item.target) if "edge" in item.kind else projects
    return not all(any(word in heard for word in re.findall(r"[^\W_]+", fold(name))) for name in names)


def _finding(item: _Item, profile: Profile) -> Finding:
    if "edge" in item.kind:
        source, target = (profile.speaker if fold(end) in _SELF else end for end in (item.source, item.target))
        edge = GraphEdge(
            source=source,
            relationship=item.relationship,
            target=target,
            confidence=item.confidence,
            may_outdate=tuple(item.may_outdate),
            quote=item.quote,
            turn=item.turn,
        )
        return edge if item.kind == "edge" else edge.retracted()
    canonical, key = profile.vocabulary.canonical, fold(item.key)
    value = canonical("value", key, tidy(item.value))
    scope: dict[str, list[str]] = {}
    for given, values in item.applies_when.items():
        name = next((name for name in profile.scopes if squash(name) == squash(given)), given)
        scope.setdefault(name, []).extend(canonical("scope", name, one) for one in values)
    if item.kind == "retraction":
        return Retraction(key=key, value=value or None, applies_when=scope, quote=item.quote, turn=item.turn)
    return CandidateMemory(
        key=key,
        value=value,
        category=item.kind,
        confidence=item.confidence,
        applies_when=scope,
        everywhere=item.everywhere,
        may_outdate=tuple(item.may_outdate),
        quote=item.quote,
        turn=item.turn,
    )
