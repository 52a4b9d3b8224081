"""When two words are the same."""

import re

from agentcore_memory.schemas.text import fold, singular

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0eff])+[#+]*")
"""With the vowel signs of Indic scripts and Thai, which `\\w` leaves out."""
_AROUND = "\"'`*“”«»()[]{},;:!?¿¡…。、"


def words(text: str) -> list[str]:
    """All of them, in order, with their numbers and symbols. Only case and the punctuation around them go."""
    return [bare for word in fold(text).split() if (bare := word.rstrip(f"{_AROUND}.").lstrip(_AROUND))]


def stems(text: str) -> frozenset[str]:
    """For finding what some words name, so that "my allergy" finds "allergic". Too loose to tell two things apart."""
    return frozenset(
        re.sub(r"(?<=\w{3})(?:ation|ing|ic|ed|ly|e|y)$", "", singular(word)) for word in _WORD.findall(fold(text))
    )


_FILLERS = stems(
    "a about always am an are at be been before being earlier ever for had has have having how i in is it like liking m"
    " me mentioned my of on our please prefer preference preferring re s said t thank thanks that the thing to told us"
    " use using ve was we with yesterday you"
)


def subject(text: str, *, whole: bool = True) -> frozenset[str]:
    """The stems that say what it is about, and of a name's parts: `RouteDB` finds `route-db`. `whole` adds `routedb`"""
    spelled = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text) + " " + text * whole
    return stems(spelled) - _FILLERS
