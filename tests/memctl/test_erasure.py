"""Erasure leaves nothing and harms nothing. The stores are searched, and the product is not asked."""

import json
import math
import time
import zlib
from unittest import mock

import pytest

from agentcore_memory import Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import inbox
from processor.admin import erasure
from processor.truth.observations import topic_id
from sandbox import functions
from sandbox.jobs import announce, message, payload, send, stage
from sandbox.local import Sandbox
from simulation import stores
from simulation.operator import Killed, Operator
from tests.support.memory import entries, post, put_record, remembered, tell
from tests.support.stacks import GRAPH, deploy

ADDRESS = "ann.lee@example.com"
both = pytest.mark.parametrize("key", [None, "coding.indentation"], ids=["actor", "key"])


@pytest.fixture
def sandbox():
    with Sandbox(deploy(graphId=GRAPH)) as running:
        yield running


def forget(operator, key=None, cells=None):
    owned = ActorRecords(operator, "ann")
    erasure.erase_key(owned, topic_id(key), cells) if key else erasure.erase_actor(owned, 120, lambda _: None)


def observation(key, **fields):
    at = int(time.time() * 1000)
    said = {
        "session": "s-1",
        "quote": f"Always send reports to {ADDRESS}.",
        "at": at,
        "earliest": at,
        "category": "fact",
    }
    return {"key": key, "window": [at, 0, at]} | said | fields


def test_an_ending_that_the_same_sentence_left_under_another_key_goes_too(sandbox):
    taught = [
        observation("practice.send.report.to", value=f"send reports to {ADDRESS}"),
        observation(f"avoid.{ADDRESS}", ends=True, everywhere=True, place=1),
        observation("reports", value="wanted", place=2),
    ]
    post(sandbox, inbox.Observations, sender="operator", observations=taught)
    forget(Operator(sandbox), "practice.send.report.to")
    assert ADDRESS not in stores.learned(sandbox)
    assert remembered(sandbox) == ["wanted"]


@pytest.mark.parametrize("sender", ["agent", "operator"])
def test_so_does_one_that_a_statement_left(sandbox, sender):
    post(sandbox, text="Use Poetry.", sender=sender)
    post(sandbox, inbox.Retract, key="coding.quotes")
    assert "avoid.poetry" in stores.ledger(sandbox)
    forget(Operator(sandbox), "tools.python_packages")
    assert "poetry" not in stores.learned(sandbox).lower()
    assert "coding.quotes" in stores.ledger(sandbox)


def test_a_payload_that_is_written_after_the_last_pass_is_deleted_by_the_processor(sandbox):
    late = payload(sandbox, "Always use tabs for Go.")
    sandbox.skip(1)
    forget(Operator(sandbox))
    notification = stage(sandbox, late)
    for _ in range(2):
        announce(sandbox, notification)
        sandbox.settle()
    assert "tabs" not in stores.learned(sandbox) + stores.raw(sandbox)
    assert sandbox.dead_letters() == 0


def test_what_the_forgotten_answer_had_ended_stays_ended(sandbox):
    tell(sandbox, "Never use tabs.")
    tell(sandbox, "From now on use tabs.")
    assert remembered(sandbox) == ["tabs"]
    forget(Operator(sandbox), "coding.indentation")
    assert remembered(sandbox) == []
    assert "From now on" not in stores.ledger(sandbox)


def test_reconcile_removes_such_an_item_of_format_1(sandbox):
    tell(sandbox, "I prefer pytest.")
    left = observation(f"avoid.{ADDRESS}", ends=True, everywhere=True, quote="")
    body = zlib.compress(json.dumps({"observations": [left], "version": 2}).encode())
    names = {"pk": {"S": "actor#ann"}, "sk": {"S": f"topic#{topic_id(left['key'])}"}}
    item = names | {"version": {"N": "2"}, "fmt": {"N": "1"}, "body": {"B": body}}
    sandbox.client("dynamodb").put_item(TableName=sandbox.outputs["tableName"], Item=item)
    assert [row["difference"] for row in Operator(sandbox).admin.reconcile("ann", mend=True)] == ["outdated"]
    assert ADDRESS not in stores.ledger(sandbox)
    assert remembered(sandbox) == ["pytest"]


@both
@pytest.mark.parametrize("point", range(10))
def test_a_job_that_races_it_and_then_fails_for_good_keeps_no_words(sandbox, key, point):
    operator, steps = Operator(sandbox), iter(range(1000))
    operator.inside_a_worker = True

    def race(call):
        if next(steps) == point:
            forget(operator, key)
        elif call.operation == "UpdateItem":  # the lease: it dies with its observations stored
            raise functions.Killed

    send(sandbox, "Always use tabs for Go. I prefer pytest.")
    sandbox.watchers.append(race)
    sandbox.advance()
    assert next(steps) > point
    assert "tabs" not in stores.ledger(sandbox)
    sandbox.watchers.clear()
    sandbox.settle()
    assert "tabs" not in stores.learned(sandbox)
    assert (remembered(sandbox), sandbox.dead_letters()) == (["pytest"] if key else [], 0)


def test_a_dead_letter_keeps_no_words_of_a_forgotten_key_and_still_teaches_the_rest(sandbox):
    sandbox.faults.chances["record-failure"] = 1
    notification = send(sandbox, "Always use tabs for Go. I prefer pytest.")
    sandbox.settle()
    sandbox.faults.chances.clear()
    forget(Operator(sandbox), "coding.indentation")
    assert "tabs" not in stores.learned(sandbox)
    announce(sandbox, notification)
    sandbox.settle()
    assert remembered(sandbox) == ["pytest"]
    assert "tabs" not in stores.learned(sandbox)


