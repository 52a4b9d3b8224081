"""A Memory that exists already. An update drops whatever the program does not restate, so all of it is restated."""

from dataclasses import dataclass
from typing import Any, Self

import pulumi
import pulumi_aws_native as native

from components.config import MemoryConfig


@dataclass(frozen=True)
class Adopted:
    config: MemoryConfig
    found: native.bedrockagentcore.GetMemoryResult

    @classmethod
    def look_up(cls, config: MemoryConfig, parent: pulumi.Resource) -> Self | None:
        """At every run, so that what is kept now stays."""
        if not config.import_memory_arn:
            return None
        found = native.bedrockagentcore.get_memory(config.import_memory_arn, pulumi.InvokeOptions(parent=parent))
        days = int(found.event_expiry_duration or 0)
        if days > config.event_expiry_days and "eventExpiryDays" not in config.allow_data_loss:
            raise pulumi.RunError(
                f"the adopted Memory keeps events for {days} days, and eventExpiryDays is {config.event_expiry_days}; "
                f"set it to {days}, or to shorten it on purpose add eventExpiryDays to allowDataLoss"
            )
        return cls(config, found)

    def kept_in(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """The Memory's inputs, with what it has now wherever they are silent. `indexed_keys` is a map here."""
        found = self.found
        return inputs | {
            "description": found.description or inputs["description"],
            "memory_strategies": [
                {kind: self._kept_by(strategy["name"]) | strategy for kind, strategy in entry.items()}
                for entry in inputs["memory_strategies"]
            ],
            "indexed_keys": {key["key"]: key["type"] for key in found.indexed_keys or ()} | inputs["indexed_keys"],
            "namespace_keys": self._unless_dropped("namespaceKeys", found.namespace_keys),
            "stream_delivery_resources": inputs["stream_delivery_resources"]
            or self._unless_dropped("streamArn", found.stream_delivery_resources),
            "tags": {**(self._unless_dropped("tags", found.tags) or {}), **(inputs["tags"] or {})} or None,
        }

    def refusal_on_a_deployed_stack(self, role_arn: str | None) -> str | None:
        """Pulumi would replace the stack's Memory, past `protect`. Only one that runs under its role is that Memory."""
        if role_arn == self.found.memory_execution_role_arn:
            return None
        return (
            "importMemoryArn names another Memory than the one that this stack has deployed, which adopting would "
            "delete or orphan. Adopt it into a new stack, and move records there with `memctl export` and "
            "`memctl restore`. Otherwise set importMemoryArn and memoryName back"
        )

    def _kept_by(self, name: str) -> dict[str, Any]:
        entries = self.found.memory_strategies or ()
        strategy: Any = next(
            (one for entry in entries for one in entry.values() if one and one.get("name") == name), {}
        )
        days = self._unless_dropped("managedRecordExpiryDays", strategy.get("record_expiry_duration_days"))
        kept = {
            "memory_record_schema": self._unless_dropped(name, strategy.get("memory_record_schema")),
            "record_expiry_specification": days and {"record_expiry_duration_days": days},
        }
        return {setting: value for setting, value in kept.items() if value}

    def _unless_dropped(self, name: str, value: Any) -> Any:
        return None if name in self.config.allow_data_loss else value
