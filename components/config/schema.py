"""How a config key is declared, read and checked. The keys themselves are in `keys.py`."""

import dataclasses
import difflib
import inspect
import re
import types
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import msgspec
import pulumi

if TYPE_CHECKING:
    Late: TypeAlias = pulumi.Input[str]
else:
    Late = Annotated[str, "late"]
LateText: TypeAlias = Late | None
"""Text that a program may give as an Output, such as the ARN of something that it makes."""

_KINDS = {int: "a whole number", bool: "true or false", str: "text", list: "a list", dict: "a map"}


class ConfigError(ValueError):
    """Everything that is wrong with a stack's config, a line each."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = list(problems)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rule:
    about: str
    span: tuple[int, int] | None = None
    set_by: str = "this program"
    choices: Sequence[object] = ()
    pattern: str = ""
    form: str = ""
    """The pattern, in words."""

    @property
    def allowed(self) -> str:
        return f"{self.span[0]} to {self.span[1]}" if self.span else ", ".join(map(str, self.choices)) or self.form

    def problems(self, name: str, value: Any) -> Iterator[str]:
        if self.span and value is not None and not self.span[0] <= value <= self.span[1]:
            yield f"{name} is {value}; {self.set_by} allows {self.allowed}"
        if self.pattern and value is not None and not re.fullmatch(self.pattern, value):
            yield f"{name} is {value!r}; it must be {self.form}"
        for item in value if isinstance(value, list | dict) else [value]:
            if self.choices and item not in self.choices:
                yield f"{name} {'is' if item is value else 'names'} {item!r}; choose from {self.allowed}"


def key(default: Any, about: str, *, secret: bool = False, **limits: Any) -> Any:
    metadata = {"rule": Rule(about=about, **limits)}
    if isinstance(default, list | dict):
        return dataclasses.field(default_factory=default.copy, repr=not secret, metadata=metadata)
    return dataclasses.field(default=default, repr=not secret, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Key:
    attribute: str
    type: Any
    default: Any
    rule: Rule
    secret: bool

    @property
    def name(self) -> str:
        return re.sub(r"_(.)", lambda found: found[1].upper(), self.attribute)

    @property
    def shape(self) -> type:
        kind = without_none(self.type)
        origin = typing.get_origin(kind) or kind
        return origin if origin in _KINDS else str

    def is_pending(self, value: object) -> bool:
        """Whether the value is still to come, and so can be checked only later."""
        return self.type == LateText and _is_late(value)

    def parse(self, text: object) -> Any:
        """Pulumi hands every value over as text, and structured ones as JSON."""
        if not isinstance(text, str) or self.shape is str:
            return self.checked(text)
        try:
            return self.checked(msgspec.json.decode(text.lower() if self.shape is bool else text))
        except msgspec.DecodeError:
            return self.checked(text)

    def checked(self, value: object) -> Any:
        """An Output is refused wherever the type is not `Late`."""
        try:
            msgspec.convert(_settled(value, self.type), self.type)
        except msgspec.ValidationError as error:
            # A list or a map is not echoed, since it may hold a secret.
            found = f"is not as expected ({error})" if self.shape in (list, dict) else f"is {value!r}"
            if _is_late(value):
                raise ConfigError(
                    [f"{self.name} is a secret or another resource's output; give a plain value"]
                ) from None
            raise ConfigError([f"{self.name} {found}; it must be {_KINDS[self.shape]}"]) from None
        return list(value) if isinstance(value, tuple | set | frozenset) else value


def keys_of(cls: type) -> list[Key]:
    def default(field: dataclasses.Field[Any]) -> Any:
        return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()

    return [Key(f.name, f.type, default(f), f.metadata["rule"], secret=not f.repr) for f in dataclasses.fields(cls)]


def without_none(kind: Any) -> Any:
    return typing.get_args(kind)[0] if typing.get_origin(kind) in (types.UnionType, typing.Union) else kind


def fields_of(record: Any) -> dict[str, tuple[Any, str]]:
    """The type and description of each field of a TypedDict, which is declared `Annotated[type, description]`."""
    found = {}
    for name, hint in record.__annotations__.items():
        kind, *marks, about = typing.get_args(hint if name in record.__required_keys__ else typing.get_args(hint)[0])
        found[name] = Late if marks else kind, about
    return found


def with_placeholders(value: Any) -> Any:
    """Harmless text in place of an Output, so that all else can be checked before it is known."""
    return "pending" if _is_late(value) else value


def _is_late(value: object) -> bool:
    return isinstance(value, pulumi.Output) or inspect.isawaitable(value)


def _settled(value: Any, kind: Any) -> Any:
    kind = without_none(kind)
    if isinstance(value, dict) and typing.is_typeddict(kind):
        fields = fields_of(kind)
        return {name: _settled(inner, fields[name][0]) if name in fields else inner for name, inner in value.items()}
    if isinstance(value, dict) and typing.get_origin(kind) is dict:
        return {name: _settled(inner, typing.get_args(kind)[1]) for name, inner in value.items()}
    return with_placeholders(value) if kind == Late else value


def read(keys: Iterable[Key], given: Mapping[str, object]) -> tuple[dict[str, Any], list[str]]:
    """The values by attribute name, and what was wrong with the others."""
    by_name = {entry.name: entry for entry in keys}
    values, problems = {}, []
    for name, text in given.items():
        if name not in by_name:
            lowered = {known.lower(): known for known in by_name}
            nearest = difflib.get_close_matches(name.lower(), lowered, n=1, cutoff=0)[0]
            problems.append(f"{name} is not a config key; the nearest is {lowered[nearest]}")
            continue
        try:
            values[by_name[name].attribute] = by_name[name].parse(text)
        except ConfigError as error:
            problems += error.problems
    return values, problems
