"""The training text, and how it is varied as it is read."""

import random
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

HERE = Path(__file__).parent
UNKNOWN = -100
"""What the loss passes over."""
LABELS = {"N": 0, "P": 1, "F": 2, "E": 3, "A": UNKNOWN}
"""Nothing, preference, fact and ending, in the order of `Kind`; and an assistant's line."""
SPHERES = {"coding": 0, "office": 0, "tasks": 0, "everyday": 1}
"""Whether a file is about private life, by the first word of its name."""
RELATIONS = {"B": 0, "R": 1, "E": 2, "S": 3}
"""Beside, replaces, ends and the same, in the order of `Relation`."""
UNTYPED_APOSTROPHE = re.compile(r"(?<=\bi)(?=m\b|ve\b)|(?<=\b(?:don|can|won|isn))(?=t\b)|(?<=\b[tw]hat)(?=s\b)")
QUOTING = (HERE / "quoting.txt").read_text("utf-8").splitlines()
FRAMINGS = [row.split(" ", 2) for row in (HERE / "framings.txt").read_text("utf-8").splitlines()[1:]]
MAY_LAST = re.compile(r"(?i)\b(?:i|im|ive|we|my|our|always|never|use|uses|no|don'?t|only|is|are)\b|:$")
ORDER = re.compile(
    r"(?i)(?:use|add|keep|write|put|run|avoid|name|include|make|follow|wrap|give|show|check|log|return|sort|move|fix"
    r"|update|remove|rename|create|start|end|ask|validate|handle|store|document|pin|prefix|split|explain|set) "
    r"(?!.*\b(?:always|never|ever|from now|going forward|future|every time)\b).*"
)


class Line(NamedTuple):
    label: str
    text: str
    sphere: int = UNKNOWN
    passage: int = UNKNOWN


class Pair(NamedTuple):
    label: str
    earlier: str
    later: str


Passage: TypeAlias = list[Line]


def read_passages(model: str) -> list[Passage]:
    passages = [[Line(row[0], row[2:])] for row in (HERE / "sentences.tsv").read_text("utf-8").splitlines()]
    for file, rows in _blocks("text", model):
        sphere = SPHERES.get(file.stem.partition("_")[0], UNKNOWN)
        passages.append([Line(row[0], row[2:], sphere) for row in rows])
    return [[line._replace(passage=number) for line in passage] for number, passage in enumerate(passages)]


def read_pairs(model: str) -> list[Pair]:
    return [Pair(row[0], earlier, row[2:]) for _, (earlier, *rows) in _blocks("pairs", model) for row in rows]


def _blocks(folder: str, model: str) -> list[tuple[Path, list[str]]]:
    """There is far less of the other languages, so it counts twice."""
    files = sorted((HERE / folder).glob("*.tsv")) + 2 * sorted((HERE / folder / model).glob("*.tsv"))
    return [(file, b.strip().splitlines()) for file in files for b in file.read_text("utf-8").strip().split("\n\n")]


def is_held_out(text: str) -> bool:
    return zlib.crc32(text.encode()) % 20 == 0


def retyped(text: str) -> str:
    """The same words as someone else might type them, so that neatness says nothing about the label."""
    if random.random() < 0.3:
        text = text.replace("'", "")
    elif random.random() < 0.5:
        text = UNTYPED_APOSTROPHE.sub("'", text)
    return text.rstrip(".!。！") or text


def chatter(passages: Sequence[Passage]) -> list[Line]:
    """Short remarks that teach nothing wherever they stand. "I use vim" may teach nothing only after "translate:"."""
    short = (line for passage in passages for line in passage if line.label == "N" and len(line.text) < 35)
    return [Line("N", retyped(line.text)) for line in short if line.text.isascii() and not MAY_LAST.search(line.text)]


def reframed(line: Line, *, alone: bool) -> Line:
    """A plain order in other words, so that the wording decides and not the subject."""
    if line.label not in "PN" or not ORDER.fullmatch(line.text) or random.random() > (0.6 if alone else 0.25):
        return line
    _, label, wording = random.choice([way for way in FRAMINGS if way[0] == line.label and (alone or way[1] == way[0])])
    return line._replace(label=label, text=wording.format(line.text[0].lower() + line.text[1:].rstrip(".")))


def varied(passage: Passage) -> Passage:
    """Now and then as someone else's words, of which nothing lasts, or with two lines run together."""
    lines = [reframed(line, alone=len(passage) == 1) for line in passage]
    lines = [line._replace(text=retyped(line.text)) for line in lines]
    if len(lines) < 4 and random.random() < 0.05:
        return [Line("N", retyped(random.choice(QUOTING))), *(Line("N", line.text) for line in lines)]
    if len(lines) > 1 and random.random() < 0.15:
        first, second = lines[(at := random.randrange(len(lines) - 1)) : at + 2]
        if "A" not in (first.label, second.label):
            text = first.text.rstrip(".") + random.choice([" ", ", "]) + second.text
            lines[at : at + 2] = [(second if first.label == "N" else first)._replace(text=text)]
    return lines
