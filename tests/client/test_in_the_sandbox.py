"""The client with the real processor. Each test has an actor of its own in one sandbox."""

import asyncio
import json
import uuid
from datetime import timedelta

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from mcp import Client as McpClient
from strands import Agent
from strands.hooks import BeforeInvocationEvent, BeforeModelCallEvent
from strands.vended_plugins.goal import GoalLoop

from agentcore_memory import BadInput, Client
from agentcore_memory.langgraph import GraphMemory
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import inbox
from agentcore_memory.strands import MemoryPlugin
from examples.scripted_model import ScriptedModel
from memctl import Stack
from memory_api.mcp_server import server
from processor.admin import erasure
from processor.truth.observations import topic_id
from sandbox.local import Sandbox
from sandbox.protocol import ServiceError
from tests.support.memory import remembered, said
from tests.support.stacks import deploy


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(deploy()) as running:
        yield running


@pytest.fixture(scope="module")
def stack(sandbox):
    return Stack(sandbox.outputs)


@pytest.fixture
def memory(stack):
    return Client(stack)


@pytest.fixture
def actor():
    return f"ann-{uuid.uuid4().hex[:8]}"


def texts(chat):
    return sorted(note.text for note in chat.notes())


def pin(sandbox, stack, actor, key, text):
    entry = inbox.Remember(at=round(stack.now() * 1000), key=key, text=text, pin=True)
    stack.send(inbox.Address("operator", actor), entry)
    sandbox.advance(1)


@pytest.mark.parametrize("trigger_first", [False, True])
def test_flush_learns_now_and_the_trigger_adds_nothing(sandbox, stack, memory, actor, trigger_first):
    chat = memory.session(actor, "s-1")
    chat.add(user="Use tabs for Go.", assistant="Noted.")
    assert texts(chat) == []
    if trigger_first:
        sandbox.settle()
    Client(stack).session(actor, "s-1").flush(wait=5)  # from another process
    chat.flush(wait=5)
    [note] = chat.search("indentation")
    assert (note.key, note.value, note.scope) == ("coding.indentation", "tabs", {"languages": ["Go"]})
    sandbox.settle()
    assert memory.session(actor).search("indentation") == [note]
    [story] = [story for story in stack.admin.stories(actor).values() if story.current]
    assert len(story.history) == 1


def test_a_second_flush_sends_what_is_new_with_the_question_before_it(sandbox, stack, memory, actor, monkeypatch):
    chat, sent, send = memory.session(actor), [], stack.send
    monkeypatch.setattr(stack, "send", lambda to, entry: sent.append(entry) or send(to, entry))
    chat.add("Hello \ud83d", "Which indentation do you want?")
    chat.flush()
    chat.flush()
    chat.add("Tabs, always.")
    chat.flush()
    assert [[message.text for message in entry.messages] for entry in sent][1:] == [["Tabs, always."]]
    assert sent[1].history == sent[0].messages
    with pytest.raises(BadInput, match="500,001 characters"):
        chat.add("x" * 500_001)


def test_a_session_sees_its_statements_before_and_after_the_records_do(sandbox, memory, actor, monkeypatch):
    memory.session(actor).remember("Use tabs.")
    sandbox.advance(200)
    monkeypatch.setitem(sandbox.faults.chances, "lag", 1)
    chat = memory.session(actor)
    chat.remember("Use four spaces.")
    chat.remember("vim", key="editor")
    assert texts(chat) == ["Use four spaces.", "editor = vim"]
    for step in (5, 60, 200):
        sandbox.advance(step)
        assert texts(chat) == ["coding.indentation = 4 spaces (Use four spaces.)", "editor = vim"]
    chat.retract("editor")
    for step in (0, 30, 200):
        sandbox.advance(step)
        assert texts(chat) == ["coding.indentation = 4 spaces (Use four spaces.)"]


