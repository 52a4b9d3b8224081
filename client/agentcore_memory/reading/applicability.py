"""Which answers hold in a context, of a person's own and their groups'."""

import difflib
import itertools
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from agentcore_memory.errors import BadInput
from agentcore_memory.reading.notes import Note
from agentcore_memory.schemas import scopes
from agentcore_memory.schemas.outputs import Outputs
from agentcore_memory.schemas.text import singular, slug, squash

Context: TypeAlias = Mapping[str, str | Sequence[str]]
_Scope: TypeAlias = dict[str, frozenset[str]]


class Dimensions:
    """The profile's scope dimensions, and the spellings of their values."""

    def __init__(self, outputs: Outputs) -> None:
        self._are_all = outputs.scopes is not None
        """A stack of format 1 does not list them, and its vocabulary may have added some."""
        self.known: dict[str, dict[str, list[str]]] = (
            {"projects": {}} | tomllib.loads(scopes.CODING_SCOPES.read_text(encoding="utf-8"))["scopes"]
            if outputs.scopes is None
            else outputs.scopes
        )
        self._names = {
            (singular(slug(dimension)), squash(alias.lstrip("="))): name
            for dimension, values in self.known.items()
            for name, aliases in values.items()
            for alias in (name, *aliases)
        }

    def problems(self, scope: Context) -> Iterator[str]:
        for name in scope:
            near = difflib.get_close_matches(slug(name), self.known, n=1, cutoff=0.7)
            if slug(name) not in map(slug, self.known) and (near or self._are_all):
                hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(self.known) or 'none'}"
                yield f"the profile has no scope dimension {name!r}; {hint}"

    def checked(self, scope: Context | None) -> dict[str, list[str]]:
        """As the processor would spell it: `py` is `Python`. A dimension with no value, as models send, is no limit."""
        if problem := next(self.problems(scope or {}), None):
            raise BadInput(problem)
        spelled = {name: found for name, given in (scope or {}).items() if (found := self._values(name, given))}
        try:
            scopes.cells(spelled)
        except ValueError as error:
            raise BadInput(str(error)) from None
        return spelled

    def normal(self, scope: Context) -> _Scope:
        """For comparing: `Language=py` is `languages=Python`."""
        return {
            singular(slug(n)): frozenset(map(slug, self._values(n, values))) for n, values in scope.items() if values
        }

    def languages(self, words: Iterable[str]) -> set[str]:
        return {slug(name) for word in words if (name := self._names.get(("language", squash(word))))}

    def _values(self, name: str, values: str | Sequence[str]) -> list[str]:
        listed = [values] if isinstance(values, str) else values
        return [self._names.get((singular(slug(name)), squash(value)), value) for value in listed if value.strip()]


class _Claim(NamedTuple):
    number: int
    layer: tuple[int, int]
    """The lowest wins."""
    scope: _Scope


def applicable(notes: Sequence[Note], context: Context, groups: Sequence[str], dimensions: Dimensions) -> list[Note]:
    """For each key, the answers that apply and that no other displaces, in the order given.

    A group's pinned answer displaces the person's, and that the group's others. Within a layer the narrowest wins.
    An answer limited in a way that the context says nothing of may apply, so it stays, and displaces no wider one.
    """
    wanted = dimensions.normal(context)
    kept: set[int] = set()
    by_key: dict[str, list[_Claim]] = defaultdict(list)
    for number, note in enumerate(notes):
        layer = (0 if note.pinned else 2, groups.index(note.group)) if note.group else (1, 0)
        if note.key or note.scope:
            by_key[slug(note.key or f"#{number}")].append(
                _Claim(number, layer, _spelled(dimensions.normal(note.scope), wanted))
            )
        else:  # a managed preference has no scope field; our prompt puts its languages among its categories
            named = dimensions.languages(note.categories)
            kept |= {number} if not named or named & wanted.get("language", named) else set()
    for values, claims in itertools.product(itertools.product(*wanted.values()), by_key.values()):
        here = dict(zip(wanted, values, strict=True))
        fitting = [c for c in claims if all(here[name] in c.scope[name] for name in c.scope.keys() & here.keys())]
        kept |= {claim.number for claim in fitting if not any(_displaces(other, claim, here) for other in fitting)}
    return [notes[number] for number in sorted(kept)]


def _spelled(scope: _Scope, wanted: _Scope) -> _Scope:
    """With its projects as the context names them."""
    if "project" not in scope:
        return scope
    same = (
        [one for one in wanted.get("project", ()) if scopes.same_project(one, own)] or [own] for own in scope["project"]
    )
    return scope | {"project": frozenset(itertools.chain(*same))}


def _displaces(one: _Claim, other: _Claim, here: Mapping[str, str]) -> bool:
    stronger = one.scope.keys() > other.scope.keys() if one.layer == other.layer else one.layer < other.layer
    open_questions = one.scope.keys() - here.keys()
    return stronger and all(name in other.scope and other.scope[name] <= one.scope[name] for name in open_questions)
