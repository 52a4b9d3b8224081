"""When `forget` returns, a data folder's files hold nothing of what was erased. And only that folder is erased."""

import base64
import contextlib
import shutil
import sqlite3

import pytest

from agentcore_memory import Client
from sandbox.local import Sandbox
from tests.support.memory import post, remembered, tell
from tests.support.processes import memctl, rows
from tests.support.stacks import GRAPH, deploy


def files_with(folder, word):
    """Also as base64, in which objects are kept."""
    shifted = (base64.b64encode(b"x" * n + word.encode())[4:-4] for n in range(3))
    forms = [word.encode(), *shifted]
    return sorted(file.name for file in folder.iterdir() if any(form in file.read_bytes() for form in forms))


@pytest.fixture
def forget(tmp_path):
    return lambda *words: memctl("forget", "ann", *words, "--yes", "--json", "--outputs", tmp_path / "outputs.json")


def test_nothing_of_a_person_is_left(tmp_path, forget):
    with Sandbox(deploy(graphId=GRAPH), data=tmp_path) as sandbox:
        tell(sandbox, "zanzibarquay-api depends on ledger-db. Always deploy zanzibarquay-api on Mondays.")
        tell(sandbox, "service-a depends on service-b.", actor="bob")
    assert {"store.db", "graph.db"} <= set(files_with(tmp_path, "zanzibarquay"))
    with Sandbox(deploy(graphId=GRAPH), data=tmp_path, real_time=True) as sandbox:
        sandbox.say("ann", "unfinished", "I prefer zanzibarquay.")
        forget()
        assert files_with(tmp_path, "zanzibarquay") == []
        query = {"graphIdentifier": GRAPH, "queryString": "MATCH (a)-[e]->(b) RETURN a.name AS a, e.kind AS e"}
        assert sandbox.graph.execute_query(query)["results"] == [{"a": "service-a", "e": "depends_on"}]


def test_words_find_what_to_forget_and_nothing_of_it_is_left(tmp_path, forget):
    with Sandbox(deploy(graphId=GRAPH), data=tmp_path, real_time=True) as sandbox:
        chat = Client(sandbox.outputs).session("ann")
        chat.remember("I take metformin for my diabetesmellitus").wait()
        chat.remember("diabetesmellitus-db", key="database").wait()
        chat.remember("ledger-db", key="database").wait()
        chat.remember("diabetesmellitus-api depends on orders-db").wait()
        chat.remember("I like heart rate monitors").wait()
        outputs = ("--outputs", tmp_path / "outputs.json")
        assert "has no memory" in memctl("forget", "ann", "art", "--yes", *outputs, status=1).stderr
        asked = memctl("forget", "ann", "Diabetesmellitus", *outputs, given="n\n", status=1).stderr
        assert (asked.count("This erases"), "metformin" in asked, len(sandbox.records())) == (3, True, 4)
        assert len(rows(forget("diabetesmellitus"))) == 3
        assert files_with(tmp_path, "diabetesmellitus") == []
        assert remembered(sandbox) == ["I like heart rate monitors"]


def test_a_copy_of_a_folder_is_never_taken_for_the_original(tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    with Sandbox(deploy(), data=original) as sandbox:
        post(sandbox, text="Argo", key="deploys")
        endpoint = sandbox.endpoint
    shutil.copytree(original, copy)
    with Sandbox(deploy(), data=original, real_time=True) as sandbox:
        refused = memctl("forget", "ann", "--yes", "--outputs", copy / "outputs.json", status=1).stderr
        assert ("is not that folder's" in refused, remembered(sandbox)) == (True, ["Argo"])
    with Sandbox(deploy(), data=copy) as sandbox:
        assert sandbox.endpoint != endpoint
    with Sandbox(deploy(), data=copy, port=int(endpoint.rpartition(":")[2]), real_time=True) as sandbox:
        refused = memctl("forget", "ann", "--yes", "--outputs", original / "outputs.json", status=1).stderr
        assert ("is not that folder's" in refused, remembered(sandbox)) == (True, ["Argo"])


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    with Sandbox(deploy(), data=tmp_path, real_time=True) as sandbox:
        post(sandbox, text="Argo", key="deploys")
        sandbox._store.run("PRAGMA max_page_count = 1")
        with contextlib.suppress(sqlite3.OperationalError):
            while True:
                sandbox._store.notes.put(f"filler {sandbox._store.serial()}", "x" * 500)
        outputs = ("--outputs", tmp_path / "outputs.json")
        assert "disk is full" in memctl("remember", "ann", "Say it " * 140, *outputs, status=1).stderr
        assert "Argo" in memctl("list", "ann", *outputs).stdout
        sandbox._store.run("PRAGMA max_page_count = 1000000")
        memctl("remember", "ann", "vim", "--key", "editor", *outputs)
        assert remembered(sandbox) == ["Argo", "vim"]
