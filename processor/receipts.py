"""What came of a statement, for its sender."""

from collections.abc import Iterable, Sequence
from typing import Any

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.namespaces import EDGES, PROCESSOR
from agentcore_memory.schemas.receipts import Kept, Outcome
from agentcore_memory.schemas.records import key_of, mark_of
from processor.language.words import stems
from processor.publishing import records
from processor.publishing.working_copy import WorkingCopy
from processor.truth.observations import Observation, by_topic
from processor.truth.resolution import Answer

MOST_SIMILAR = 5
_COMMON = stems("a always an and are at be because by do for i in is it my never not of on our the to use we with")


def outcome(told: Sequence[Observation], copy: WorkingCopy, others: Sequence[dict[str, Any]]) -> Outcome:
    """By resolving each key with and without the statement, so that a job which is run again gives the same."""
    result, terms = Outcome(), copy.policy.terms
    for id_, own in by_topic(told).items():
        held = copy.topics[id_].observations
        truth, before = terms.resolve(held, copy.now), terms.resolve(set(held) - set(own), copy.now).answers
        stated = [seen for seen in own if not seen.ends]
        stored = [answer for answer in truth.answers if not set(stated).isdisjoint(answer.evidence)]
        result.stored += map(_kept, stored)
        for strategy in {EDGES if answer.latest.edge else PROCESSOR for answer in truth.answers}:
            ids = (
                record for record, known in copy.topics[id_].records.items() if not known.slot.startswith(records.PAST)
            )
            result.records.setdefault(strategy, []).extend(sorted(ids))
        result.replaced += (_kept(old) for old in before if not _places([old]) <= _places(truth.answers))
        for seen in own:
            if (fate := truth.fates.get(seen)) in ("conflict", "waiting") and not result.held:
                result.held = "pinned" if fate == "conflict" else "review"
        rest = [answer for answer in truth.answers if answer not in stored]
        hiding = [answer for answer in rest if any(_within(answer, seen) for seen in stated)]
        result.hidden_by += map(_kept, hiding)
        result.similar += (_kept(answer) for answer in rest if answer not in hiding and (stated or before))
    result.similar += _similar(told, others)
    del result.similar[MOST_SIMILAR:]
    return result


def _places(answers: Iterable[Answer]) -> set[tuple[str, scopes.Cell]]:
    return {(answer.mark, scopes.identity(seen.cell)) for answer in answers for seen in answer.evidence}


def _within(answer: Answer, seen: Observation) -> bool:
    """Where it applies, it is recalled in the statement's place."""
    cells = (scopes.identity(other.cell) for other in answer.evidence)
    return any(scopes.covers(scopes.identity(seen.cell), cell) for cell in cells)


def _similar(told: Sequence[Observation], others: Sequence[dict[str, Any]]) -> list[Kept]:
    """Its rivals, and then those that share at least a third of the shorter one's words."""
    own = stems(" ".join(seen.quote for seen in told)) - _COMMON
    keys, rivals = {seen.key for seen in told}, {mark for seen in told for mark in seen.rivals}
    ranked = []
    for other in (Kept.of(content) for content in others if key_of(content) not in keys):
        theirs = stems(other.text) - _COMMON
        share = len(own & theirs) / max(min(len(own), len(theirs)), 1)
        if (rank := share + (mark_of(other.key, other.value) in rivals)) >= 1 / 3:
            ranked.append((rank, other))
    return [other for _, other in sorted(ranked, key=lambda pair: (-pair[0], pair[1].key))]


def _kept(answer: Answer) -> Kept:
    return Kept.of(records.content(answer))
