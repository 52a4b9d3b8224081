"""The stand-in for the Memory: AgentCore's resource, seen through aws-native's habits."""

from collections.abc import Callable, MutableMapping
from typing import Any

from pulumi.runtime.rpc import UNKNOWN

from sandbox.stand_ins.place import Place, Properties, Refusal, suffix

# From the CloudFormation schema, to which a test holds them.
CREATE_ONLY = ("name", "encryptionKeyArn")
READ_ONLY = ("memoryArn", "memoryId", "status", "createdAt", "updatedAt", "failureReason")
STRATEGY_READ_ONLY = ("strategyId", "status", "type", "createdAt", "updatedAt", "recordExpiryDurationDays")
STRATEGY_WRITE_ONLY = "recordExpirySpecification"

_STRATEGIES = "memoryStrategies"


class Memories:
    replacing = CREATE_ONLY
    deletes_first = True

    def __init__(self, place: Place, held: MutableMapping[str, Properties]) -> None:
        """`held` is what AgentCore would report, by ARN."""
        self._place, self._held = place, held

    def create(self, logical_name: str, inputs: Properties) -> tuple[str, Properties]:
        region, partition, account = self._place
        arn = f"arn:{partition}:bedrock-agentcore:{region}:{account}:memory/{_id_of(inputs)}"
        if arn in self._held:
            raise Refusal(f"a Memory named {inputs['name']} already exists: {arn}")
        return arn, self.update(arn, logical_name, inputs, preview=False)

    def update(self, arn: str, logical_name: str, inputs: Properties, *, preview: bool) -> Properties:
        named = {"memoryArn": arn, "memoryId": arn.rpartition("/")[2]}
        entries = inputs.get(_STRATEGIES, [])
        if preview:
            return inputs | named | {_STRATEGIES: _each(entries, lambda one: one | {"strategyId": UNKNOWN})}
        # AgentCore keeps no order.
        self._held[arn] = inputs | named | {"status": "ACTIVE", _STRATEGIES: _each(entries, _reported)[::-1]}
        return _with_write_only(self._held[arn], inputs)

    def read(self, arn: str, inputs: Properties, outputs: Properties) -> tuple[Properties, Properties] | None:
        """An import takes every writable property as an input. A refresh keeps those that were inputs before."""
        if not (held := self._held.get(arn)):
            return None
        writable = _without(held, *READ_ONLY)
        writable[_STRATEGIES] = _each(held[_STRATEGIES], lambda one: _without(one, *STRATEGY_READ_ONLY))
        if not outputs:
            return writable, held
        return dict(_pruned(_with_write_only(writable, inputs), inputs)), _with_write_only(held, inputs)

    def delete(self, arn: str, outputs: Properties) -> None:
        self._held.pop(arn, None)

    def get(self, arn: str) -> Properties:
        if arn not in self._held:
            raise Refusal(f"there is no Memory {arn}. The sandbox has only those that were deployed into its folder")
        return _without(self._held[arn], *CREATE_ONLY)


def _id_of(named: Properties) -> str:
    return f"{named['name']}-{suffix(named['name'], 10)}"


def _each(entries: list[Properties], change: Callable[[Properties], Properties]) -> list[Properties]:
    """An entry holds one strategy, under its kind."""
    return [{kind: change(strategy) for kind, strategy in entry.items()} for entry in entries]


def _without(properties: Properties, *names: str) -> Properties:
    return {name: value for name, value in properties.items() if name not in names}


def _reported(strategy: Properties) -> Properties:
    made = {"strategyId": _id_of(strategy), "status": "ACTIVE"}
    return {**_without(strategy, STRATEGY_WRITE_ONLY), **strategy.get(STRATEGY_WRITE_ONLY, {}), **made}


def _with_write_only(reported: Properties, inputs: Properties) -> Properties:
    """aws-native copies them back by list index, so an entry of another kind gains a strategy with no name."""
    entries = _each(reported[_STRATEGIES], dict)
    for entry, sent in zip(entries, inputs.get(_STRATEGIES, []), strict=False):
        for kind, strategy in sent.items():
            if STRATEGY_WRITE_ONLY in strategy:
                entry.setdefault(kind, {})[STRATEGY_WRITE_ONLY] = strategy[STRATEGY_WRITE_ONLY]
    return reported | {_STRATEGIES: entries}


def _pruned(actual: Any, old: Any) -> Any:
    """What the old inputs have at the same path. Lists are compared by index."""
    if isinstance(actual, list) and isinstance(old, list):
        return [_pruned(item, old[at] if at < len(old) else {}) for at, item in enumerate(actual)]
    if isinstance(actual, dict) and isinstance(old, dict):
        return {
            name: value if name == "tags" else _pruned(value, old[name])
            for name, value in actual.items()
            if name in old
        }
    return actual
