"""The real handler, in the sandbox, against each fault."""

import itertools
import time
from collections import Counter

import pytest
from msgspec.structs import replace

import simulation
from memctl import Stack
from processor.errors import ActorBusy
from processor.publishing.writer import Writer
from processor.truth.observations import topic_id
from sandbox.faults import FAULTS, Faults
from sandbox.jobs import announce, send
from sandbox.local import Sandbox
from sandbox.protocol import ServiceError
from tests.support.memory import after_a_create, causes, kill_at, metric, remembered, tell, watch
from tests.support.stacks import deploy

BEFORE = "Always use tabs for Go. service-a depends on service-b."
CHANGE = "From now on use two spaces for Go. service-a no longer depends on service-b. service-a calls service-c."
AFTER = ["2 spaces for Go", "service-a calls service-c"]


def test_a_simulation_with_every_fault_leaves_nothing_wrong():
    struck = Counter()
    for seed in range(12):
        verdict, faults = simulation.simulate(deploy(**simulation.CONFIG), seed)
        assert not any(verdict), f"seed {seed}"
        struck += faults
    assert struck.keys() >= FAULTS.keys()


def test_the_simulations_judge_sees_each_kind_of_error(without_passages):
    sandbox = without_passages
    tell(sandbox, "Always use tabs for Go.")
    [stored] = sandbox.agentcore.records.current()
    sandbox.agentcore.records.batch_create_memory_records({"records": [stored]})
    truth = {("ann", "coding.indentation", "Go"): "2 spaces", ("ann", "a", "b"): "depends_on"}
    assert simulation.judge(truth, sandbox) == simulation.Verdict(lost=1, stale=1, duplicated=1, dead_letters=0)


def test_a_worker_killed_before_or_after_any_call_ends_in_the_same_records():
    outcomes, places = [], []
    for point in itertools.count():
        with Sandbox(deploy()) as sandbox:
            tell(sandbox, BEFORE)
            steps = itertools.count()
            killed = kill_at(sandbox, lambda _, steps=steps, point=point: next(steps) == point)
            sandbox.say("ann", "s-2", CHANGE)
            sandbox.say("bob", "s-2", BEFORE)
            sandbox.settle()
            outcomes.append((remembered(sandbox), remembered(sandbox, "bob"), sandbox.dead_letters()))
            assert not metric(sandbox, "StraysDeleted"), "a replay under a live token must make no copy"
        if not killed:
            break
        places.append(killed[0].operation)
    assert outcomes == [(AFTER, ["service-a depends_on service-b", "tabs for Go"], 0)] * len(outcomes)
    assert {f"Batch{verb}MemoryRecords" for verb in ("Create", "Update", "Delete")} <= set(places)


def test_a_create_replayed_under_an_expired_token_is_swept_up():
    with Sandbox(deploy(), Faults(["expired-token", "lag"])) as sandbox:
        kill_at(sandbox, after_a_create)
        tell(sandbox, "Always use tabs for Go.")
        assert metric(sandbox, "StraysDeleted") == 2  # the answer's copy, and the passage's
        assert remembered(sandbox) == ["tabs for Go"]


def test_a_newer_job_that_overtakes_a_crashed_create_takes_over_its_record(sandbox):
    kill_at(sandbox, after_a_create)
    send(sandbox, "Always use tabs for Go.")
    sandbox.advance()
    sandbox.skip(400)
    send(sandbox, "From now on use two spaces for Go.", session="s-2")
    sandbox.advance()
    assert remembered(sandbox) == ["2 spaces for Go"]


@pytest.mark.parametrize("fault", ["record-failure", "throttle", "server-error", "lost-reply"])
def test_a_job_is_not_acknowledged_until_its_writes_are_known_to_have_worked(sandbox, fault):
    tell(sandbox, BEFORE)
    sandbox.faults.chances[fault] = 1
    send(sandbox, CHANGE, session="s-2")
    sandbox.advance()
    assert sandbox.pollers[0].has_messages()
    sandbox.faults.chances.clear()
    sandbox.settle()
    assert remembered(sandbox) == AFTER


