"""Memory for a LangGraph agent. It needs the extra `langgraph`."""

from collections.abc import Mapping, Sequence
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.config import get_config
from langgraph.graph import MessagesState

from agentcore_memory.client import Client
from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.block import DEFAULT_TOKENS
from agentcore_memory.schemas.events import MAX_TURN_CHARACTERS
from agentcore_memory.session import Session
from agentcore_memory.tools import Tool, tools


class GraphMemory:
    """One serves a graph's every run, whose `configurable` has `actor_id` and `thread_id`, as for AWS's checkpointer.

    It may also have `groups` and `context`. `options` are for `Client.session`. With `flush`, each turn is learned
    from at once. Without `partial`, an outage of the memory fails the run.
    """

    def __init__(
        self,
        client: Client,
        *,
        max_tokens: int = DEFAULT_TOKENS,
        partial: bool = True,
        flush: bool = False,
        **options: Any,
    ) -> None:
        self._client, self._options = client, options
        self._max_tokens, self._partial, self._flush = max_tokens, partial, flush

    @property
    def session(self) -> Session:
        """Of the run under way."""
        run = get_config().get("configurable", {})
        if not (run.get("actor_id") and run.get("thread_id")):
            raise BadInput('run the graph with {"configurable": {"actor_id": "ann", "thread_id": "s-1"}}')
        options = self._options | {name: run[name] for name in ("groups", "context") if name in run}
        return self._client.session(str(run["actor_id"]), str(run["thread_id"]), **options)

    @property
    def tools(self) -> list[BaseTool]:
        return list(map(self._tool, tools(self._client.stack.outputs)))

    def prompt(self, state: MessagesState) -> list[BaseMessage]:
        """The messages for the model, with what is recalled before the last request. The state stays as it is."""
        messages: list[BaseMessage] = list(state["messages"])
        if (place := _last_request(messages)) is not None and (query := messages[place].text.strip()):
            request = messages[place]
            if block := self.session.recall(query, max_tokens=self._max_tokens, partial=self._partial):
                parts = (
                    [{"type": "text", "text": request.content}] if isinstance(request.content, str) else request.content
                )
                messages[place] = request.model_copy(update={"content": [{"type": "text", "text": block}, *parts]})
        return messages

    def store(self, state: MessagesState) -> Mapping[str, Any]:
        """A node for the end of a turn. It stores the request and the last reply as text, which can be learned from."""
        messages, chat = state["messages"], self.session
        if (place := _last_request(messages)) is not None:
            reply = next((m.text for m in reversed(messages[place:]) if isinstance(m, AIMessage)), "")
            chat.add(messages[place].text[:MAX_TURN_CHARACTERS], reply[:MAX_TURN_CHARACTERS], keep_trying=self._partial)
            if self._flush:
                chat.flush(keep_trying=self._partial)
        return {}

    def _tool(self, tool: Tool) -> BaseTool:
        def call(**arguments: Any) -> str:
            chat = self.session
            try:
                return tool.call(chat, arguments)
            except (Failure, BotoCoreError, ClientError) as error:
                raise ToolException(str(error)) from None

        return StructuredTool(
            name=tool.name, description=tool.description, args_schema=tool.schema, func=call, handle_tool_error=True
        )


def _last_request(messages: Sequence[BaseMessage]) -> int | None:
    """LangChain marks a message that it writes in the user's role, such as a summary, with `lc_source`."""
    human = ((n, message) for n, message in enumerate(messages) if isinstance(message, HumanMessage))
    return max((n for n, message in human if "lc_source" not in message.additional_kwargs), default=None)
