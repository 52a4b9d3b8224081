"""How much of a key's past is kept, and for how long."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.text import fold
from agentcore_memory.schemas.times import DAY_MS
from processor.errors import LimitExceeded
from processor.truth.earlier import Former, formers
from processor.truth.observations import Observation
from processor.truth.passages import in_order, kept_from
from processor.truth.resolution import Truth, resolve
from processor.truth.timeline import delivered

DEPTH = 24
"""Observations kept for each scope and kind of statement."""
SHALLOWEST = 4
ROOM = 256
"""A key with many scopes shares this many between them, down to SHALLOWEST each."""
WINDOWS = 3
"""How many of one session's repeats are kept: enough to recognise an overlap."""


class Terms(NamedTuple):
    """A stack's threshold and periods."""

    threshold: float
    answer_days: int | None = None
    history_days: int | None = None
    passage_days: int | None = None

    def resolve(self, observations: Iterable[Observation], now: int) -> Truth:
        return resolve(
            observations, self.threshold, now, now - self.answer_days * DAY_MS + 1 if self.answer_days else 0
        )

    def kept(self, observations: Collection[Observation], now: int) -> tuple[Observation, ...]:
        """Past the period for history, only what an answer rests on now or will later, and without its quote."""
        if any(seen.of_passages for seen in observations):
            return in_order(seen for seen in observations if self.passage_end(seen) > now)
        horizon = now - self.history_days * DAY_MS if self.history_days else 0
        if old := {seen for seen in observations if seen.at <= horizon}:
            times = {now, *(seen.until for seen in observations if seen.until > now)}
            needed = {s for at in times for answer in self.resolve(observations, at).answers for s in answer.evidence}
            pinned = any(seen.pinned for seen in needed)
            needed |= {seen for seen in old if (seen.until > now and seen.ends) or (pinned and seen.verdict == "unpin")}
            observations = [*(set(observations) - old), *(replace(seen, quote="") for seen in old & needed)]
        return retain(observations, self.threshold)

    def next_change(self, observations: Collection[Observation], now: int) -> int:
        """When time alone may next change the answers or the history; 0 for never."""
        if any(seen.of_passages for seen in observations):
            return min(map(self.passage_end, observations))
        ended = (self.passage_end(former.successor) for former in self.formers(observations, now))
        periods = [days * DAY_MS for days in (self.answer_days, self.history_days) if days]
        times = (at for seen in observations for at in (seen.until, *(seen.at + period for period in periods)))
        return min((at for at in (*times, *ended) if at > now), default=0)

    def formers(self, observations: Collection[Observation], now: int) -> list[Former]:
        """Earlier answers are kept as passages are, counted from when they ended."""
        if not self.passage_days or len(observations) < 2:
            return []
        found = formers(observations, self.resolve(observations, now), self.threshold)
        return [former for former in found if self.passage_end(former.successor) > now]

    def passage_end(self, seen: Observation) -> int:
        return kept_from(seen) + self.passage_days * DAY_MS if self.passage_days else 0


def retain(observations: Iterable[Observation], threshold: float) -> tuple[Observation, ...]:
    """The bounded part of a set that the ledger keeps.

    It takes the newest few by a fixed order, so merging in steps, in any order, keeps what merging at once would.
    Kinds of statement are counted apart, so that a run of one-off orders cannot push out a standing answer.
    """
    kinds: dict[Any, list[Observation]] = defaultdict(list)
    for seen in sorted(set(observations), key=delivered, reverse=True):
        decisive = not seen.value if seen.ends else seen.confidence >= threshold
        standing = (seen.origin, seen.imported, seen.pinned, bool(seen.until), seen.held, seen.verdict)
        kinds[scopes.identity(seen.cell), seen.everywhere, seen.ends, decisive, standing].append(seen)
    cells = {cell for cell, *_ in kinds}
    others = {cell for (cell, *_), [seen, *_] in kinds.items() if not seen.decides}
    if (most := max(len(others), len(cells - others - {()}))) > scopes.MAX_CELLS:  # nobody can crowd out an operator
        raise LimitExceeded(f"a key would have {most} scopes and the limit is {scopes.MAX_CELLS}")
    depth = max(SHALLOWEST, min(DEPTH, ROOM // max(len(cells), 1)))
    kept = (seen for kind in kinds.values() for seen in itertools.islice(_thinned(kind), depth))
    return tuple(sorted(kept, key=delivered))


def _thinned(newest_first: list[Observation]) -> Iterable[Observation]:
    repeats: dict[tuple[str, str], int] = defaultdict(int)
    for seen in newest_first:
        repeats[seen.session, fold(seen.value)] += 1
        if repeats[seen.session, fold(seen.value)] <= WINDOWS:
            yield seen