@pytest.mark.parametrize("fault", ["not-found", "deleted-record"])
def test_not_found_is_told_apart_from_gone(fault):
    with Sandbox(deploy(), Faults([fault])) as sandbox:
        sandbox.faults.chances[fault] = 1
        for session, text in enumerate([BEFORE, CHANGE]):
            send(sandbox, text, session=f"s-{session}")
            sandbox.advance()
            sandbox.skip(1)
        sandbox.settle()
        assert sandbox.faults.struck[fault]
        assert remembered(sandbox) == AFTER


def test_a_late_job_in_milliseconds_does_not_revive_an_old_value(sandbox):
    send(sandbox, CHANGE, session="s-2")
    sandbox.settle()
    send(sandbox, BEFORE, at=(time.time() - 3600) * 1000)
    sandbox.settle()
    assert remembered(sandbox) == AFTER


def test_a_worker_that_slept_through_its_lease_cannot_overwrite_the_next(sandbox):
    tell(sandbox, "Always use tabs for Go.")
    topics = Stack(sandbox.outputs).backend.ledger.topics
    id_ = topic_id("coding.indentation")
    as_the_sleeper_read_it = topics.read_all("ann")[id_]
    tell(sandbox, "From now on use two spaces for Go.")
    with pytest.raises(ActorBusy):
        topics.write("ann", id_, replace(as_the_sleeper_read_it, records={}))


def test_an_actor_has_one_writer_at_a_time_and_others_do_not_wait(sandbox):
    with Writer(Stack(sandbox.outputs).backend, 600) as writer:
        writer.open("ann")
        send(sandbox, "Always use tabs for Go.")
        send(sandbox, "Always use tabs for Go.", actor="ann/x")
        sandbox.advance()
        assert (remembered(sandbox), remembered(sandbox, "ann/x")) == ([], ["tabs for Go"])
    sandbox.settle()
    assert remembered(sandbox) == ["tabs for Go"]


def test_a_redelivered_job_or_one_that_teaches_nothing_makes_no_agentcore_call(without_passages):
    sandbox = without_passages
    first = send(sandbox, BEFORE)
    sandbox.settle()
    before, calls = sandbox.records(), watch(sandbox, "bedrock-agentcore")
    announce(sandbox, first)
    send(sandbox, BEFORE, "What time is it?")
    send(sandbox, "Thanks, that worked.", session="s-2")
    sandbox.settle()
    assert metric(sandbox, "Jobs") == 4
    assert (calls, sandbox.records()) == ([], before)


def test_a_batch_shares_one_call_of_each_kind(sandbox):
    actors = [f"actor-{n}" for n in range(10)]
    for text in (BEFORE, CHANGE):
        calls = watch(sandbox, "bedrock-agentcore")
        for actor in actors:
            send(sandbox, text, actor=actor)
        sandbox.advance(5)
    assert sorted(call.operation[5:11] for call in calls) == ["Create", "Delete", "Update"]
    assert [remembered(sandbox, actor) for actor in actors] == [AFTER] * 10


def test_a_record_that_agentcore_refuses_holds_up_no_other_actor_in_its_call(sandbox):
    agentcore = sandbox.gateway.services["bedrock-agentcore"]

    def refuse_bob(request):
        if b"/bob/" in request.get_data():
            raise ServiceError(400, "ValidationException", "no")
        return agentcore(request)

    sandbox.gateway.services["bedrock-agentcore"] = refuse_bob
    for actor in ("ann", "bob", "cy"):
        send(sandbox, "Always use tabs for Go.", actor=actor)
    sandbox.advance()
    assert [remembered(sandbox, actor) for actor in ("ann", "bob", "cy")] == [["tabs for Go"], [], ["tabs for Go"]]
    assert causes(sandbox) == ["ValidationException: from BatchCreateMemoryRecords"]
