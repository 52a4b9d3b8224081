"""Which texts hold a query's words: BM25 over Porter's stems, by SQLite's FTS5."""

import contextlib
import re
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

Hits: TypeAlias = dict[int, dict[str, float]]
"""By a text's place, what each word of the query scores in it."""

MOST_WORDS = 64
_TABLE = """CREATE VIRTUAL TABLE texts USING fts5(
    words, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
)"""
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ONLY_GRAMMAR = re.compile(r"[\u3040-\u309f]+")
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0eff])+")
_SIGNS = re.compile(r"(?<=\b[a-z])(?:\+\+|#)")
_COMMON = frozenset(
    "a about after again all also am an and any anything are as at be been before being between both but by can"
    " could d did didn do does doing don each ever for from get go goes going got had has have having he her him"
    " his how i if in into is it its just ll m many me more most much my no not now of ok okay on or our out"
    " please re s she should so some such t than thank thanks that the their them then there these they this those"
    " to too up us ve very was we were what when where which while who why will with would yes you your".split()
)
_IRREGULAR = {
    form: forms[0]
    for forms in map(
        str.split,
        "become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught|child"
        " children|choose chose chosen|come came|drink drank|drive drove driven|eat ate eaten|fall fell fallen|feel"
        " felt|find found|fly flew flown|forget forgot forgotten|give gave given|grow grew grown|hear"
        " heard|hold held|keep kept|know knew known|lose lost|make made|meet met|pay paid|ride rode|ring rang|run ran"
        "|see saw seen|sell sold|send sent|sing sang sung|sleep slept|speak spoke spoken|spend spent|steal stole stolen"
        "|swim swam|take took taken|teach taught|think thought|wear wore worn|win won|write wrote written".split("|"),
    )
    for form in forms
}
"""Verbs that a stemmer cannot join. Questions have "buy" where what was said has "bought"."""


def words(query: str) -> list[str]:
    """Those worth seeking, each once. Of a long query, the first and the last."""
    found = [w for w in dict.fromkeys(_WORD.findall(_spaced(query))) if w not in _COMMON]
    found = [word for word in found if not _ONLY_GRAMMAR.fullmatch(word)] or found
    return found if len(found) <= MOST_WORDS else found[: MOST_WORDS // 2] + found[-MOST_WORDS // 2 :]


def hits(texts: Sequence[str], sought: Sequence[str]) -> Hits:
    found: Hits = defaultdict(dict)
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute(_TABLE)
        database.executemany("INSERT INTO texts(rowid, words) VALUES (?, ?)", enumerate(map(_spaced, texts)))
        for word in sought:
            forms = [form for form, base in _IRREGULAR.items() if base == _IRREGULAR.get(word)] or [word]
            phrase = " OR ".join(f'"{form}"' for form in forms) + "*" * bool(len(word) == 1 and _UNSPACED.match(word))
            rows = database.execute("SELECT rowid, -bm25(texts) FROM texts WHERE texts MATCH ?", [phrase]).fetchall()
            for place, score in rows:
                found[place][word] = score
    return dict(found)


def _spaced(text: str) -> str:
    """Scripts without spaces go in pairs of characters, and `C++` and `C#` are not `C`."""
    plain = _SIGNS.sub(lambda sign: "sharp" if sign[0] == "#" else "plus", unicodedata.normalize("NFKC", text).lower())
    if plain.isascii():
        return plain
    whole = plain.encode(errors="replace").decode()
    return _UNSPACED.sub(lambda run: f" {' '.join(run[0][n : n + 2] for n in range(max(len(run[0]) - 1, 1)))} ", whole)
