"""export, restore and actors."""

import json
import re
import time
from pathlib import Path

import pytest

from agentcore_memory import BadInput
from agentcore_memory.schemas import inbox
from memctl import Stack
from memctl.operations import archive
from sandbox.local import Sandbox
from tests.support.memory import post, put_record, remembered, tell, watch
from tests.support.processes import memctl, rows
from tests.support.stacks import GRAPH, deploy


def test_an_export_is_rebuilt_in_another_stack_where_newer_statements_and_erasures_win(tmp_path):
    backup, outputs = tmp_path / "backup.jsonl", tmp_path / "outputs.json"

    def ctl(*arguments):
        outputs.write_text(json.dumps(sandbox.outputs))
        return memctl(*arguments, "--outputs", outputs)

    with Sandbox(deploy(graphId=GRAPH), real_time=True) as sandbox:
        sandbox.say("ann", "s-1", "Always use tabs for Go. I prefer pytest. service-a depends on service-b.", at=1.7e9)
        sandbox.say("bob", "s-1", "I prefer pytest.", at=1.7e9)
        post(sandbox, text="Use two spaces for Go.", sender="operator", pin=True)
        post(sandbox, text="Use four spaces for Go.")
        post(sandbox, inbox.Retract, key="tools.test_framework")
        sandbox.settle()
        put_record(sandbox, "/facts/ann/", "A managed fact")
        backup.write_text(ctl("export", "--events").stdout)
    first = list(map(json.loads, backup.read_text().splitlines()))
    assert {row["kind"] for row in first} == {"export", "key", "passage", "record", "event", "end"}
    statuses = {entry["status"] for row in first for entry in row.get("history", ())}
    assert statuses == {"current", "replaced", "conflict", "retraction"}

    with Sandbox(deploy(graphId=GRAPH), real_time=True) as sandbox:
        assert "1 managed record and 2 events stay in the file" in ctl("restore", backup).stderr
        keys = [[row for row in export if row["kind"] == "key"] for export in (first, rows(ctl("export")))]
        assert keys[0] == keys[1]
        assert remembered(sandbox) == ["2 spaces for Go", "service-a depends_on service-b"]
        calls = watch(sandbox, "bedrock-agentcore")
        ctl("restore", backup)
        assert calls == []
        tell(sandbox, "service-a no longer depends on service-b.")
        ctl("forget", "bob", "--yes")
        assert "since been erased" in ctl("restore", backup).stderr
        assert (remembered(sandbox), remembered(sandbox, "bob")) == (["2 spaces for Go"], [])


def test_an_export_from_a_clock_that_ran_ahead_can_be_erased_and_stays_so(sandbox, ctl, tmp_path):
    ahead, sample = int(time.time() * 1000) + 8 * 86_400_000, Path(__file__).parents[1] / "processor/export_2.jsonl"
    (tmp_path / "backup.jsonl").write_text(re.sub(r"\b179\d{10}\b", str(ahead), sample.read_text()))
    ctl("restore", "backup.jsonl")
    assert remembered(sandbox, "bob")
    ctl("forget", "bob", "--yes")
    ctl("restore", "backup.jsonl")
    assert remembered(sandbox, "bob") == []
    with pytest.raises(BadInput, match="restore it after that time"):
        archive.catch_up(Stack(sandbox.outputs | {"endpoint": None}), 2 * ahead)


HEADER, ROW = '{"kind": "export", "format": 2}', '{"kind": "key", "actor": "ann", "observations": []}'
END = '{"kind": "end", "lines": 3}'


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([], "cut off"),
        ([HEADER, ROW], "cut off"),
        ([HEADER, ROW[:20]], "line 2: it is not a whole JSON object"),
        ([HEADER, END], "has 2 lines, and was written with 3"),
        ([HEADER, ROW, END, HEADER], "line 4: the export has ended"),
        ([ROW, END], "not from `memctl export`"),
        ([HEADER.replace("2", "3")], "has format 3"),
        ([HEADER, ROW.replace("[]", '[{"key": "k"}]'), END], "line 2: these are not observations"),
        ([HEADER, ROW.replace("ann", "a b"), END], "line 2: it is not an actor's"),
    ],
)
def test_a_file_that_is_cut_off_or_damaged_is_refused(tmp_path, lines, words):
    (tmp_path / "backup.jsonl").write_text("\n".join(lines))
    with pytest.raises(BadInput, match=words):
        archive.check(tmp_path / "backup.jsonl")


def test_actors_and_reconcile_find_someone_of_whom_only_a_record_is_left(sandbox, ctl):
    tell(sandbox, "I prefer pytest.")
    post(sandbox, text="Deploys go through Argo", actor="team", sender="operator", pin=True)
    tell(sandbox, "Hello.", actor="bob")
    put_record(sandbox, "/custom/cy/x/", sandbox.records()[0]["content"])
    listed = [
        (r["actor"], r["answers"], r["pinned"], r["sessions"], bool(r["last_activity"]))
        for r in rows(ctl("actors", "--json"))
    ]
    assert listed == [("ann", 1, 0, 1, True), ("bob", 0, 0, 1, True), ("cy/x", 0, 0, 0, False), ("team", 1, 1, 0, True)]
    [stray] = rows(ctl("reconcile", "--json", status=1))
    assert rows(ctl("reconcile", "cy/x", "--json", status=1)) == [stray]


def test_repair_writes_the_records_of_a_lost_memory_again(sandbox, ctl):
    tell(sandbox, "I prefer pytest. service-a depends on service-b.")
    held = [{"memoryRecordId": record["memoryRecordId"]} for record in sandbox.agentcore.records.current()]
    sandbox.agentcore.records.batch_delete_memory_records({"records": held})
    assert remembered(sandbox) == []
    ctl("reconcile", "--repair")
    assert remembered(sandbox) == ["pytest", "service-a depends_on service-b"]
