"""Naming rules. In "start private methods with '_'" the literal is the answer, to the question of how names start."""

from collections.abc import Iterator

from processor.extractors.findings import Finding
from processor.extractors.rules.statement import Statement
from processor.language.wordings import part

_LONGEST_AFFIX = 12


def naming_rules(statement: Statement, elements: list[str]) -> Iterator[Finding]:
    """`elements` were named last, and are what "end them with '_x'" refers to."""
    phrase, side, done = statement.phrase, "", 0
    excepted = statement.has("qualified") or part("exception").search(statement.words)
    for place, token in enumerate(phrase.tokens):
        if verb := part("affixing").fullmatch(token.word):
            side = verb.lastgroup or ""
        led = part("before_an_affix").search(phrase.text[max(0, token.start - 60) : token.start])
        called = next((end for end in ("prefix", "suffix") if end in map(phrase.word, range(place + 1, place + 4))), "")
        marked = token.literal or token.word.startswith("_") or token.word.endswith("_")
        if not (marked and len(token.text) <= _LONGEST_AFFIX and (end := side if led and side else called)):
            continue
        named = [m.meaning.name for m in phrase.of("scope", "elements") if done <= m.first < place]
        scope = statement.scope(phrase, anywhere=True) | {"elements": named or elements}
        done = place
        if scope["elements"] and statement.has("negated"):
            yield statement.retraction(f"coding.naming.{end}", scope, token.text)
        elif scope["elements"]:
            value = f"{'start' if end == 'prefix' else 'end'} names with {token.text}"
            yield statement.memory(f"coding.naming.{end}", statement.text if excepted else value, scope)
