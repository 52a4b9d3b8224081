"""Finds the earlier answers that a statement replaces, ends or puts in doubt, where their keys do not show it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from agentcore_memory.schemas.records import is_free
from processor.extractors.classifier.encoder import Array, Encoder
from processor.extractors.classifier.judge import Judge, Relation
from processor.extractors.findings import Finding, Retraction
from processor.extractors.rules import Answer, Earlier
from processor.language.clauses import Clause
from processor.language.wordings import part
from processor.language.words import words

SURE = 0.95
"""The chance from which an earlier answer is ended. Ending a true one is worse than leaving an old one."""
IN_DOUBT = 0.4
"""The chance from which the two are rivals."""
_CLOSEST, _ALIKE = 3, 0.2
"""The judge reads only the answers that are most like a statement, and at least this like it."""
_SHORT_QUOTE = 120
_SEVERAL = re.compile(r" and |,")


class Rivals:
    def __init__(self, encoder: Encoder, judge: Judge, earlier: Earlier) -> None:
        self._encoder, self._judge, self._earlier = encoder, judge, earlier
        self._vectors: dict[str, Array] = {}

    def settle(self, findings: Sequence[Finding], clause: Clause) -> list[Finding]:
        """A clause's findings, with their rivals, after the ends of what they surely replace or only reword."""
        if not (stated := [found for found in findings if not isinstance(found, Retraction)]):
            return list(findings)
        ended, doubted = [], []
        for old, relation in self._closest(clause, (old for old in self._earlier if _may_replace(stated, old))):
            reworded = relation.repeats * (is_free(old.key) and not old.told)
            if 1 - relation.beside - relation.repeats + reworded >= SURE:
                ended.append(_end(old, clause))
            elif relation.replaces + relation.ends >= IN_DOUBT:
                doubted.append(old.key)
        rivalled = (
            f if isinstance(f, Retraction) else replace(f, may_outdate=[*f.may_outdate, *doubted]) for f in findings
        )
        return [*ended, *rivalled]

    def ended_by(self, clause: Clause) -> tuple[list[Finding], bool]:
        """The end of the answer that it surely ends, and whether it must be kept: as a successor, or as a rival."""
        for old, relation in sorted(self._closest(clause, self._earlier), key=lambda pair: pair[1].beside):
            if (chance := relation.replaces + relation.ends) >= IN_DOUBT:
                return [_end(old, clause)], chance < SURE or relation.replaces > relation.ends
        return [], False

    def _closest(self, clause: Clause, answers: Iterable[Answer]) -> list[tuple[Answer, Relation]]:
        """What follows a statement in one window mostly explains it, so there it takes a correction."""
        corrects, said = part("a_change").search(clause.quote), clause.text
        texts = {
            _text(old): old
            for old in answers
            if (not old.in_this_window or (corrects and old.quote != clause.quote))
            and not _looks_alike(said, old.value)
        }
        if not texts:
            return []
        new = list({said, *texts} - self._vectors.keys())
        self._vectors.update(zip(new, self._encoder.embed(new), strict=True))
        likeness = sorted(((float(self._vectors[text] @ self._vectors[said]), text) for text in texts), reverse=True)
        closest = [text for alike, text in likeness[:_CLOSEST] if alike >= _ALIKE]
        return list(zip(map(texts.__getitem__, closest), self._judge.relations(closest, said), strict=True))


def _looks_alike(said: str, earlier: str) -> bool:
    """The model hardly sees digits, symbols or order, so what differs only in them is left to `rules`."""
    old = words(earlier)
    new = words(said)[-len(old) :]
    return new != old and sorted(re.sub(r"[\W\d]", "", w) for w in new) == sorted(re.sub(r"[\W\d]", "", w) for w in old)


def _text(old: Answer) -> str:
    """An edge, or a value from the vocabulary such as "tabs", is better read in the words that it was said in."""
    if not old.nodes and (is_free(old.key) or old.value.count(" ") > 2):
        return old.value
    if 0 < len(old.quote) <= _SHORT_QUOTE and " " in old.quote and not (old.nodes and _SEVERAL.search(old.quote)):
        return old.quote.rstrip(".!")
    question = old.key.rpartition(".")[2].replace("_", " ")
    return old.key.replace("_", " ") if old.nodes else f"{old.value} for {question}"


def _may_replace(stated: Sequence[Finding], old: Answer) -> bool:
    """One key replaces by itself, and two of the profile's are two questions. Nor does a ban end another tool."""
    keys = [new.key for new in stated]
    known = all(not is_free(key) or key.startswith("avoid.") for key in keys) and not any(" " in key for key in keys)
    return old.key not in keys and not (known and not is_free(old.key) and not old.nodes)


def _end(old: Answer, clause: Clause) -> Retraction:
    value = None if old.nodes else old.value
    return Retraction(key=old.key, value=value, applies_when=old.scope, quote=clause.quote, turn=clause.turn)
