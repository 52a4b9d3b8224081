import itertools
import json
import math
import time

import pytest

from agentcore_memory.reading.actor_records import ActorRecords
from memctl import Stack
from processor.admin import erasure
from sandbox.jobs import announce, payload, stage
from sandbox.local import Sandbox
from simulation.operator import Killed, Operator
from tests.support.memory import ledger_bodies, ledger_items, put_record, remembered, tell
from tests.support.processes import rows
from tests.support.stacks import GRAPH, deploy

SAID = "Use tabs for Go and Rust. service-a depends on service-b."
KNOWN = ["service-a depends_on service-b", "tabs for Go+Rust"]


def populate(sandbox, actor):
    tell(sandbox, SAID, actor=actor)
    for namespace in ("/summaries/{}/s-1/", "/facts/{}/", "/preferences/{}/"):
        put_record(sandbox, namespace.format(actor), actor)
    put_record(sandbox, f"/episodes/{actor}/x/", {"situation": actor})
    put_record(sandbox, f"/episodes/{actor}/", {"hints": actor})


def traces(sandbox, actor, operator=None):
    """Counted in the sandbox itself, and not by the code under test."""
    s3, bucket = sandbox.client("s3"), sandbox.outputs["bucketName"]
    keys = [entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket).get("Contents", [])]
    texts = (actor, {"situation": actor}, {"hints": actor})
    return {
        "managed": sum(record["content"] in texts for record in sandbox.records()),
        "ours": len(remembered(sandbox, actor)),
        "events": len(sandbox.agentcore.events.of(actor)),
        "payloads": sum(json.load(s3.get_object(Bucket=bucket, Key=key)["Body"])["actorId"] == actor for key in keys),
        "ledger": sum(i["pk"]["S"] == f"actor#{actor}" and i["sk"]["S"] != "head" for i in ledger_items(sandbox)),
        "graph": len((operator or Stack(sandbox.outputs)).graph.edges(actor)),
    }


def test_an_actor_is_erased_everywhere_and_those_with_like_ids_are_spared(sandbox, ctl):
    for actor in ("bob", "bobby", "bob/x"):
        populate(sandbox, actor)
    whole = traces(sandbox, "bob")
    assert all(whole.values())
    assert rows(ctl("forget", "bob", "--yes", "--json"))[0]["records"] == 8
    assert not any(traces(sandbox, "bob").values())
    assert traces(sandbox, "bobby") == traces(sandbox, "bob/x") == whole
    ctl("forget", "bob/x", "--yes")
    assert not any(traces(sandbox, "bob/x").values())


def test_it_shows_what_will_go_and_asks(sandbox, ctl):
    tell(sandbox, SAID)
    for answer in ("", "n\n"):
        assert "3 records, 1 event, 1 payload" in ctl("forget", "ann", given=answer, status=1).stderr
    assert remembered(sandbox) == KNOWN
    ctl("forget", "ann", given="Y\n")
    assert remembered(sandbox) == []


def test_thousands_of_records_behind_lagging_lists_and_failing_calls(sandbox, ctl):
    tell(sandbox, SAID)
    put_record(sandbox, "/facts/ann/", *(f"fact {n}" for n in range(2000)))
    sandbox.faults.chances |= {"lag": 1, "not-found": 1, "throttle": 0.01, "record-failure": 0.01}
    ctl("forget", "ann", "--yes")
    assert sandbox.records() == []


@pytest.mark.parametrize("what", [[], ["coding.indentation"]], ids=["actor", "key"])
def test_a_late_job_brings_nothing_back_and_a_new_conversation_is_remembered(sandbox, ctl, what):
    sandbox.say("ann", "s-1", "Use tabs for Go.")
    late = payload(sandbox, "Use tabs for Python.", session="s-0", at=time.time() - 60)
    sandbox.settle()
    ctl("forget", "ann", *what, "--yes")
    announce(sandbox, stage(sandbox, late))
    sandbox.settle()
    assert (remembered(sandbox), sandbox.dead_letters()) == ([], 0)
    tell(sandbox, "Use tabs for Rust.")
    assert remembered(sandbox) == ["tabs for Rust"]


def test_a_job_still_in_the_queue_is_neither_stored_nor_a_dead_letter(sandbox, ctl):
    sandbox.say("ann", "s-1", SAID)
    sandbox.agentcore.triggers.go_idle("ann", "s-1")
    sandbox.deliver()
    ctl("forget", "ann", "--yes")
    sandbox.settle()
    assert (remembered(sandbox), sandbox.dead_letters()) == ([], 0)


def test_it_can_be_run_again_after_a_crash_at_any_write():
    with Sandbox(deploy(graphId=GRAPH)) as sandbox:
        operator = Operator(sandbox)
        for point in itertools.count():
            populate(sandbox, actor := f"ann{point}")
            operator.die_at(point)
            try:
                erasure.erase_actor(ActorRecords(operator, actor), 120, tell=print)
                break
            except Killed:
                operator.die_at(math.inf)
                erasure.erase_actor(ActorRecords(operator, actor), 120, tell=print)
            assert not any(traces(sandbox, actor, operator).values()), point
    assert point > 10


def test_one_scope_one_edge_or_one_managed_record(sandbox, ctl):
    tell(sandbox, SAID)
    [fact, _] = put_record(sandbox, "/facts/ann/", "wrong", "right")
    [theirs] = put_record(sandbox, "/facts/ann/x/", "theirs")
    ctl("forget", "ann", "coding.indentation", "--scope", "languages=go", "--yes")
    ctl("forget", "ann", "service-a", "depends_on", "service-b", "--yes")
    ctl("forget", "ann", fact, "--yes")
    ctl("forget", "ann", theirs, "--yes", status=1)
    sandbox.settle()
    assert remembered(sandbox) == ["tabs for Rust"]
    assert [record["content"] for record in sandbox.records()[1:]] == ["right", "theirs"]
    assert Stack(sandbox.outputs).graph.edges("ann") == {}


def test_the_words_behind_a_forgotten_key_leave_the_whole_ledger(sandbox, ctl):
    tell(sandbox, SAID)
    ctl("forget", "ann", "coding.indentation", "--yes")
    stored = b"".join(ledger_bodies(sandbox))
    assert b"service-a depends on service-b." in stored
    assert b"Use tabs" not in stored


def test_part_of_a_key_erases_nothing(sandbox, ctl):
    tell(sandbox, SAID)
    assert "there are: coding.indentation" in ctl("forget", "ann", "indent", "--yes", status=1).stderr
    assert remembered(sandbox) == KNOWN


def test_it_does_not_claim_a_graph_that_it_could_not_reach(sandbox, ctl):
    tell(sandbox, SAID)
    sandbox.graph.down = True
    assert "the graph does not answer" in ctl("forget", "ann", "--yes", status=1).stderr
    assert remembered(sandbox) == []


def test_an_edge_that_does_not_exist_gets_one_line_and_one_that_is_gone_can_be_forgotten_again(sandbox, ctl):
    tell(sandbox, SAID)
    assert "has no memory" in ctl("forget", "ann", "service-a", "calls", "db", "--yes", status=1).stderr
    for _ in range(2):
        ctl("forget", "ann", "service-a", "depends_on", "service-b", "--yes")
        ctl("forget", "ann", "coding.indentation", "--scope", "languages=Go", "--yes")
    assert remembered(sandbox) == ["tabs for Rust"]
