"""The order in which things were said."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from processor.truth.observations import Observation


def timeline(observations: Iterable[Observation]) -> list[Observation]:
    """Oldest first. Order within a session is exact; only the order between sessions rests on estimated times."""
    clocks: dict[str, int] = {}
    heard: dict[Any, tuple[Observation, int]] = {}
    timed = []
    for seen in sorted(set(observations), key=delivered):
        at = seen.at
        if seen.origin == "said":  # what is told has its exact time, and is in no window of its session
            words = (seen.session, seen.cell, seen.value, seen.ends, seen.quote)
            if words in heard and _may_echo(seen, heard[words][0]):
                at = min(at, heard[words][1])
            heard[words] = (seen, at)
            at = clocks[seen.session] = max(at, clocks.get(seen.session, 0))
        timed.append((at, seen))
    timed = [*_on_one_clock(sorted(timed, key=lambda entry: entry[0]))][::-1]
    return [seen for _, seen in sorted(timed, key=lambda entry: entry[0])]


def _on_one_clock(timed: list[tuple[int, Observation]]) -> Iterator[tuple[int, Observation]]:
    """Newest first. Nothing was said after AWS had it, or after what followed it in its session.

    An operator's word counts from when it arrived, so that no clock can put it behind what it corrects.
    """
    followed: dict[str, int] = {}
    for at, seen in reversed(timed):
        arrived = _arrival(seen) or at
        if seen.decides:
            at = seen.earliest
        elif seen.session:
            at = followed[seen.session] = min(at, arrived, followed.get(seen.session, at))
        yield min(at, arrived), seen


def last_moment(observations: Iterable[Observation]) -> int:
    """Whatever an operator says after this comes last."""
    return max((max(min(seen.at, _arrival(seen) or seen.at), seen.earliest) for seen in observations), default=0)


def _arrival(seen: Observation) -> int:
    """When AWS had it at the latest; 0 if nothing says."""
    end, cut, start = seen.window
    return cut or seen.earliest * (start == end)


def delivered(seen: Observation) -> tuple[Any, ...]:
    """A total order, so that ties fall the same way everywhere."""
    return seen.window, seen.session, seen.place, msgspec.json.encode(seen)


def _may_echo(seen: Observation, before: Observation) -> bool:
    """The same words at an unknown time, in a window that reaches back into the last, are the same message."""
    return seen.at != seen.earliest and seen.window[2] <= before.window[0]
