"""The answers that a key had before."""

from collections.abc import Collection
from typing import NamedTuple

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.text import fold
from processor.extractors.withdrawals import asks_to_forget
from processor.truth.observations import Observation
from processor.truth.resolution import Truth, mentions
from processor.truth.timeline import timeline

MOST = 10


class Former(NamedTuple):
    evidence: list[Observation]
    successor: Observation


def formers(observations: Collection[Observation], truth: Truth, threshold: float) -> list[Former]:
    """The latest that were replaced or retracted. Not what never held, ran out, or was taken back as never said."""
    current = {seen for answer in truth.answers for seen in answer.evidence}
    held = [s for s in timeline(observations) if not (s.verdict or s.held or s in truth.fates)]
    standing: dict[scopes.Cell, list[Observation]] = {}
    ended: dict[tuple[Observation, str], list[Observation]] = {}
    for seen in (seen for seen in held if seen.confidence >= threshold):
        own = scopes.identity(seen.cell)
        for cell, evidence in list(standing.items()):
            if _ends(seen, own, cell, evidence[-1].value) and evidence[-1] not in current:
                cause = next((s for s, _ in ended if (s.at, s.value) == (seen.at, seen.value)), seen)
                ended.setdefault((cause, fold(evidence[-1].value)), []).extend(standing.pop(cell))
        if not seen.ends:
            standing.setdefault(own, []).append(seen)
    found = [Former(said, cause) for (cause, _), said in ended.items() if not asks_to_forget(cause.quote)]
    return found[-MOST:]


def _ends(seen: Observation, own: scopes.Cell, cell: scopes.Cell, value: str) -> bool:
    reaches = own == cell or (seen.everywhere and scopes.covers(own, cell))
    return reaches and (mentions(value, seen.value) if seen.ends else fold(seen.value) != fold(value))
