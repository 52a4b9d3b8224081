"""`AgentMemory` as a Pulumi package, for programs in any language. Its schema is made from the config keys."""

import importlib.metadata
import json
import sys
import typing
from typing import Any

import pulumi
import pulumi.provider

from components.agent_memory import AgentMemory
from components.config import ConfigError, MemoryConfig
from components.config.schema import Key, Late, fields_of, keys_of, without_none

NAME = "agentcore-memory"
TOKEN = f"{NAME}:index:AgentMemory"
_ANY = {"$ref": "pulumi.json#/Any"}
_SIMPLE = {str: "string", int: "integer", bool: "boolean"}
_OUTPUTS = {
    "region": "Where the Memory is.",
    "memoryId": "The Memory's id, for an agent.",
    "memoryArn": "The Memory's ARN.",
    "agentPolicyArn": "A policy for an agent that serves every actor.",
    "actorPolicyArn": "A policy for an agent that reaches only the actor in its tag `actorId`.",
    "operatorPolicyArn": "A policy for memctl.",
    "alarmTopicArn": "Where alarms go.",
}


class Package(pulumi.provider.Provider):
    def __init__(self) -> None:
        version = importlib.metadata.version(NAME)
        super().__init__(version, json.dumps(schema() | {"version": version}))

    def construct(
        self, name: str, resource_type: str, inputs: pulumi.Inputs, options: pulumi.ResourceOptions | None = None
    ) -> pulumi.provider.ConstructResult:
        if resource_type != TOKEN:
            raise pulumi.InputPropertiesError(f"this package has no {resource_type}, only {TOKEN}", [])
        try:
            memory = AgentMemory(name, MemoryConfig.from_arguments(_whole_numbers(inputs)), options)
        except (ConfigError, pulumi.RunError) as error:  # this one is shown without a traceback
            raise pulumi.InputPropertiesError(str(error), []) from None  # the SDK fails without the list
        outputs = memory.outputs
        return pulumi.provider.ConstructResult(memory.urn, outputs | {"outputs": outputs})


def schema() -> dict[str, Any]:
    types: dict[str, Any] = {}
    arguments = {key.name: _argument(key, types) for key in keys_of(MemoryConfig)}
    outputs: dict[str, Any] = {name: {"type": "string", "description": about} for name, about in _OUTPUTS.items()}
    outputs["outputs"] = {
        "type": "object",
        "additionalProperties": _ANY,
        "description": "All that an agent and memctl need. Export it, under any name.",
    }
    resource = {
        "isComponent": True,
        "description": "Long-term memory for AI agents on Amazon Bedrock AgentCore.",
        "inputProperties": arguments,
        "properties": outputs,
        "required": list(outputs),
    }
    languages = {language: {"respectSchemaVersion": True} for language in ("nodejs", "python", "go", "csharp", "java")}
    return {"name": NAME, "namespace": NAME, "resources": {TOKEN: resource}, "types": types, "language": languages}


def _argument(key: Key, types: dict[str, Any]) -> dict[str, Any]:
    """A default is only described, so that the component alone decides it."""
    spec, rule = _type(key.type, types), key.rule
    if rule.choices and key.shape in (str, list):
        token = f"{NAME}:index:{key.name[0].upper()}{key.name[1:]}"
        types[token] = {"type": "string", "enum": [{"value": choice} for choice in rule.choices]}
        enum = {"$ref": f"#/types/{token}", "plain": True}
        spec = spec | {"items": enum} if key.shape is list else enum
    about = [rule.about, rule.allowed and f"Allowed: {rule.allowed}."]
    about += [] if key.default in (None, [], {}) else [f"Default: {json.dumps(key.default)}."]
    # An SDK makes a secret of the whole value, and the keys of a map must be known at once.
    return spec | {"description": " ".join(filter(None, about)), "secret": key.secret and key.shape is str}


def _type(kind: Any, types: dict[str, Any]) -> dict[str, Any]:
    """What is `plain` decides which resources there are, so it cannot wait for another resource."""
    kind = without_none(kind)
    if kind is Any:
        return _ANY
    if kind == Late:
        return {"type": "string"}
    if typing.is_typeddict(kind):
        fields = {
            name: _type(inner, types) | {"description": about} for name, (inner, about) in fields_of(kind).items()
        }
        token, required = f"{NAME}:index:{kind.__name__}", sorted(kind.__required_keys__)
        types[token] = {"type": "object", "description": kind.__doc__, "properties": fields, "required": required}
        return {"$ref": f"#/types/{token}", "plain": True}
    if inner := typing.get_args(kind):
        holder, held = ("array", "items") if typing.get_origin(kind) is list else ("object", "additionalProperties")
        return {"type": holder, held: _type(inner[-1], types), "plain": True}
    return {"type": _SIMPLE[kind], "plain": True}


def _whole_numbers(value: Any) -> Any:
    """Every number crosses the wire as a double."""
    if isinstance(value, dict):
        return {name: _whole_numbers(inner) for name, inner in value.items() if inner is not None}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def main() -> None:
    pulumi.provider.main(Package(), sys.argv[1:])
