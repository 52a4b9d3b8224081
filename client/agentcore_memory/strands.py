"""Memory for a Strands agent. It needs the extra `strands`."""

from typing import Any

from strands import Agent
from strands.hooks import AfterInvocationEvent, BeforeInvocationEvent, MessageAddedEvent
from strands.middleware import InvokeModelContext, InvokeModelStage
from strands.plugins import Plugin
from strands.tools.tools import PythonAgentTool
from strands.types.content import Message, Messages
from strands.types.tools import ToolResult, ToolUse

from agentcore_memory.reading.block import DEFAULT_TOKENS
from agentcore_memory.schemas.events import MAX_TURN_CHARACTERS
from agentcore_memory.session import Session
from agentcore_memory.tools import Tool, tools


class MemoryPlugin(Plugin):
    """Puts what is recalled before each request, stores each turn, and gives the model the memory tools.

    With `flush`, each turn is learned from at once. Without `partial`, an outage of the memory fails the turn.
    """

    name = "agentcore-memory"

    def __init__(
        self,
        chat: Session,
        *,
        max_tokens: int = DEFAULT_TOKENS,
        partial: bool = True,
        with_tools: bool = True,
        flush: bool = False,
    ) -> None:
        super().__init__()
        self._chat, self._max_tokens, self._partial = chat, max_tokens, partial
        self._with_tools, self._flush = with_tools, flush
        self._opening: BeforeInvocationEvent | None = None
        self._awaited = False
        self._asked: Messages = []
        self._block = ""

    def init_agent(self, agent: Agent) -> None:
        agent.hooks.add_callback(BeforeInvocationEvent, self._begin)
        agent.hooks.add_callback(MessageAddedEvent, self._recall)
        agent.hooks.add_callback(AfterInvocationEvent, self._store)
        agent.add_middleware(InvokeModelStage.Input, self._show)
        if self._with_tools:
            agent.tool_registry.process_tools(list(map(self._tool, tools(self._chat.stack.outputs))))

    def _begin(self, event: BeforeInvocationEvent) -> None:
        """A further pass of one invocation was asked for by a hook, such as a goal loop, and not by the user."""
        context = event.invocation_context
        resumed = bool(context and self._opening and context is self._opening.invocation_context)
        self._opening, self._awaited, self._asked = event, not resumed, []

    async def _recall(self, event: MessageAddedEvent) -> None:
        """Only what enters the history was asked: an intervention may have masked the request, or denied it."""
        given = sum(map(_is_request, self._opening.messages or ())) if self._opening and self._awaited else 0
        if len(self._asked) < given and _is_request(event.message):
            self._asked.append(event.message)
            if len(self._asked) == given and (query := _text([event.message]).strip()):
                self._block = await self._chat.arecall(query, max_tokens=self._max_tokens, partial=self._partial)

    def _show(self, context: InvokeModelContext) -> InvokeModelContext:
        """In this call's copy of the messages, so that blocks do not pile up in the history."""
        requests = [message for message in context.messages if _is_request(message)]
        if self._block and requests:
            content = requests[-1]["content"]
            content.insert(next(n for n, part in enumerate(content) if "text" in part), {"text": self._block})
        return context

    async def _store(self, event: AfterInvocationEvent) -> None:
        """As the history holds them now, after any guardrail. One that it has dropped is as it last stood there."""
        held = {message.get("tracking_id"): message for message in event.agent.messages}
        asked, reply = (
            _text([held.get(message.get("tracking_id", ""), message) for message in messages])
            for messages in (self._asked[-1:], [event.result.message] if event.result else [])
        )
        await self._chat.aadd(asked, reply, keep_trying=self._partial)
        if self._flush:
            await self._chat.aflush(keep_trying=self._partial)

    def _tool(self, tool: Tool) -> PythonAgentTool:
        def call(use: ToolUse, *_: Any, **__: Any) -> ToolResult:
            answer = tool.call(self._chat, use["input"])
            return {"toolUseId": use["toolUseId"], "status": "success", "content": [{"text": answer}]}

        spec: Any = {"name": tool.name, "description": tool.description, "inputSchema": {"json": tool.schema}}
        return PythonAgentTool(tool.name, spec, call)


def _is_request(message: Message) -> bool:
    """Tool results also have the role `user`."""
    return message["role"] == "user" and any("text" in part for part in message["content"])


def _text(messages: Messages) -> str:
    parts = (part["text"] for message in messages for part in message["content"] if "text" in part)
    return "\n".join(parts)[:MAX_TURN_CHARACTERS]
