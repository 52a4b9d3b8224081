"""A memory that is silent, down or answered for by something else does not stop the agent."""

import json
import threading
from datetime import UTC, datetime

import pytest
from botocore.exceptions import ClientError
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, MessagesState, StateGraph
from strands import Agent
from werkzeug import Response

from agentcore_memory import Client, Failure, outbox
from agentcore_memory.langgraph import GraphMemory
from agentcore_memory.schemas import events
from agentcore_memory.schemas.inbox import Message
from agentcore_memory.strands import MemoryPlugin
from examples.scripted_model import ScriptedModel
from sandbox.protocol import ServiceError
from tests.client.fakes import FakeStack
from tests.support.memory import said


def test_a_partial_recall_leaves_what_is_silent_behind_and_has_it_at_the_next_turn():
    stack, answered = FakeStack(), threading.Event()
    stack.answer("editor", "vim")
    stack.answer("region", "eu", actor="team")
    listed, chat = stack.listed, Client(stack).session("ann", groups=["team"])
    stack.listed = lambda path, **how: listed(path, **how) if "team" not in path or answered.wait() else []
    stack.is_pending = lambda _: answered.wait()
    chat.remember("Argo", key="deploys")
    for _ in range(2):
        block = chat.recall("x", partial=True, timeout=1)
        assert ["vim" in block, "Argo" in block, "could not read group team" in block] == [True] * 3
    answered.set()
    assert "region = eu" in chat.recall("x", partial=True, timeout=60)
    assert stack.calls.count(("list", "/custom/team/")) == 1


def test_a_partial_recall_does_not_wait_behind_another_thread():
    stack, reading, answered = FakeStack(), threading.Event(), threading.Event()
    stack.listed = lambda *_, **__: reading.set() or (answered.wait() and [])
    chat = Client(stack).session("ann")
    (patient := threading.Thread(target=chat.recall, args=["x"])).start()
    reading.wait()
    assert "Incomplete" in chat.recall("x", partial=True, timeout=0.1)
    answered.set()
    patient.join()


def strands_turns(client):
    agent = Agent(model=ScriptedModel(), plugins=[MemoryPlugin(client.session("ann", "s"))], callback_handler=None)
    return lambda request: str(agent(request)).strip()


def graph_turns(client):
    memory = GraphMemory(client, flush=True)
    builder = StateGraph(MessagesState).add_node("model", lambda _: {"messages": [AIMessage("Noted.")]})
    graph = builder.add_node(memory.store).add_edge(START, "model").add_edge("model", "store").compile()
    run = {"configurable": {"actor_id": "ann", "thread_id": "s"}}
    return lambda request: graph.invoke({"messages": [HumanMessage(request)]}, run)["messages"][-1].text


@pytest.mark.parametrize("adapter", [strands_turns, graph_turns])
def test_a_turn_outlasts_an_outage_and_is_stored_once(sandbox, adapter, caplog):
    client, serve = Client(sandbox.outputs), sandbox.gateway.services["bedrock-agentcore"]

    def stores_and_fails(request):
        if request.path.endswith("/events"):
            serve(request)
        raise ServiceError(503, "ServiceUnavailable", "down")

    turn = adapter(client)
    sandbox.gateway.services["bedrock-agentcore"] = stores_and_fails
    assert [turn("A secret."), turn("Two.")] == ["Noted."] * 2
    assert "will be sent when it is back" in caplog.text
    assert "secret" not in "".join(r.getMessage() for r in caplog.records if r.name == "agentcore_memory")
    sandbox.gateway.services["bedrock-agentcore"] = serve
    turn("Three.")
    while not client._outbox.drain():
        pass
    assert [text for role, text in said(client.session("ann", "s")) if role == "USER"] == [
        "A secret.",
        "Two.",
        "Three.",
    ]


def test_what_waits_is_bounded_in_number_and_time(monkeypatch, caplog):
    box, sent, down = outbox.Outbox(), [], threading.Event()

    def write(name):
        if down.is_set() or name == "doomed":
            raise ClientError({"Error": {"Code": "ThrottledException"}}, "CreateEvent")
        sent.append(name)

    monkeypatch.setattr(outbox, "MAX_WAITING", 2)
    down.set()
    for name in "abc":
        box.put(lambda name=name: write(name))
    down.clear()
    while not box.drain():
        pass
    monkeypatch.setattr(outbox, "KEPT_SECONDS", 0)
    box.put(lambda: write("doomed"))
    assert (sent, caplog.text.count("a turn was not stored")) == (["a", "b"], 2)


def test_a_web_page_for_a_reply_is_named_as_one(sandbox):
    for service in ("bedrock-agentcore", "s3"):
        sandbox.gateway.services[service] = lambda _: Response("<html>Sign in</html>", mimetype="text/html")
    chat = Client(sandbox.outputs).session("ann")
    for call in (chat.recall, chat.add, chat.remember):
        with pytest.raises(Failure, match="answered with a web page"):
            call("x")
    assert "Incomplete" in chat.recall("x", partial=True)


@pytest.mark.parametrize(("newest_first", "since", "read"), [(True, 0, 2), (True, 9_990_000, 1), (False, 0, 100)])
def test_a_flush_reads_only_the_end_of_a_long_session(newest_first, since, read):
    def page(number):
        pages.append(number)
        seconds = range(number * 100 + 1, number * 100 + 101)
        stored = ((datetime.fromtimestamp(n, UTC), [Message("USER", "x", n * 1000)]) for n in seconds)
        return [{"eventId": "", "eventTimestamp": at, "payload": events.payload(m)} for at, m in stored][::step]

    pages, step = [], -1 if newest_first else 1
    found = events.latest(map(page, range(100)[::step]), 100, since, 4)
    assert (len(pages), found[-1].at) == (read, 10_000_000)


@pytest.mark.parametrize("flush", [False, True])
def test_a_long_turn_is_stored_in_parts_and_read_as_one(sandbox, flush):
    chat = Client(sandbox.outputs).session("ann")
    text = f"```\n{'日本語のログ。' * 6000}\nAlways use spaces for Go.\n{'log line ' * 9000}\n```\nUse tabs for Python."
    chat.add(text, "Noted.")
    parts = [part for role, part in said(chat) if role == "USER"]
    assert ("".join(parts), len(parts), max(len(part.encode()) for part in parts) <= 100_000) == (text, 3, True)
    chat.flush(wait=5) if flush else sandbox.settle()
    assert [record["content"]["value"] for record in sandbox.records()] == ["tabs"]


def test_the_stamps_have_the_fields_of_a_checkpointers_channel():
    """As langgraph-checkpoint-aws 1.3 defines `ChannelDataEvent`."""
    blob = json.loads(events.payload([Message("USER", "x", 1)])[0]["blob"])
    assert blob["event_type"] == "channel_data"
    assert all(isinstance(blob[name], str) for name in ("channel", "version", "thread_id"))
    assert "value" in blob
