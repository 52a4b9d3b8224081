"""How retrieval scores a record's text against a query."""

import functools
import json
import operator
import re
import sqlite3
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

Ranking: TypeAlias = Callable[[str, Sequence[str]], list[float]]
Embedder: TypeAlias = Callable[[Sequence[str]], Iterable[Iterable[float]]]
"""Gives each text a vector of length one."""

LOWEST_SCORE = 0.25
"""Just above the 0.2 under which Strands drops a result."""
KEPT_VECTORS = 30_000
KEPT_INDEXES = 8
MOST_WORDS = 200
_COMMON = frozenset(
    "a and are did do for have how i in is it me my of on the to was we what when where with you".split()
)


def by_words(query: str, texts: Sequence[str]) -> list[float]:
    """BM25 over stems."""
    asked = [word for word in dict.fromkeys(re.findall(r"[^\W_]+", _spaced(query))) if word not in _COMMON]
    sought = " OR ".join(f'"{word}"' for word in asked[:MOST_WORDS]) or '""'
    found = dict(_index(tuple(texts)).execute("SELECT rowid, -bm25(texts) FROM texts WHERE texts MATCH ?", [sought]))
    top, scores = max(found.values(), default=1), [LOWEST_SCORE] * len(texts)
    for place, score in found.items():
        scores[place] += (1 - LOWEST_SCORE) * score / top
    return scores


@functools.lru_cache(KEPT_INDEXES)
def _index(texts: tuple[str, ...]) -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute("CREATE VIRTUAL TABLE texts USING fts5(words, content='', tokenize='porter unicode61')")
    index.executemany("INSERT INTO texts(rowid, words) VALUES (?, ?)", enumerate(_spaced(_prose(t)) for t in texts))
    return index


def by_embeddings(embed: Embedder) -> Ranking:
    @functools.lru_cache(KEPT_VECTORS)
    def vector(text: str) -> Sequence[float]:
        return array("f", next(iter(embed([_prose(text)]))))

    def rank(query: str, texts: Sequence[str]) -> list[float]:
        asked = list(next(iter(embed([query]))))
        cosines = (float(sum(map(operator.mul, map(float, asked), vector(text)))) for text in texts)
        return [LOWEST_SCORE + (1 - LOWEST_SCORE) * min(max(cosine, 0), 1) for cosine in cosines]

    return rank


def _spaced(text: str) -> str:
    """In scripts without spaces, each character is a word."""
    return re.sub(r"[\u0e00-\u0eff\u3040-\u9fff]", r" \g<0> ", text.lower().encode(errors="replace").decode())


def _prose(text: str) -> str:
    """Of a record in JSON, only the values: the names and marks around them make all such records look alike."""
    try:
        return " ".join(_strings(json.loads(text))) or text
    except (ValueError, RecursionError):
        return text


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
