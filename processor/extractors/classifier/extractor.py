"""From the judge's chances to findings. It adds to what `rules` finds, and takes keys, scopes and edges from it."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from agentcore_memory.schemas.records import is_free
from agentcore_memory.schemas.sentences import sentences
from processor.extractors.classifier.encoder import Encoder
from processor.extractors.classifier.judge import Judge, Kind
from processor.extractors.classifier.rivals import Rivals
from processor.extractors.findings import Finding, Retraction
from processor.extractors.rules import Reader, Rules
from processor.intake.conversation import Conversation
from processor.language.clauses import Clause
from processor.profile import Profile

LASTS = {"english": 0.6, "multilingual": 0.8}
"""The chance from which a clause is kept. The multilingual model is surer of itself than it should be."""
UNLIKELY = 0.05
"""The chance below which a clause is dropped though `rules` would keep its words."""
PRIVATE = 0.9
MAX_CLAUSES = 2000
SPARE_SECONDS = 5
_CLAUSES_AT_ONCE = 32
_ASKS = re.compile(r"(?i)(?:how|what|where|why|which|(?:can|could) you (?:help|guide|tell|show|suggest))\b")


class Classifier:
    def __init__(self, profile: Profile, encoder: Encoder, judge: Judge) -> None:
        self._personal, self._rules = profile.personal, Rules(profile)
        self._encoder, self._judge = encoder, judge

    def __call__(self, conversation: Conversation) -> Iterator[Finding]:
        reader = self._rules.reader(conversation)
        rivals = Rivals(self._encoder, self._judge, reader.earlier)
        for turn in conversation.user_turns if conversation.told else ():
            yield from rivals.settle(reader.told(turn), Clause(main=turn.text, quote=turn.text, turn=turn.index))
        for number, (clause, kind) in enumerate(() if conversation.told else self._judged(conversation, reader)):
            if kind and number < MAX_CLAUSES and conversation.seconds_left() > SPARE_SECONDS:
                yield from self._findings(clause, kind, reader, rivals)
            else:
                conversation.metrics["ClausesNotClassified"] += 1
                yield from reader.read(clause)

    def _judged(self, conversation: Conversation, reader: Reader) -> Iterator[tuple[Clause, Kind | None]]:
        """Each clause is judged within its turn, after the assistant's last sentence, for as long as there is time."""
        count = 0
        for turn in conversation.user_turns:
            clauses = reader.clauses(turn)
            before = sentences(reader.asked.get(turn, "")[-300:].strip())[-1:]
            for start in range(0, len(clauses), _CLAUSES_AT_ONCE):
                part = clauses[start : start + _CLAUSES_AT_ONCE]
                if count >= MAX_CLAUSES or conversation.seconds_left() <= SPARE_SECONDS:
                    yield from zip(part, itertools.repeat(None))
                    continue
                texts = [*before, *(clause.text + "?" * clause.asks for clause in part)]
                yield from zip(part, self._judge.kinds(texts)[len(before) :], strict=True)
                before, count = texts[-2:], count + len(part)

    def _findings(self, clause: Clause, kind: Kind, reader: Reader, rivals: Rivals) -> list[Finding]:
        lasts, found = 1 - kind.nothing, reader.read(clause)
        if found:  # its wording shows that it lasts. The judge has not seen the end of a dated one
            in_own_words = all(is_free(one.key) and not isinstance(one, Retraction) for one in found)
            return [] if lasts < UNLIKELY and in_own_words and not clause.dated else rivals.settle(found, clause)
        if lasts < LASTS[self._judge.model] or (
            clause.doubt == "question" and _ASKS.match(clause.main)
        ):  # no value is a question
            return []
        if kind.ending > kind.preference + kind.fact:
            ended, succeeded = rivals.ended_by(clause)
            if not succeeded:
                return [*reader.end(clause), *ended]
        if kind.private >= PRIVATE and not self._personal:
            return []
        return rivals.settle(reader.keep(clause) or reader.keep(replace(clause, doubt="unframed")), clause)
