"""The wordings in wordings.toml, compiled."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from processor.profile import Profile

Mood: TypeAlias = Literal["order", "wish", "preference", "taste", "habit", "self", "definition", "rule", "ending"]
_Reach: TypeAlias = Literal["anywhere", "onwards", "sentence", "turn"]
_Reading: TypeAlias = Literal["drop", "nominal", "last", "personal", "announced"]
Mark: TypeAlias = Literal[Mood, _Reach, _Reading, "negated", "lasting", "informs", "changes", "everywhere", "qualified"]

_FILE = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))


class Frame(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    marks: frozenset[Mark]


Frames: TypeAlias = dict[str, list[Frame]]


def load_frames(profile: Profile) -> Frames:
    orders, frames = "|".join(map(re.escape, sorted(profile.vocabulary.orders))), Frames()
    for kind in ("doubts", "markers", "frames"):
        for name, fields in _FILE[kind].items():
            marks = msgspec.convert(fields.get("marks", "").split(), frozenset[Mark])
            if profile.personal or "personal" not in marks:
                frames.setdefault(kind, []).append(Frame(name, _compiled(fields["pattern"], orders), marks))
    return frames


@functools.cache
def part(name: str, orders: str = "") -> re.Pattern[str]:
    return _compiled(_FILE["parts"][name], orders)


def _compiled(pattern: str, orders: str) -> re.Pattern[str]:
    parts = _FILE["parts"] | {"order": orders}
    while (expanded := re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{parts[name[1]]})", pattern)) != pattern:
        pattern = expanded
    return re.compile(pattern.replace("\n", ""), re.IGNORECASE)
