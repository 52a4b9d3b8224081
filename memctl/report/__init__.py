"""One actor's memory as a page that needs no network and runs no script."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import jinja2

from memctl import wording
from memctl.history import Story
from memctl.holdings import Holding
from memctl.report.layout import BOX_HEIGHT, BOX_WIDTH, draw


def render(actor: str, stories: Sequence[Story], managed: Sequence[Holding]) -> str:
    scopes: dict[str, list[tuple[dict[str, Any], Story]]] = defaultdict(list)
    edges: list[tuple[dict[str, Any], Story]] = []
    for story in stories:
        for content in story.current:
            group = scopes[wording.scope_words(content["applies_when"])] if "key" in content else edges
            group.append((content, story))
    strategies: dict[str, list[Holding]] = defaultdict(list)
    for holding in managed:
        strategies[holding.strategy].append(holding)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("memctl.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: wording.visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        actor=actor,
        made=wording.moment(int(time.time() * 1000)),
        scopes=sorted(scopes.items(), key=lambda item: (item[0] != "general", item[0])),
        edges=edges,
        pictures=draw([(c["source"], c["relationship"], c["target"]) for c, _ in edges]),
        unpublished=[story for story in stories if story.has_values and not story.current],
        strategies=strategies,
        words=wording,
        box_width=BOX_WIDTH,
        box_height=BOX_HEIGHT,
    )
