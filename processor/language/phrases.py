"""A clause as words, and the places where it mentions the vocabulary."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agentcore_memory.schemas.text import squash
from processor.language.wordings import part
from processor.profile.vocabulary import Meaning, Vocabulary

VERSION = re.compile(r"v?\d+(?:\.[\dx]+)*\+?")
_NUMBERS = dict(zip(["one", "two", "three", "four", "five", "six", "seven", "eight"], "12345678", strict=True))
_LONGEST_PHRASE = 4


class Token(NamedTuple):
    text: str
    word: str  # in lower case
    start: int
    end: int
    literal: bool  # in quotes or backticks

    @property
    def is_identifier(self) -> bool:
        """Spelled as no English word is: `billing-api`, `get_head`, `OAuthHelpers`, `s3`."""
        return bool(part("identifier").match(self.text))

    @property
    def is_name(self) -> bool:
        capital = self.text[0].isupper() and self.start > 0 and self.word.partition("'")[0] != "i"
        return self.literal or capital or self.is_identifier


class Mention(NamedTuple):
    meaning: Meaning
    first: int
    last: int

    @property
    def places(self) -> range:
        return range(self.first, self.last + 1)


@dataclass(frozen=True)
class Phrase:
    text: str
    tokens: Sequence[Token]
    mentions: Sequence[Mention]

    @classmethod
    def read(cls, text: str, vocabulary: Vocabulary) -> "Phrase":
        tokens = []
        for found in part("token").finditer(text):
            word = found[found.lastindex or 0]
            tokens.append(Token(word, word.lower(), found.start(), found.end(), bool(found.lastindex)))
        return cls(text, tokens, list(_mentions(tokens, vocabulary)))

    def word(self, place: int) -> str:
        return self.tokens[place].word if 0 <= place < len(self.tokens) else ""

    def of(self, kind: str, group: str | None = None) -> list[Mention]:
        return [m for m in self.mentions if m.meaning.kind == kind and group in (None, m.meaning.group)]

    def versioned(self, mention: Mention) -> str:
        version = self.word(mention.last + 1)
        return f"{mention.meaning.name} {version}" if VERSION.fullmatch(version) else mention.meaning.name


def _mentions(tokens: Sequence[Token], vocabulary: Vocabulary) -> Iterator[Mention]:
    """The longest phrase wins, but a question's name (`line length`) may overlap its value."""
    taken = -1
    for first, word in enumerate(token.word for token in tokens):
        begins = vocabulary.may_begin(word) or word.partition("-")[0] in _NUMBERS or word[0].isdigit()
        for last in reversed(range(first, min(first + _LONGEST_PHRASE * begins, len(tokens)))):
            for meaning in (found := _look_up(tokens, first, last, vocabulary)):
                if meaning.kind == "about" or first > taken:
                    yield Mention(meaning, first, last)
            if first > taken and any(meaning.kind != "about" for meaning in found):
                taken = last


def _look_up(tokens: Sequence[Token], first: int, last: int, vocabulary: Vocabulary) -> list[Meaning]:
    words = [token.word for token in tokens[first : last + 1]]
    meanings = vocabulary.meanings(squash(" ".join(words)))
    if not meanings:
        parts = [_NUMBERS.get(bit, bit) for word in words for bit in word.split("-")]
        if not (number := next(filter(str.isdigit, parts), None)):
            return []
        pattern = squash(" ".join("{n}" if bit == number else bit for bit in parts))
        return [m._replace(name=m.name.replace("{n}", number)) for m in vocabulary.meanings(pattern)]
    led = first > 0 and tokens[first - 1].word in ("use", "using", "for", "in", "prefer")
    return [m for m in meanings if m.only_as in ("", tokens[first].text) or (led and m.only_as.lower() == words[0])]
