"""Where a graph's boxes and arrows go.

Each connected part is a tree from its busiest node, a row to a leaf, so that no box or label hides another however
many there are. The edges that close a cycle are curves behind it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from agentcore_memory.schemas.text import slug

Edge: TypeAlias = tuple[str, str, str]
BOX_WIDTH, BOX_HEIGHT, COLUMN, ROW, MARGIN = 170, 26, 310, 36, 14


class Box(NamedTuple):
    name: str
    x: int
    y: int


class Arrow(NamedTuple):
    edge: Edge
    path: str
    """From the source to the target."""
    label: tuple[int, int] | None
    """None for a curve, whose words are in its tooltip and the table."""


class Picture(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def draw(edges: Sequence[Edge]) -> list[Picture]:
    names = {slug(name): name for edge in edges for name in (edge[0], edge[2])}
    links: dict[str, list[tuple[str, Edge]]] = defaultdict(list)
    for edge in edges:
        source, target = slug(edge[0]), slug(edge[2])
        links[source].append((target, edge))
        links[target].append((source, edge))
    pictures, placed = [], set[str]()
    for root in sorted(links, key=lambda node: (-len(links[node]), node)):
        if root not in placed:
            branches = _tree(root, links)
            placed |= branches.keys()
            pictures.append(_picture(root, branches, links, names))
    return pictures


def _tree(root: str, links: dict[str, list[tuple[str, Edge]]]) -> dict[str, list[tuple[str, Edge]]]:
    branches: dict[str, list[tuple[str, Edge]]] = {root: []}
    queue = [root]
    for node in queue:
        for other, edge in links[node]:
            if other not in branches:
                branches[other] = []
                branches[node].append((other, edge))
                queue.append(other)
    return branches


def _picture(
    root: str,
    branches: dict[str, list[tuple[str, Edge]]],
    links: dict[str, list[tuple[str, Edge]]],
    names: dict[str, str],
) -> Picture:
    boxes, row, pending = {}, 0, [(root, 0)]
    while pending:
        node, depth = pending.pop()
        boxes[node] = Box(names[node], MARGIN + depth * COLUMN, MARGIN + row * ROW)
        pending += [(child, depth + 1) for child, _ in reversed(branches[node])]
        row += not branches[node]
    straight = {edge: _branch(boxes[node], boxes[child], edge) for node in boxes for child, edge in branches[node]}
    others = dict.fromkeys(edge for node in boxes for _, edge in links[node] if edge not in straight)
    curves = [_curve(boxes[slug(edge[0])], boxes[slug(edge[2])], edge) for edge in others]
    width = max(box.x for box in boxes.values()) + BOX_WIDTH + MARGIN + (60 if curves else 0)
    return Picture(width, row * ROW + 2 * MARGIN, list(boxes.values()), [*curves, *straight.values()])


def _branch(parent: Box, child: Box, edge: Edge) -> Arrow:
    start, trunk, top, level = (
        parent.x + BOX_WIDTH,
        parent.x + BOX_WIDTH + 16,
        parent.y + BOX_HEIGHT // 2,
        child.y + BOX_HEIGHT // 2,
    )
    label = ((trunk + child.x) // 2, level - 5)
    if slug(edge[2]) == slug(child.name):
        return Arrow(edge, f"M{start},{top} H{trunk} V{level} H{child.x}", label)
    # The head stays on the child's own row: on the shared trunk, nobody could tell whose it is.
    return Arrow(edge, f"M{start},{top} H{trunk} V{level} H{child.x} H{trunk + 3}", label)


def _curve(source: Box, target: Box, edge: Edge) -> Arrow:
    (x1, y1), (x2, y2) = ((box.x + BOX_WIDTH, box.y + BOX_HEIGHT - 5) for box in (source, target))
    return Arrow(edge, f"M{x1},{y1} C{x1 + 60},{y1 + 16} {x2 + 60},{y2 + 16} {x2},{y2}", None)