def test_an_edge_is_forgotten_after_a_kill_at_any_write(sandbox):
    operator = Operator(sandbox)
    for point in range(100):
        name = f"lib{point}x-api"
        tell(sandbox, f"{name} depends on service-b.")
        assert len(operator.graph.edges("ann")) == 1
        operator.die_at(point)
        try:
            forget(operator, f"{name} depends_on service-b")
            break
        except Killed:
            operator.die_at(math.inf)
            forget(operator, f"{name} depends_on service-b")
        assert name not in stores.learned(sandbox)
        assert operator.graph.edges("ann") == {}
    assert 5 < point < 99


def test_an_actor_who_was_erased_has_history_again(sandbox):
    tell(sandbox, "I prefer pytest.")
    forget(Operator(sandbox))
    sandbox.skip(30 * 86_400)
    history = [message("The password is Tr0ub4dor&3"), message("Which indentation do you prefer?", "ASSISTANT")]
    send(sandbox, "Tabs.", "Always log in with Tr0ub4dor&3 first.", historicalContext=history)
    sandbox.settle()
    assert "tabs" in remembered(sandbox)
    assert "Tr0ub4dor" not in stores.learned(sandbox)


@both
def test_a_correction_in_the_same_window_is_learned_and_what_came_before_is_not(sandbox, key):
    tell(sandbox, "Always use tabs for Go.")
    sandbox.say("ann", "s-2", "Always use tabs for Rust.")
    sandbox.skip(5)
    forget(Operator(sandbox), key)
    sandbox.skip(60)
    for text in ("From now on use two spaces for Go.", "Thanks."):
        sandbox.say("ann", "s-2", text)
    sandbox.settle()
    assert remembered(sandbox) == ["2 spaces for Go"]


@both
def test_a_statement_from_a_clock_that_is_ahead_does_not_come_back(sandbox, key):
    sandbox.say("ann", "s-1", "Always use tabs for Go.", at=time.time() + 5)
    late = payload(sandbox, "Always use tabs for Go.", at=time.time() + 5)
    post(sandbox, text="Use tabs for Rust.", at=int(time.time() * 1000) + 5000, process=False)
    forget(Operator(sandbox), key)
    announce(sandbox, stage(sandbox, late))
    sandbox.settle()
    assert (remembered(sandbox), entries(sandbox)) == ([], [])


def test_a_late_job_stores_no_words_in_a_forgotten_scope(sandbox):
    late = payload(sandbox, "Always use three spaces for Go.", session="s-0")
    tell(sandbox, "Always use tabs for Go and Rust.")
    forget(Operator(sandbox), "coding.indentation", [(("languages", "Go"),)])
    announce(sandbox, stage(sandbox, late))
    sandbox.settle()
    assert remembered(sandbox) == ["tabs for Rust"]
    assert not [words for words in ("spaces", "for Go") if words in stores.ledger(sandbox)]


def test_a_group_and_a_shared_namespace_are_left_whole_and_what_is_left_is_named(sandbox):
    post(sandbox, text="Deploys go through Argo", actor="team", sender="operator")
    post(sandbox, text="Staging is at stg.example.com", process=False)
    sandbox.say("ann", "s-1", "Hello.")
    for other, session in (("agent_default", "s-1"), ("session_s-1", "s-1"), ("agent_default", "s-9")):
        sandbox.say(other, session, "{}")
    put_record(sandbox, "/lore/", "Everyone's")
    sandbox.outputs["namespaces"] = sandbox.outputs["namespaces"] | {"Lore": "/lore/"}
    left = erasure.out_of_reach(ActorRecords(Operator(sandbox), "ann"))
    assert [
        words in place for words, place in zip(["Lore", "agent_default, session s-1", "session_s-1"], left, strict=True)
    ] == [True] * 3
    forget(Operator(sandbox))
    sandbox.settle()
    assert [record["namespace"] for record in sandbox.records()] == ["/custom/team/", "/lore/"]
    assert "stg.example" not in stores.learned(sandbox) + stores.raw(sandbox)


def test_repair_spares_another_actors_records_that_a_listing_returns(sandbox, monkeypatch):
    for actor in ("ann", "ann/x"):
        tell(sandbox, "I prefer pytest.", actor=actor)
    admin = Operator(sandbox).admin
    listed = admin.backend.store.listed
    monkeypatch.setattr(admin.backend.store, "listed", lambda namespace: listed(namespace, and_below=True))
    assert list(admin.reconcile("ann", mend=True)) == []
    assert remembered(sandbox, "ann/x") == ["pytest"]


@pytest.mark.parametrize("topic", ["", topic_id("coding.indentation")], ids=["actor", "key"])
def test_an_erasure_that_is_asked_for_twice_is_one_and_its_retry_spares_what_was_said_since(
    sandbox, monkeypatch, topic
):
    operator = Operator(sandbox)
    tell(sandbox, "Always use tabs for Go.")
    assert [erasure.ask(operator, id_, "ann", topic) for id_ in "ab"] == [("a", True), ("a", False)]
    with monkeypatch.context() as broken:
        broken.setattr(erasure, "_check_graph", mock.Mock(side_effect=Failure("the graph is down")))
        with pytest.raises(Failure):
            erasure.carry_out(operator, 900)
    sandbox.advance(1000)
    sandbox.say("ann", "later", "Always use two spaces for Go.")
    sandbox.settle()
    erasure.carry_out(operator, 900)
    assert (operator.admin.requests.is_done("ann", "a"), remembered(sandbox)) == (True, ["2 spaces for Go"])
    assert [event["sessionId"] for event in sandbox.agentcore.events.of("ann")][-1] == "later"
