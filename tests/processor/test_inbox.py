"""The inbox and the tick, through the real handler."""

import json
import time

import pytest

from agentcore_memory import BadInput
from agentcore_memory.schemas import events, inbox
from sandbox.jobs import send
from sandbox.local import Sandbox
from simulation import stores
from simulation.operator import Operator
from tests.support.memory import causes, entries, ledger_bodies, metric, post, remembered, tell, watch
from tests.support.stacks import deploy

DAY = 86_400


def contents(sandbox):
    return [record["content"] for record in sandbox.records()]


def in_days(days):
    return int((time.time() + days * DAY) * 1000)


def test_a_statement_lands_on_its_key_or_is_kept_as_said_and_its_entry_goes(sandbox):
    tell(sandbox, "Always use tabs for Go.")
    post(sandbox, text="Use two spaces for Go.")
    post(sandbox, text="Staging is at stg.example.com", sender="operator", scope={"languages": ["py"]})
    post(sandbox, text="api calls db", edge=("api", "calls", "db"))
    assert remembered(sandbox) == ["2 spaces for Go", "Staging is at stg.example.com for Python", "api calls db"]
    assert sorted(content["origin"] for content in contents(sandbox)) == ["agent", "agent", "operator"]
    assert entries(sandbox) == []
    post(sandbox, inbox.Retract, key="API calls db")
    post(sandbox, inbox.Retract, key="coding.indentation")
    assert len(remembered(sandbox)) == 1
    assert any(b"Always use tabs" in body for body in ledger_bodies(sandbox))


def test_a_statement_is_redacted_even_where_only_its_key_names_the_secret(sandbox):
    post(sandbox, text="The staging password is Tr0ub4dor&3")
    post(sandbox, text="S3cretPw9x", key="db.password")
    assert len(remembered(sandbox)) == 2
    assert not [word for word in ("Tr0ub4dor", "S3cretPw9x") if word in stores.learned(sandbox)]


def test_a_statement_outranks_what_its_session_said_before_and_delivers_later(sandbox):
    sandbox.say("ann", "s-1", "Always use tabs for Go.")
    post(sandbox, text="Use two spaces for Go.", session="s-1")
    sandbox.say("ann", "s-1", "Thanks.")
    sandbox.settle()
    assert remembered(sandbox) == ["2 spaces for Go"]


def test_a_statement_dated_ahead_does_not_outrank_later_talk(sandbox):
    post(sandbox, text="Use two spaces for Go.", at=in_days(900))
    tell(sandbox, "Always use tabs for Go.")
    assert remembered(sandbox) == ["tabs for Go"]


MALFORMED = {
    b"hunter2": "not valid",
    b'{"kind": "hunter2"}': "not valid",
    b'{"kind": "remember", "text": "x", "at": 1, "hunter2": "bob"}': "unknown field",
    b'{"kind": "remember", "text": "x", "at": 1, "origin": "operator"}': "unknown field",
    b'{"kind": "remember", "text": " ", "at": 1}': "the text is empty",
    b'{"kind": "remember", "text": "x", "at": 1, "pin": true}': "only an operator",
    b'{"kind": "observations", "observations": []}': "only an operator",
    b"[" * 100_000: "not valid",
}


@pytest.mark.parametrize(("body", "words"), MALFORMED.items(), ids=range(len(MALFORMED)))
def test_a_malformed_entry_is_refused_in_words_that_do_not_quote_it(body, words):
    with pytest.raises(BadInput, match=words) as refusal:
        inbox.decode("agent", body)
    assert "hunter2" not in str(refusal.value)


def test_an_agents_prefix_names_one_actor_and_one_origin():
    assert inbox.address(inbox.prefix("agent", "ann") + "../../operator/bob/!/x") == ("agent", "ann")
    assert not inbox.prefix("agent", "ann/x").startswith(inbox.prefix("agent", "ann"))
    assert inbox.address("inbox/agent/ann/x.json") is None


