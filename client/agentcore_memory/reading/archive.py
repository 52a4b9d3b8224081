"""The first stage of a search: the passages that AgentCore finds, in a time and a project."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from agentcore_memory.reading import past
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.periods import Period
from agentcore_memory.reading.ranking import closeness_of
from agentcore_memory.schemas import passages, records, scopes
from agentcore_memory.schemas.namespaces import PASSAGE_NAMESPACE, for_actor
from agentcore_memory.schemas.times import UNDATED
from agentcore_memory.stack import Stack
from agentcore_memory.store import PAGE, Filter

_Held: TypeAlias = passages.Passage | passages.Earlier
_DAY = 86_400
_DAYS_BACK = (4, 16, 64, 1024)
_MOST_LISTED = 1000


def read_past(
    owned: ActorRecords[Stack], query: str, projects: Sequence[str], now: float, *periods: Period
) -> list[past.Candidate]:
    """One search for each period, and one more where other projects' passages took places in a full page."""
    found: dict[str, tuple[_Held, float]] = {}
    for period in periods:
        during = [bound for bound, open_ in zip(_bounds(period), _bounds(Period()), strict=True) if bound != open_]
        nearest = dict(_nearest(owned, query, during))
        here = {id_: one for id_, one in nearest.items() if not _is_elsewhere(one[0], projects)}
        for project in projects if len(here) < len(nearest) == PAGE else ():
            here |= _nearest(owned, query, [*during, _in(project)])
        found |= {id_: one for id_, one in here.items() if not _is_elsewhere(one[0], projects)}
    return [one for one in past.candidates(found.values()) if _is_kept(one.whole, owned, now)]


def latest(owned: ActorRecords[Stack], project: str, now: float) -> list[past.Excerpt]:
    """What was last said in a project. Lists have no order, so it looks ever further back, until it has a page."""
    held: list[_Held] = []
    for days in _DAYS_BACK:
        held = _listed(owned, [_in(project), Filter(records.SAID_UNTIL, "GREATER_THAN", now - days * _DAY)])
        if len(held) >= PAGE:
            break
    ours = [one for one in held if isinstance(one, passages.Passage) and scopes.same_project(one.project, project)]
    since = min((one.lines[0].at.timestamp() for one in ours), default=now)
    ended = _listed(
        owned, [Filter("category", "EQUALS_TO", "earlier"), Filter(records.SAID_UNTIL, "GREATER_THAN", since - 1)]
    )
    every: list[_Held] = [*ours, *(one for one in ended if isinstance(one, passages.Earlier))]
    found = past.candidates((one, 0) for one in every)
    return [line for line, _ in found if line.speaker and _is_kept(line, owned, now)]


def _listed(owned: ActorRecords[Stack], only: list[Filter]) -> list[_Held]:
    listed = owned.stack.records.listed(own := _namespace(owned), only=_usable(owned, only))
    held = (passages.parse(record.text) for record in itertools.islice(listed, _MOST_LISTED) if record.namespace == own)
    return list(filter(None, held))


def _nearest(owned: ActorRecords[Stack], query: str, only: list[Filter]) -> Iterator[tuple[str, tuple[_Held, float]]]:
    stored = owned.stack.records.search(own := _namespace(owned), query, PAGE, only=_usable(owned, only))
    lowest = min((record.summary.get("score", 0) for record in stored), default=0)
    for record, near in zip(stored, closeness_of(stored).values(), strict=False):
        if record.namespace == own and (held := passages.parse(record.text)):
            yield record.id, (held, near.rank * (record.summary.get("score", 1) > lowest))


def _namespace(owned: ActorRecords[Stack]) -> str:
    return for_actor(owned.stack.outputs.passage_namespace or PASSAGE_NAMESPACE, owned.actor)


def _bounds(period: Period) -> tuple[Filter, Filter]:
    return (
        Filter(records.SAID_UNTIL, "GREATER_THAN_OR_EQUALS", period.start.timestamp()),
        Filter(records.SAID_FROM, "LESS_THAN", period.end.timestamp()),
    )


def _in(project: str) -> Filter:
    return Filter("scope", "EQUALS_TO", records.project_mark(project))


def _usable(owned: ActorRecords[Stack], filters: list[Filter]) -> list[Filter]:
    """An adopted Memory may have had no room for our keys."""
    return [one for one in filters if one.key in owned.stack.outputs.indexed_keys]


def _is_elsewhere(held: _Held, projects: Sequence[str]) -> bool:
    own = (
        held.applies_when
        if isinstance(held, passages.Earlier)
        else {scopes.PROJECTS: [held.project] * bool(held.project)}
    )
    return bool(projects) and scopes.is_elsewhere(own, projects)


def _is_kept(one: past.Excerpt, owned: ActorRecords[Stack], now: float) -> bool:
    """What is past retention is left out at once, though its record may linger."""
    since = one.at if one.speaker else one.ended or one.at
    return since.timestamp() > now - (owned.stack.outputs.passage_retention_days or 0) * _DAY or since.date() == UNDATED
