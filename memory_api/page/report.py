"""One actor's memory, for that person to read, as a page that needs no network and runs no script."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import jinja2

from agentcore_memory.reading import wording
from agentcore_memory.reading.actor_records import OwnedRecord
from agentcore_memory.schemas.scopes import Scope
from agentcore_memory.schemas.times import is_undated, moment
from memory_api.page.cards import Card, cards, entry_in_words
from memory_api.page.layout import BOX_HEIGHT, BOX_WIDTH, draw
from processor.admin import Story

_EVERYWHERE = "Everywhere"


def render(actor: str, stories: Sequence[Story], managed: Sequence[OwnedRecord], now: float) -> str:
    by_state: dict[str, list[Card]] = defaultdict(list)
    newest_first = sorted((card for story in stories for card in cards(story)), key=lambda c: c.said.time, reverse=True)
    for card in sorted(newest_first, key=lambda card: not card.pinned):
        by_state[card.state].append(card)
    by_scope: dict[str, list[Card]] = defaultdict(list)
    for card in by_state["current"]:
        by_scope[_where(card.scope)].append(card)
    strategies: dict[str, list[OwnedRecord]] = defaultdict(list)
    for owned in managed:
        strategies[owned.strategy].append(owned)
    edges = [
        (c["source"], c["relationship"], c["target"]) for story in stories for c in story.current if "key" not in c
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("memory_api.page", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: wording.visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"day": _day, "minute": _minute, "where": _where}
    return environment.get_template("report.html").render(
        actor=actor,
        made=moment(int(now * 1000)),
        scopes=sorted(by_scope.items(), key=lambda item: (item[0] != _EVERYWHERE, item[0])),
        edges=by_state["relationship"],
        pictures=draw(edges),
        undecided=by_state["undecided"],
        past=by_state["past"],
        strategies=strategies,
        words=wording,
        entry_in_words=entry_in_words,
        box_width=BOX_WIDTH,
        box_height=BOX_HEIGHT,
    )


def _where(scope: Scope) -> str:
    return f"Only for {', and '.join(' or '.join(values) for values in scope.values())}" if scope else _EVERYWHERE


def _day(iso: str) -> str:
    when = datetime.fromisoformat(iso)
    return "Undated" if is_undated(iso) else f"{when.day} {when:%B %Y}"


def _minute(iso: str) -> str:
    return f"{_day(iso)}, {iso[11:16]} UTC"
