"""What the providers `aws` and `aws-native` would answer. Both the mocks and the Pulumi CLI get their answers here."""

from collections.abc import Mapping, MutableMapping
from typing import Any

from sandbox.stand_ins.memory import Memories
from sandbox.stand_ins.place import Place, Properties, Refusal
from sandbox.stand_ins.plain import Plain

__all__ = ["MEMORY", "Cloud", "Place", "Properties", "Refusal"]

MEMORY = "aws-native:bedrockagentcore:Memory"


class Cloud:
    """Only Memories are kept. Any other resource is whatever Pulumi's state says that it is."""

    def __init__(self, place: Place, memories: MutableMapping[str, Properties]) -> None:
        self._place, self._memories = place, Memories(place, memories)

    def of(self, type_: str) -> Memories | Plain:
        return self._memories if type_ == MEMORY else Plain(self._place, type_)

    def invoke(self, token: str, arguments: Mapping[str, Any]) -> Properties:
        if token == "aws-native:bedrockagentcore:getMemory":
            return self._memories.get(arguments["memoryArn"])
        region, partition, account = self._place
        return {"region": region, "name": region, "partition": partition, "accountId": account}
