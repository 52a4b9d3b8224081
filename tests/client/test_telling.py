"""A session's own statements, while the records lag."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from agentcore_memory import BadInput, Client
from agentcore_memory.schemas.receipts import Kept, Outcome
from agentcore_memory.tools import tools
from tests.client.fakes import FakeStack

MINE = {"origin": "agent", "source_sessions": ["s-1"]}


@pytest.fixture
def stack():
    return FakeStack(knownKeys={"coding.indentation": ["tabs"]})


@pytest.fixture
def chat(stack):
    return Client(stack).session("ann", "s-1", groups=["team"])


def values(chat, **context):
    return sorted(note.value or note.text for note in chat.notes(context=context))


def test_a_correction_shows_at_once_in_its_scope_only(stack, chat):
    stack.answer("indent", "tabs", {"languages": ["Go", "Python"]})
    chat.remember("4 spaces", key="Indent", scope={"languages": "py"})
    assert (values(chat, languages="Python"), values(chat, languages="Go")) == (["4 spaces"], ["tabs"])
    assert stack.sent[0].scope == {"languages": ["Python"]}


def test_without_receipts_it_stays_while_lists_lag_and_never_shows_twice(stack):
    chat, old = Client(stack).session("ann", "s-1", max_age=0), stack.answer("indent", "tabs")
    chat.remember("spaces", key="indent")
    assert values(chat) == ["spaces"]
    stack.pending.clear()
    new = stack.answer("indent", "spaces", **MINE)
    for listed in ([old], [old, new], [new], [old], []):
        stack.stored[:] = listed
        stack.time += 15
        assert values(chat) == ["spaces"]
    stack.time += 120
    assert values(chat) == []


def test_a_retraction_ends_narrower_answers_and_edges_and_uncovers_the_groups(stack, chat):
    stack.answer("indent", "tabs", {"languages": ["Go"]})
    stack.answer("indent", "spaces")
    stack.answer("indent", "team's", actor="team")
    edge = {"source": "api", "relationship": "depends_on", "target": "db", "format": 2, "source_sessions": []}
    stack.put("/graph/ann/relationships/", edge)
    chat.retract("indent", scope={"languages": "Go"})
    assert values(chat) == ["api depends_on db", "spaces"]
    chat.retract("indent")
    chat.retract("API depends on db")
    assert values(chat) == ["team's"]
    chat.remember("spaces", key="indent")
    assert values(chat) == ["spaces"]


@pytest.mark.parametrize("whose", ["ann", "team"])
def test_a_pin_is_neither_replaced_nor_ended(stack, chat, whose):
    stack.answer("indent", "pinned", actor=whose, pinned=True)
    chat.remember("spaces", key="indent")
    chat.remember("tabs", key="indent", scope={"languages": "Go"})
    assert values(chat, languages="Go") == ["pinned"]
    chat.retract("indent")
    assert values(chat) == ["pinned"]


def test_once_it_is_done_its_records_are_read_by_id_until_lists_have_caught_up():
    stack = FakeStack(receipts=True)
    chat, old = Client(stack).session("ann", "s-1"), stack.answer("indent", "tabs")
    chat.remember("Indent with four spaces.")
    assert '"Indent with four spaces." (agent, just now)' in chat.recall("x")
    stack.pending.clear()
    stack.stored.remove(old)
    new = stack.answer("indent", "4 spaces", **MINE)
    stack.receipt = lambda _: Outcome(stored=[Kept("indent", "4 spaces")], records={"CustomMemoryProcessor": [new.id]})
    listed, stack.listed = stack.listed, lambda path, **_: [old] * (path == old.namespace)
    assert values(chat) == ["4 spaces"]
    stack.calls.clear()
    assert (values(chat), stack.calls) == (["4 spaces"], [])
    stack.listed, stack.get, stack.time = listed, None, stack.time + 200
    assert values(chat) == ["4 spaces"]


def test_saying_the_same_again_shows_it_once(stack, chat):
    stack.answer("note.staging", "Staging is at stg.example.com")
    chat.remember("Staging is at stg.example.com.")
    chat.remember("Deploys go through Argo.")
    chat.remember("Deploys go through Argo.")
    assert values(chat) == ["Deploys go through Argo.", "Staging is at stg.example.com."]


def test_what_it_displaced_returns_at_its_end(stack, chat):
    stack.answer("deploys", "daily")
    chat.remember("frozen", key="deploys", until=timedelta(seconds=30))
    assert values(chat) == ["frozen"]
    stack.time += 31
    assert values(chat) == ["daily"]


@pytest.mark.parametrize("until", [" 2027-03-06t01:00+01:00", "2027-03-06 00:00", timedelta(days=4.5)])
def test_an_end_can_be_given_in_several_ways(stack, chat, until):
    chat.remember("frozen", until=until)
    assert stack.sent[0].until == datetime(2027, 3, 6, tzinfo=UTC).timestamp() * 1000


@pytest.mark.parametrize("until", ["2027-03-05", date(2027, 3, 5), "Friday"])
def test_a_day_holds_to_its_last_millisecond(stack, chat, until):
    chat.remember("frozen", until=until)
    assert stack.sent[0].until == datetime(2027, 3, 6, tzinfo=UTC).timestamp() * 1000 - 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": " "}, "empty"),
        ({"text": "x" * 1001}, "1,000 characters"),
        ({"text": "x", "until": "soonish"}, "2027-03-01"),
        ({"text": "x", "until": "2020-01-01"}, "already past"),
        ({"text": "x", "scope": {"projects": list(map(str, range(200)))}}, "limit is 128"),
    ],
)
def test_a_bad_statement_is_refused_before_it_is_sent(stack, chat, arguments, cause):
    with pytest.raises(BadInput, match=cause):
        chat.remember(**arguments)
    assert (stack.sent, values(chat)) == ([], [])


def test_threads_share_a_session_and_no_two_statements_tie(stack, chat):
    def turn(n):
        chat.remember(f"value{n}", key=f"key{n}")
        return chat.recall(f"key{n}")

    with ThreadPoolExecutor(8) as pool:
        assert all(f"= value{n}" in block for n, block in enumerate(pool.map(turn, range(40))))
    assert len({entry.at for entry in stack.sent}) == 40
    assert stack.calls.count(("list", "/custom/ann/")) == 1


def test_the_loop_runs_while_a_recall_is_awaited(stack, chat):
    loop_ran, listed = threading.Event(), stack.listed
    stack.answer("a", "found")
    stack.listed = lambda *args, **kwargs: listed(*args, **kwargs) if loop_ran.wait(10) else []

    async def main():
        asyncio.get_running_loop().call_soon(loop_ran.set)
        return await chat.arecall("x")

    assert "found" in asyncio.run(main())


def test_a_dimension_without_a_value_neither_limits_a_statement_nor_unsets_the_context(stack):
    chat = Client(stack).session("ann", "s-1", context={"languages": "Go"})
    chat.remember("vim", key="editor", scope={"languages": [], "projects": " "})
    chat.remember("black", key="formatter", scope={"languages": "Python"})
    assert [(note.value, note.scope) for note in chat.notes(context={"languages": []})] == [("vim", {})]


def test_the_tools_tell_the_model_what_came_of_a_call(stack, chat):
    recall, remember, retract = tools(stack.outputs)
    stack.answer("region", "eu", actor="team", pinned=True)
    assert "coding.indentation (tabs)" in remember.schema["properties"]["key"]["description"]
    assert 'pinned "region = eu"' in remember.call(chat, {"text": "us", "key": "region"})
    assert "gives no receipts" in remember.call(chat, {"text": "vim", "key": "editor", "scope": None})
    assert "editor = vim" in recall.call(chat, {"query": "x"})
    assert retract.call(chat, {"key": "editor"}) == "Ended."
    assert "no note has that key" in retract.call(chat, {"key": "editor"})
    with pytest.raises(BadInput, match="the key is empty"):
        retract.call(chat, {"key": " "})
    with pytest.raises(BadInput, match="unknown field `actor`"):
        remember.call(chat, {"text": "x", "actor": "bob"})


@pytest.mark.parametrize(
    ("arguments", "key", "scope"),
    [
        *(
            ({"key": blank, "until": blank, "replaces": blank, "scope": blank}, None, {})
            for blank in ("null", " None", "")
        ),
        *(({"scope": {"projects": value}}, None, {}) for value in (["null"], ["*"], ["All"], "any", [], None, [None])),
        *(({"scope": value}, None, {}) for value in ("{}", [], "*")),
        ({"scope": '{"languages": ["py"], "projects": ["all"]}'}, None, {"languages": ["Python"]}),
        ({"key": 7, "scope": {"projects": [2027, "null"]}, "replaces": "[]"}, "7", {"projects": ["2027"]}),
    ],
)
def test_a_tool_takes_arguments_as_models_write_them(stack, chat, arguments, key, scope):
    tools(stack.outputs)[1].call(chat, {"text": 120} | arguments)
    [entry] = stack.sent
    assert (entry.text, entry.key, entry.scope, entry.until, entry.replaces) == ("120", key, scope, None, [])


def test_none_is_an_answer_and_a_broken_scope_is_refused(stack, chat):
    remember = tools(stack.outputs)[1]
    remember.call(chat, {"text": "none", "key": "allergies"})
    assert stack.sent[0].text == "none"
    with pytest.raises(BadInput, match="the arguments are"):
        remember.call(chat, {"text": "x", "scope": '{"languages": '})
