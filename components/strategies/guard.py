"""Whether an update of the Memory would lose data. Pulumi's `protect` does not look inside a resource."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

_SELF_MANAGED = "selfManagedConfiguration"
"""We give it no namespace, so any that AgentCore reports is its own default."""


class _Shape(NamedTuple):
    kind: str
    namespaces: Any
    reflections: Any
    has_schema: bool


def losses(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, str]:
    """What would be lost, by the name that allows it. `old` is the Memory's outputs in the engine, `new` its inputs."""
    lost = {}
    after = _strategies(new)
    for name, was in _strategies(old).items():
        now = after.get(name)
        if now is None:
            lost[name] = f"strategy {name} is dropped or renamed, and its records may go with it"
        elif now.kind != was.kind:
            lost[name] = f"strategy {name} changes from {was.kind} to {now.kind}, and its records may go with it"
        elif was.namespaces and now.kind != _SELF_MANAGED and now.namespaces != was.namespaces:
            lost[name] = (
                f"strategy {name} leaves {was.namespaces[0]}, where its records could be neither recalled nor erased"
            )
        elif was.reflections and now.reflections != was.reflections:
            lost[name] = (
                f"the reflections of {name} leave {was.reflections[0]}, where they could not be recalled or erased"
            )
        elif was.has_schema and not now.has_schema:
            lost[name] = f"strategy {name} loses its record schema, which only importMemoryArn keeps"
    if old.get("namespaceKeys") and not new.get("namespaceKeys"):
        lost["namespaceKeys"] = "the Memory loses its namespace keys, which only importMemoryArn keeps"
    for name, kind in sorted(_indexed(old) - _indexed(new)):
        lost[name] = (
            f"indexed key {name} is removed or retyped, which AgentCore cannot do; add {name}: {kind} to indexedKeys"
        )
    return lost


def refusal(old: Mapping[str, Any], new: Mapping[str, Any], allowed: Collection[str]) -> str | None:
    lost = {name: why for name, why in losses(old, new).items() if name not in allowed}
    if not lost:
        return None
    names = ", ".join([*allowed, *lost])
    return "\n  ".join(
        ["This update would lose data:", *lost.values(), f"To do it on purpose, set allowDataLoss: [{names}]"]
    )


def describe(memory_name: str, key_arn: str | None, *, adopted: bool = False) -> str:
    """The execution role's description. The next update learns from it, and a change of it runs the role's hook."""
    return f"Runs the {'adopted ' * adopted}Memory {memory_name} under {key_arn or 'no customer key'}"


def key_refusal(old: str, new: str | None, memory_name: str | None) -> str | None:
    """`old` and `new` are from `describe`. `new` is None for a key that is yet to be made."""
    was = re.fullmatch(r"Runs the (?:adopted )?Memory (\w+)( under .+)", old)
    if not was or (new and new.endswith(was[2])) or memory_name not in (None, was[1]):
        return None
    return (
        f"kmsKeyArn has changed, which replaces the Memory {was[1]}, and AgentCore refuses a second of that name. "
        "To move to the new key, run `memctl export`, set another memoryName too, deploy, and run `memctl restore`; "
        "see docs/deployment.md. Otherwise set kmsKeyArn back"
    )


def _strategies(inputs: Mapping[str, Any]) -> dict[str, _Shape]:
    return {
        strategy["name"]: _Shape(
            next((kind for kind, set_ in (strategy.get("configuration") or {}).items() if set_), wrapper),
            _namespaces(strategy),
            _namespaces(_reflection(strategy)),
            bool(strategy.get("memoryRecordSchema")),
        )
        for entry in inputs.get("memoryStrategies") or []
        for wrapper, strategy in entry.items()
        if strategy and strategy.get("name")  # aws-native adds a nameless one where it copies a write-only input back
    }


def _namespaces(holder: Mapping[str, Any]) -> Any:
    return holder.get("namespaceTemplates") or holder.get("namespaces")


def _reflection(strategy: Mapping[str, Any]) -> Any:
    override = (strategy.get("configuration") or {}).get("episodicOverride") or {}
    return strategy.get("reflectionConfiguration") or override.get("reflection") or {}


def _indexed(inputs: Mapping[str, Any]) -> set[tuple[str, str]]:
    return {(entry["key"], entry["type"]) for entry in inputs.get("indexedKeys") or []}