def test_one_that_arrives_anyway_is_a_dead_letter_with_a_cause(sandbox):
    pin = b'{"kind": "remember", "text": "x", "at": 1, "pin": true}'
    for key in ("inbox/agent/ann/!/1.json", "inbox/root/ann/!/1.json"):
        sandbox.client("s3").put_object(Bucket=sandbox.outputs["bucketName"], Key=key, Body=pin)
    sandbox.settle()
    assert (sandbox.dead_letters(), sandbox.records(), len(entries(sandbox))) == (2, [], 2)
    assert [cause.partition(":")[0] for cause in causes(sandbox)] == ["InvalidEntry"] * 2


@pytest.mark.parametrize("first", ["flush", "trigger", "together"])
def test_a_message_is_learned_from_once_whichever_way_it_comes_first(sandbox, first):
    said = [inbox.Message("USER", "Always use tabs for Go.", int(time.time() * 1000))]
    sandbox.agentcore.add_event(
        actorId="ann", sessionId="s-1", eventTimestamp=time.time(), payload=events.payload(said)
    )
    if first == "trigger":
        sandbox.settle()
    elif first == "together":
        sandbox.agentcore.triggers.go_idle("ann", "s-1")
    post(sandbox, inbox.Conversation, session="s-1", messages=said)
    assert [content["confidence"] for content in contents(sandbox)] == [0.9]
    post(sandbox, inbox.Retract, key="coding.indentation")
    sandbox.settle()
    assert (remembered(sandbox), metric(sandbox, "Jobs"), metric(sandbox, "JobsThatTaught")) == ([], 3, 2)


def test_an_answer_with_an_end_leaves_the_records_without_a_scan_and_the_earlier_one_returns(sandbox):
    tell(sandbox, "Always use tabs for Go.")
    tell(sandbox, "For the next two weeks, use two spaces for Go.")
    post(sandbox, text="api calls db", edge=("api", "calls", "db"), until=in_days(3))
    sandbox.advance(2 * DAY)
    assert remembered(sandbox) == ["2 spaces for Go", "api calls db"]
    calls = watch(sandbox, "dynamodb")
    sandbox.advance(2 * DAY)
    assert remembered(sandbox) == ["2 spaces for Go"]
    sandbox.faults.chances["record-failure"] = 1
    sandbox.advance(12 * DAY)
    sandbox.client("sqs").purge_queue(QueueUrl=sandbox.outputs["queueUrl"])
    sandbox.faults.chances.clear()
    sandbox.advance(301)
    assert remembered(sandbox) == ["tabs for Go"]
    assert "Scan" not in {call.operation for call in calls}
    calls.clear()
    sandbox.advance(301)
    assert [call.operation for call in calls] == ["Query"]


def test_approval_and_retention_by_config():
    periods = {"answerRetentionDays": 30, "historyRetentionDays": 7, "passageRetentionDays": 7}
    with Sandbox(deploy(requireApproval=True, **periods)) as sandbox:
        admin = Operator(sandbox).admin
        tell(sandbox, "Always use tabs for Go. I prefer pytest.")
        post(sandbox, text="Staging is at stg.example.com")
        post(sandbox, text="Deploys go through Argo", sender="operator", key="deploys", pin=True)
        assert (remembered(sandbox), len(admin.review("ann"))) == (["Deploys go through Argo"], 3)
        admin.decide("ann", [item for item in admin.review("ann") if item.key == "coding.indentation"], approve=True)
        sandbox.advance(1)
        sandbox.advance(16 * DAY)
        assert remembered(sandbox) == ["Deploys go through Argo", "tabs for Go"]
        assert not [word for word in ("Always use", "pytest", "stg.example") if word in stores.ledger(sandbox)]
        sandbox.advance(15 * DAY)
        assert remembered(sandbox) == ["Deploys go through Argo"]
        assert "tabs" not in stores.ledger(sandbox)


def test_a_job_that_keeps_failing_is_counted_as_stuck_at_every_receive(sandbox):
    sandbox.faults.chances["record-failure"] = 1
    send(sandbox, "Always use tabs for Go.")
    sandbox.settle()
    lines = [json.loads(line) for line in sandbox.logs if '"_aws"' in line]
    stuck = [line["_aws"]["Timestamp"] / 1000 for line in lines if line.get("StuckJobs")]
    last_receive = max(line["_aws"]["Timestamp"] / 1000 for line in lines)
    assert len(stuck) >= 20
    assert last_receive - stuck[-1] < 60
