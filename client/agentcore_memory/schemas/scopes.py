"""Scopes. A statement may name several; truth is kept for each single one, called a cell."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from agentcore_memory.schemas.text import fold, slug, tidy

CODING_SCOPES = Path(__file__).with_name("coding_scopes.toml")
PROJECTS = "projects"
THIS_PROJECT = "this repo"
MAX_CELLS = 128
MAX_DIMENSIONS = 5
MAX_SCOPE_CHARACTERS = 80

Scope: TypeAlias = Mapping[str, Sequence[str]]
Cell: TypeAlias = tuple[tuple[str, str], ...]
"""One value in each of some dimensions, such as `(("languages", "Go"),)`. The general scope is empty."""


class ScopeTooLarge(ValueError):
    pass


def cells(scope: Scope) -> list[Cell]:
    axes: dict[str, dict[str, str]] = defaultdict(dict)
    for name, values in scope.items():
        for value in filter(None, map(tidy, [values] if isinstance(values, str) else values)):
            if not slug(name) or max(len(name), len(value)) > MAX_SCOPE_CHARACTERS:
                raise ValueError(f"a scope's names and values take 1 to {MAX_SCOPE_CHARACTERS} characters")
            axes[slug(name).replace("-", "_")][fold(value)] = value
    if len(axes) > MAX_DIMENSIONS:
        raise ScopeTooLarge(f"a scope has {len(axes)} dimensions and the limit is {MAX_DIMENSIONS}")
    if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise ScopeTooLarge(f"a scope has {count:,} combinations and the limit is {MAX_CELLS}")
    return list(itertools.product(*([(name, value) for value in axes[name].values()] for name in sorted(axes))))


def identity(cell: Cell) -> Cell:
    return tuple((name, fold(value)) for name, value in cell)


def covers(wide: Cell, narrow: Cell) -> bool:
    return set(wide) <= set(narrow)


def same_project(one: str, other: str) -> bool:
    """`billing-api` is `acme/billing-api`, and `zeta/billing-api` is not."""
    one, other = slug(one), slug(other)
    return one == other or one == short_name(other) or short_name(one) == other


def short_name(project: str) -> str:
    return slug(project).rpartition("/")[2]


def is_elsewhere(scope: Scope, here: Iterable[str]) -> bool:
    """Whether it is only for other projects than these."""
    named = scope.get(PROJECTS, ())
    return bool(named) and not any(same_project(one, other) for other in here for one in named)


def combine(group: Iterable[Cell]) -> list[dict[str, list[str]]]:
    """Few scopes that together mean exactly these cells, so that none is implied which was never said."""
    boxes: list[dict[str, tuple[str, ...]]] = [{name: (value,) for name, value in cell} for cell in sorted(group)]
    for axis in sorted({name for box in boxes for name in box}):
        merged: dict[object, dict[str, tuple[str, ...]]] = {}
        for box in boxes:
            rest = tuple((name, None if name == axis else values) for name, values in box.items())
            if twin := merged.get(rest):
                twin[axis] = tuple(sorted(twin[axis] + box[axis]))
            else:
                merged[rest] = box
        boxes = list(merged.values())
    return [{name: list(values) for name, values in box.items()} for box in boxes]
