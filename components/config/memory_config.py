"""A stack's config, read and checked."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pulumi

from components.config import checks, schema
from components.config.keys import Keys
from components.config.schema import ConfigError


@dataclass(frozen=True, kw_only=True)
class MemoryConfig(Keys):
    """Takes the keys of `keys.py`, and raises ConfigError with all that is wrong with them."""

    def __post_init__(self) -> None:
        problems: list[str] = []
        for entry in schema.keys_of(type(self)):
            if entry.is_pending(value := getattr(self, entry.attribute)):
                continue
            try:
                value = entry.checked(value)
            except ConfigError as error:
                raise ConfigError([*problems, *error.problems]) from None
            problems += entry.rule.problems(entry.name, value)
        if problems := [*problems, *checks.across_keys(self)]:
            raise ConfigError(problems)

    @classmethod
    def from_stack(cls, namespace: str | None = None) -> Self:
        """Reads the keys under the project's name, or under `namespace` in a project with keys of its own."""
        try:
            return cls.from_values(_stack_config(), namespace or pulumi.get_project())
        except ConfigError as error:
            # A RunError is shown without a traceback.
            raise pulumi.RunError(
                "\n  ".join([f"Pulumi.{pulumi.get_stack()}.yaml needs changes:", *error.problems])
            ) from None

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """The keys by their names in stack config, with the same checks against the providers' settings."""
        return cls.from_values(_stack_config() | {f":{name}": value for name, value in arguments.items()}, "")

    @classmethod
    def from_values(cls, everything: Mapping[str, Any], namespace: str) -> Self:
        own = {name.partition(":")[2]: text for name, text in everything.items() if name.startswith(f"{namespace}:")}
        values, problems = schema.read(schema.keys_of(cls), own)
        values["tags"] = json.loads(everything.get("aws:defaultTags", "{}")).get("tags", {}) | values.get("tags", {})
        problems += checks.providers(everything)
        if region := everything.get("aws:region"):
            problems += checks.in_region(Keys(**values), region)
        try:
            config = cls(**values)
        except ConfigError as error:
            problems += error.problems
        if problems:
            raise ConfigError(problems)
        return config

    def checked_for(self, region: str) -> Self:
        """An Output is replaced with one that is checked when its value is known, before any resource takes it."""
        if problems := list(checks.in_region(self, region)):
            raise ConfigError(problems)

        def check(entry: schema.Key, value: str) -> str:
            problems = [
                *entry.rule.problems(entry.name, value),
                *checks.arns_in_region({entry.attribute: value}, region),
            ]
            if problems:
                raise pulumi.RunError("\n".join(problems))
            return value

        pending: dict[str, Any] = {
            entry.attribute: pulumi.Output.from_input(value).apply(partial(check, entry))
            for entry in schema.keys_of(type(self))
            if entry.is_pending(value := getattr(self, entry.attribute))
        }
        return replace(self, **pending) if pending else self


def _stack_config() -> dict[str, Any]:
    return pulumi.runtime.config.get_config_env() | pulumi.runtime.config.CONFIG.get()
