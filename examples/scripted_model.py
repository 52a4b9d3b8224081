"""A Strands model that needs no account: it prints the prompt that it was given, and answers "Noted."."""

from collections.abc import AsyncGenerator
from typing import Any

from strands.models import Model
from strands.types.content import Messages
from strands.types.streaming import StreamEvent


class ScriptedModel(Model):
    def get_config(self) -> dict[str, Any]:
        return {}

    def update_config(self, **model_config: Any) -> None:
        """It has no settings."""

    def structured_output(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("the script has only text")

    async def stream(self, messages: Messages, *args: Any, **kwargs: Any) -> AsyncGenerator[StreamEvent, None]:
        print("The model is given:", *(block.get("text", "") for block in messages[-1]["content"]), sep="\n")
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": "Noted."}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}
