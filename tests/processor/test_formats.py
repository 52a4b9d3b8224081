"""What a release stored must open in every later one. Never edit a sample: add one for each new format."""

import json
import re
import zlib
from collections import Counter
from pathlib import Path

import pytest

from memctl import Stack
from memctl.operations import archive
from sandbox.jobs import send
from simulation.operator import Operator
from tests.support.memory import causes, ledger_items, post, remembered, tell

SAMPLES = sorted(Path(__file__).parent.glob("format_*.json"))


def restore(sandbox, sample):
    """A sample holds each body as JSON, where the table holds it compressed."""
    text = sample.read_text()
    records = [record | {"requestIdentifier": record["memoryRecordId"]} for record in json.loads(text)["records"]]
    made = sandbox.agentcore.records.batch_create_memory_records({"records": records})["successfulRecords"]
    ids = {record["requestIdentifier"]: record["memoryRecordId"] for record in made}
    for item in json.loads(re.sub(r"mem-[\w-]{36}", lambda old: ids[old[0]], text))["ledger"]:
        body = {"body": {"B": zlib.compress(json.dumps(item["body"]).encode())}} if "body" in item else {}
        sandbox.client("dynamodb").put_item(TableName=sandbox.outputs["tableName"], Item=item | body)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_stored_memory_is_explained_and_changed_in_place(without_passages, sample):
    sandbox = without_passages
    restore(sandbox, sample)
    admin = Stack(sandbox.outputs).admin
    stories = {story.key: story for story in admin.stories("ann").values()}
    told = [(entry.status, entry.value) for entry in stories["coding.indentation"].history]
    assert told == [("current", "tabs"), ("replaced", "tabs"), ("current", "2 spaces")]
    assert list(admin.reconcile("ann", mend=False)) == []
    tell(sandbox, "From now on use four spaces for Rust. service-a no longer depends on service-b.")
    assert remembered(sandbox) == ["4 spaces for Rust", "tabs for Go"]


@pytest.mark.parametrize("stored", ["ledger", "export"])
def test_format_2_keeps_its_pins_verdicts_and_ends(sandbox, stored):
    operator = Operator(sandbox)
    if stored == "ledger":
        restore(sandbox, SAMPLES[1])
    else:
        archive.restore(operator, Path(__file__).with_name("export_2.jsonl"), Counter())
    post(sandbox, actor="bob", text="ward", key="tools.test_framework")
    sandbox.settle()
    assert remembered(sandbox, "bob") == ["frozen", "pytest", "tabs for Rust"]
    assert [item.row()["value"] for item in operator.admin.review("bob")] == ["nose", "ward"]
    sandbox.skip(100 * 365 * 86_400)
    sandbox.advance(600)
    assert remembered(sandbox, "bob") == ["any weekday", "pytest", "tabs for Rust"]


def test_a_later_format_is_left_alone(sandbox):
    restore(sandbox, SAMPLES[-1])
    for item in ledger_items(sandbox):
        sandbox.client("dynamodb").put_item(TableName=sandbox.outputs["tableName"], Item=item | {"fmt": {"N": "99"}})
    before = [item for item in ledger_items(sandbox) if "expires" not in item]
    send(sandbox, "From now on use four spaces for Rust.")
    sandbox.advance()
    assert causes(sandbox) == ["NewerFormat: the ledger holds format 99 and this release reads 2; upgrade it"]
    assert all(item in ledger_items(sandbox) for item in before)
