"""Stacks that a release deployed, upgraded under the Pulumi CLI."""

import re

import pytest

from tests.support.engine import MEMORY, Rehearsal
from tests.support.processes import memctl
from tests.support.releases import RELEASES, check_out
from tests.support.stacks import GRAPH, KEY, STREAM, copy_project


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("stack", ["dev", "prod"])
def test_nothing_is_replaced(release, stack, tmp_path):
    old, data = check_out(release, tmp_path / "old"), tmp_path / "data"
    waits = old / "components/memory.py"
    waits.write_text(re.sub(r"IAM_SETTLE_SECONDS = \d+", "IAM_SETTLE_SECONDS = 0", waits.read_text()))
    for client in old.glob("client/agentcore_memory"):  # beside the program, where it is found first
        client.rename(old / client.name)
    released = Rehearsal(old, data, stack)
    if stack == "prod":
        released.set(kmsKeyArn=KEY, graphId=GRAPH, streamArn=STREAM)
    released.up()
    before = released.deployed()
    assert before.outputs.get("format", 1) == RELEASES.index(release) + 1

    (tmp_path / "new").mkdir()
    current = Rehearsal(copy_project(tmp_path / "new").root, data, stack)
    steps = current.steps()
    assert ("update", "Function") in steps
    assert {op for op, _ in steps} <= {"update", "create"}
    current.up()
    after = current.deployed()
    assert {resource.urn for resource in before.resources} <= {resource.urn for resource in after.resources}
    assert after.one(MEMORY).state["memoryArn"] == before.one(MEMORY).state["memoryArn"]
    assert before.outputs.keys() <= after.outputs.keys()
    if stack == "dev":
        memctl("verify", "--data", data)
