"""Where sentences end, and when two words are the same."""

import itertools
import re

from agentcore_memory.schemas.text import fold, singular

_QUOTED = r'"[^"]{1,2000}+"|“[^“”]{1,2000}+”|`[^`\n]{1,200}+`'
_ENCLOSED = re.compile(rf"\([^()\n]{{0,200}}+\)|{_QUOTED}")
_END = re.compile(
    r"(?i)[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\b[dm]r\.)[\"'”]?[ \t]++(?!\n)|\n\s*+|[。！？।]++[ \t]*+(?!\n)"
)
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0eff])+[#+]*")
"""With the vowel signs of Indic scripts and Thai, which `\\w` leaves out."""
_AROUND = "\"'`*“”«»()[]{},;:!?¿¡…。、"


def masked(text: str, *, brackets: bool = True) -> str:
    """With what is in quotes or brackets blotted out, at the same length. A quoted sentence keeps its stop."""

    def blot(found: re.Match[str]) -> str:
        kept = 2 if found[0][-2] in ".!?" and found[0][-1] in '"”' else 1
        return found[0][0] + "\0" * (len(found[0]) - 1 - kept) + found[0][-kept:]

    return re.sub(_ENCLOSED if brackets else _QUOTED, blot, text)


def sentences(text: str) -> list[str]:
    """Each with the space after it, so that together they are the text."""
    ends = [0, *(end.end() for end in _END.finditer(masked(text))), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(ends) if start < end]


def words(text: str) -> list[str]:
    """All of them, in order, with their numbers and symbols. Only case and the punctuation around them go."""
    return [bare for word in fold(text).split() if (bare := word.rstrip(f"{_AROUND}.").lstrip(_AROUND))]


def stems(text: str) -> frozenset[str]:
    """For finding what some words name, so that "my allergy" finds "allergic". Too loose to tell two things apart."""
    return frozenset(
        re.sub(r"(?<=\w{3})(?:ation|ing|ic|ed|ly|e|y)$", "", singular(word)) for word in _WORD.findall(fold(text))
    )
