"""A data folder: what outlives a stop or a crash, and who is refused."""

import contextlib
import json
import socket
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agentcore_memory import Client
from memctl import Stack
from sandbox.folder import FolderError
from sandbox.local import Sandbox
from sandbox.store import DAY
from tests.support.memory import post, remembered, tell
from tests.support.processes import memctl, sandbox_process
from tests.support.stacks import GRAPH, deploy

SAMPLE = Path(__file__).with_name("format_1.sql")
"""What `leave_work_at_every_stage` left in format 1, on a clock so far ahead that none of it expires."""


def leave_work_at_every_stage(sandbox):
    tell(sandbox, "Use tabs for Go.")
    sandbox.say("ann", "queued", "Use four spaces for Python.")
    sandbox.agentcore.triggers.go_idle("ann", "queued")
    sandbox.deliver()
    post(sandbox, text="Argo", key="deploys", process=False)
    sandbox.say("ann", "no-trigger-yet", "Use two spaces for Ruby.")
    assert remembered(sandbox) == ["tabs for Go"]


def assert_it_is_all_there(sandbox):
    sandbox.settle()
    assert remembered(sandbox) == ["2 spaces for Ruby", "4 spaces for Python", "Argo", "tabs for Go"]
    tell(sandbox, "Use eight spaces for Go.")  # only the ledger knows which record this replaces
    assert remembered(sandbox) == ["2 spaces for Ruby", "4 spaces for Python", "8 spaces for Go", "Argo"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_restart_keeps_events_records_the_ledger_unfinished_jobs_and_the_port(tmp_path):
    with Sandbox(deploy(), data=tmp_path) as first:
        leave_work_at_every_stage(first)
    with Sandbox(deploy(), data=tmp_path) as second:
        assert len(second.agentcore.events.of("ann")) == 3
        assert_it_is_all_there(second)
    assert json.loads((tmp_path / "outputs.json").read_text()) == first.outputs == second.outputs


def test_work_that_waited_through_a_long_stop_is_done_before_it_can_expire(tmp_path):
    with Sandbox(deploy(batchSize=1), data=tmp_path) as first:
        leave_work_at_every_stage(first)
        first.skip(400 * DAY)
    with Sandbox(deploy(batchSize=1), data=tmp_path) as second:
        assert_it_is_all_there(second)


def test_a_folder_of_format_1_is_read(tmp_path):
    (tmp_path / "sandbox.json").write_text('{"format":1,"memoryId":"AgentMemory_dev-fa1054f3a1","port":0,"project":""}')
    with contextlib.closing(sqlite3.connect(tmp_path / "store.db")) as store:
        store.executescript(SAMPLE.read_text())
    with Sandbox(deploy(), data=tmp_path) as sandbox:
        assert len(sandbox.agentcore.events.of("ann")) == 3
        assert_it_is_all_there(sandbox)


def test_whatever_was_acknowledged_survives_a_kill(tmp_path):
    port = free_port()
    with sandbox_process("--data", tmp_path, f"--port={port}", f"--set=graphId={GRAPH}") as (_, outputs):
        assert outputs["endpoint"] == f"http://127.0.0.1:{port}"
        chat = Client(outputs).session("ann")
        chat.add("service-a depends on service-b.")
        chat.flush(wait=60)
        for number in range(15):
            chat.remember(f"value {number:02}", key=f"key-{number}")
        chat.add("Use tabs for Go.")
    with Sandbox(deploy(graphId=GRAPH), data=tmp_path) as sandbox:
        sandbox.settle()
        told = [f"value {number:02}" for number in range(15)]
        assert remembered(sandbox) == ["service-a depends_on service-b", "tabs for Go", *told]
        query = {"graphIdentifier": GRAPH, "queryString": "MATCH (a)-[]->(b) RETURN a.name AS a, b.name AS b"}
        assert sandbox.graph.execute_query(query)["results"] == [{"a": "service-a", "b": "service-b"}]


def test_a_job_that_a_crash_cut_short_is_finished_once(tmp_path):
    crash = (
        "import os, pathlib, sys; from sandbox.local import Sandbox\n"
        "from tests.support.memory import after_a_create, tell; from tests.support.stacks import deploy\n"
        "sandbox = Sandbox(deploy(), data=pathlib.Path(sys.argv[1])).__enter__()\n"
        "sandbox.watchers.append(lambda call: after_a_create(call) and os._exit(9))\n"
        "tell(sandbox, 'Use tabs for Go.')"
    )
    assert subprocess.run([sys.executable, "-c", crash, tmp_path], cwd=SAMPLE.parents[2], check=False).returncode == 9
    with Sandbox(deploy(), data=tmp_path) as sandbox:
        post(sandbox, text="Argo", key="deploys", process=False)
        sandbox.advance(5)  # the dead function's lease would hold for minutes
        assert (remembered(sandbox), sandbox.dead_letters()) == (["Argo", "tabs for Go"], 0)
        tell(sandbox, "Use eight spaces for Go.")
        assert remembered(sandbox) == ["8 spaces for Go", "Argo"]


def test_a_second_sandbox_is_refused_the_folder_and_the_port(tmp_path):
    with Sandbox(deploy(), data=tmp_path / "one") as first:
        assert "another sandbox is running on" in memctl("sandbox", "--data", tmp_path / "one", status=2).stderr
        port = first.endpoint.rpartition(":")[2]
        assert f"cannot listen on port {port}" in memctl("sandbox", "--port", port, status=1).stderr
        assert Stack.from_file(tmp_path / "one/outputs.json").now() == time.time()


def test_another_port_is_taken_if_the_last_one_is_busy(tmp_path):
    with Sandbox(deploy(), data=tmp_path) as first:
        port = int(first.endpoint.rpartition(":")[2])
    with socket.create_server(("127.0.0.1", port)), Sandbox(deploy(), data=tmp_path) as second:
        assert json.loads((tmp_path / "outputs.json").read_text())["endpoint"] == second.endpoint != first.endpoint


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"sandbox.json": '{"format": 2}'}, "has format 2 and this release reads 1"),
        ({"sandbox.json": "{"}, "is damaged"),
        ({"sandbox.json": '{"format": 1, "memoryId": "Other-1"}'}, "holds the Memory Other-1"),
        ({"sandbox.json": '{"format": 1}', "store.db": "not a database"}, "restore it from a backup"),
        ({"thesis.tex": ""}, "holds other files"),
    ],
)
def test_a_folder_that_it_cannot_use_is_refused(tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(FolderError, match=words), Sandbox(deploy(), data=tmp_path):
        pass


def test_the_clock_never_runs_backwards_and_the_machines_catches_up_while_it_is_stopped(tmp_path, time_machine):
    start = time.time()
    with Sandbox(deploy(), data=tmp_path) as sandbox:
        sandbox.skip(2 * DAY)
    for machine_days, expected_days in ((1, 2), (5, 5)):
        time_machine.move_to(start + machine_days * DAY)
        with Sandbox(deploy(), data=tmp_path):
            assert round((time.time() - start) / DAY) == expected_days