@pytest.mark.parametrize("lag", [False, True])
@pytest.mark.parametrize("command", ["forget", "retract", "replace"])
def test_what_a_session_told_goes_when_an_operator_ends_it(sandbox, stack, memory, actor, monkeypatch, command, lag):
    if lag:
        monkeypatch.setitem(sandbox.faults.chances, "lag", 1)
    chat = memory.session(actor, max_age=0)
    [kept] = chat.remember("I take metformin.").stored
    assert "metformin" in chat.recall("x")
    sandbox.advance(1)
    if command == "forget":
        erasure.erase_key(ActorRecords(stack, actor), topic_id(kept.key), None)
    elif command == "retract":
        stack.send(inbox.Address("operator", actor), inbox.Retract(at=round(stack.now() * 1000), key=kept.key))
    else:
        pin(sandbox, stack, actor, kept.key, "Takes nothing")
    sandbox.advance(1)
    assert "= I take metformin" not in chat.recall("x")


def test_the_earlier_answer_returns_after_an_end(sandbox, memory, actor):
    chat = memory.session(actor)
    chat.remember("daily", key="deploys")
    chat.remember("frozen", key="deploys", until=timedelta(hours=1))
    sandbox.advance(3500)
    assert texts(chat) == ["deploys = frozen"]
    sandbox.skip(101)
    assert "deploys = frozen" not in texts(chat)
    sandbox.advance(900)
    assert texts(chat) == ["deploys = daily"]


class ToolUser(ScriptedModel):
    """Calls `remember` once badly and once well, then answers."""

    def __init__(self):
        self.prompts = []
        self.calls = [{"text": "x", "actor": "bob"}, {"text": "vim", "key": "editor"}]

    async def stream(self, messages, *args, **kwargs):
        self.prompts.append(json.dumps(messages, default=str))
        if not self.calls:
            async for event in super().stream(messages):
                yield event
            return
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockStart": {"start": {"toolUse": {"name": "remember", "toolUseId": uuid.uuid4().hex}}}}
        yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(self.calls.pop(0))}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use"}}


def test_a_strands_agent_has_tools_and_one_block_and_stores_only_the_talk(sandbox, stack, memory, actor):
    chat, model = memory.session(actor), ToolUser()
    agent = Agent(model=model, plugins=[MemoryPlugin(chat)], callback_handler=None)
    for request in ("One.", "Two.", "Three."):
        agent(request)
    assert "unknown field `actor`" in model.prompts[1]
    assert model.prompts[-1].count('editor = vim\\" (agent') == 1
    assert "user_memory" not in json.dumps(agent.messages, default=str)
    assert said(chat)[:3] == [("USER", "One."), ("ASSISTANT", "Noted."), ("USER", "Two.")]
    sandbox.advance()
    assert remembered(sandbox, actor) == ["vim"]


def test_what_a_guardrail_redacts_is_not_stored(stack, memory, actor):
    class Guarded(ScriptedModel):
        async def stream(self, messages, *args, **kwargs):
            yield {"redactContent": {"redactUserContentMessage": "[blocked]"}}
            async for event in super().stream(messages):
                yield event

    chat = memory.session(actor)
    Agent(model=Guarded(), plugins=[MemoryPlugin(chat)], callback_handler=None)("Something bad.")
    assert said(chat) == [("USER", "[blocked]"), ("ASSISTANT", "Noted.")]


def masked(message):
    return message | {"content": [{"text": "My card is ****."}]}


def mask_the_input(event: BeforeInvocationEvent):
    event.messages = list(map(masked, event.messages))


def mask_the_history(event: BeforeModelCallEvent):
    event.agent.messages[-1] = masked(event.agent.messages[-1])


def deny(event: BeforeInvocationEvent):
    event.cancel = "DENIED"


@pytest.mark.parametrize("hook", [mask_the_input, mask_the_history, deny])
def test_what_an_intervention_masks_or_denies_is_not_stored(memory, actor, hook):
    chat = memory.session(actor)
    agent = Agent(model=ScriptedModel(), plugins=[MemoryPlugin(chat)], callback_handler=None)
    agent.add_hook(hook)
    agent("My card is 4242.")
    assert [text for role, text in said(chat) if role == "USER"] == ["My card is ****."] * (hook is not deny)


def test_a_goal_loops_feedback_is_not_the_users(memory, actor):
    chat, verdicts = memory.session(actor), iter([{"passed": False, "feedback": "Always use tabs."}, True, True])
    plugins = [MemoryPlugin(chat), GoalLoop(lambda *_, **__: next(verdicts), max_attempts=3)]
    agent = Agent(model=ScriptedModel(), plugins=plugins, callback_handler=None)
    agent("One.")
    agent("Two.")
    assert "Always use tabs." in json.dumps(agent.messages, default=str)
    assert [text for role, text in said(chat) if role == "USER"] == ["One.", "Two."]


def test_a_graph_stores_what_its_state_holds_and_not_what_it_wrote_itself(memory, actor):
    def guard(state):
        feedback = HumanMessage("Always use tabs.", additional_kwargs={"lc_source": "critic"})
        return {"messages": [HumanMessage("My card is ****.", id=state["messages"][0].id), feedback, AIMessage("Ok.")]}

    builder = StateGraph(MessagesState).add_node(guard).add_node(GraphMemory(memory).store)
    graph = builder.add_edge(START, "guard").add_edge("guard", "store").compile()
    graph.invoke({"messages": ["My card is 4242."]}, {"configurable": {"actor_id": actor, "thread_id": "t"}})
    assert said(memory.session(actor, "t")) == [("USER", "My card is ****."), ("ASSISTANT", "Ok.")]


def test_a_graph_has_tools_for_the_actor_of_its_run(sandbox, stack, memory, actor):
    calls = [
        {"name": "remember", "id": str(n), "args": {"text": text, "key": "editor"}}
        for n, text in enumerate(["", "vim"])
    ]
    model, graphs = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=calls), "Done."])), GraphMemory(memory)
    builder = StateGraph(MessagesState).add_node(
        "model", lambda state: {"messages": [model.invoke(graphs.prompt(state))]}
    )
    builder.add_node("tools", ToolNode(graphs.tools)).add_node(graphs.store).add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", "__end__": "store"})
    graph, request = builder.add_edge("tools", "model").compile(), {"messages": [HumanMessage("Hello.")]}
    state = asyncio.run(graph.ainvoke(request, {"configurable": {"actor_id": actor, "thread_id": "t-1"}}))
    assert [message.status for message in state["messages"][2:4]] == ["error", "success"]
    assert said(memory.session(actor, "t-1")) == [("USER", "Hello."), ("ASSISTANT", "Done.")]
    sandbox.advance()
    assert remembered(sandbox, actor) == ["vim"]
    with pytest.raises(BadInput, match="actor_id"):
        graph.invoke(request)


def over_mcp(stack, chat, *calls):
    async def talk():
        async with McpClient(server(stack, chat)) as client:
            return [await client.call_tool(*call) for call in calls]

    return [(result.is_error, result.content[0].text) for result in asyncio.run(talk())]


def test_mcp_recalls_and_explains_the_actors_notes_and_their_groups(sandbox, stack, memory, actor):
    pin(sandbox, stack, f"{actor}-team", "region", "eu-west-1")
    chat = memory.session(actor, groups=[f"{actor}-team"])
    told = over_mcp(
        stack, chat, ("remember", {"text": "vim", "key": "editor"}), ("remember", {"text": "x", "actor": "b"})
    )
    assert [failed for failed, _ in told] == [False, True]
    sandbox.advance()
    asked = [("recall", {"query": "x"}), ("why", {"key": "editor"}), ("why", {"key": "region"}), ("why", {"key": "zz"})]
    (_, block), (_, own), (_, teams), unknown = over_mcp(stack, chat, *asked)
    assert block.index("eu-west-1") < block.index("editor = vim")
    assert 'current, origin agent: "vim"' in own
    assert f"of group {actor}-team" in teams
    assert unknown == (True, f"{actor} has no memory 'zz'; there are: editor")


def test_why_says_plainly_when_the_role_does_not_allow_it(sandbox, stack, memory, actor, monkeypatch):
    def deny(_):
        raise ServiceError(403, "AccessDeniedException", "no")

    monkeypatch.setitem(sandbox.gateway.services, "dynamodb", deny)
    [(failed, text)] = over_mcp(stack, memory.session(actor), ("why", {"key": "editor"}))
    assert failed
    assert "this role may not read the history" in text


def test_tools_that_change_memory_say_that_they_may_end_something(stack, memory, actor):
    async def listed():
        async with McpClient(server(stack, memory.session(actor))) as client:
            return (await client.list_tools()).tools

    assert [tool.name for tool in asyncio.run(listed()) if tool.annotations.destructive_hint] == ["remember", "retract"]
