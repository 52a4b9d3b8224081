"""import and backfill, against a sandbox."""

import json
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.schemas import inbox
from memctl.cli import app
from memctl.operations import bulk
from processor.admin.stack import Stack
from tests.support.memory import post, remembered, summary, tell

SAMPLES = Path(__file__).parents[2] / "examples/importing"
ANN = [SAMPLES / "claude_code", SAMPLES / "conversations.json"]


@pytest.fixture
def ctl(outputs, tmp_path, monkeypatch):
    """In this process, which is quicker and lets a test interrupt it."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))

    def call(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--outputs", str(outputs)], catch_exceptions=False)

    return call


@pytest.fixture
def saved(tmp_path):
    def save(*messages):
        (tmp_path / "talk.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
        return tmp_path / "talk.jsonl"

    return save


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_team_brings_its_past_and_nothing_newer_is_displaced_or_doubled(sandbox, ctl, saved):
    tell(sandbox, "Always use two spaces for Go.")
    [plan] = rows(ctl("import", *ANN, "--actor", "ann", "--dry-run", "--json"))
    assert (plan["sessions"], plan["messages"], plan["jobs"], plan["model_dollars"] > 0) == (2, 7, 2, True)
    assert remembered(sandbox) == ["2 spaces for Go"]

    assert "Sent 2 jobs" in ctl("import", *ANN, "--actor", "ann").stderr
    assert remembered(sandbox) == ["2 spaces for Go+Python", "pnpm", "service-a depends_on service-b"]
    before = sandbox.records()
    assert "Sent 0 jobs, and skipped 2" in ctl("import", *ANN, "--actor", "ann").stderr
    assert "Sent 2 jobs." in ctl("import", *ANN, "--actor", "ann", "--relearn").stderr
    assert "stay undated" in ctl("import", saved({"text": "Always use tabs for Python."}), "--actor", "ann").stderr
    assert sandbox.records() == before

    ctl("import", SAMPLES / "memories.md", "--actor", "team")
    told = [record["content"] for record in sandbox.records() if record["namespace"] == "/custom/team/"]
    assert [content["origin"] for content in told] == ["operator", "operator"]


def test_nothing_is_sent_from_files_with_a_bad_line(sandbox, ctl, saved):
    with pytest.raises(BadInput, match="line 2"):
        ctl("import", *ANN, saved({"text": "Always use tabs."}, {"text": 3}), "--actor", "ann")
    sandbox.settle()
    assert sandbox.records() == []


def test_what_was_said_before_an_erasure_is_counted_and_not_sent(sandbox, ctl, saved):
    tell(sandbox, "Always use pnpm.")
    ctl("forget", "ann", "--yes")
    sandbox.skip(3600)
    since = {"text": "Always use tabs for Go.", "time": time.time() - 60}
    done = ctl("import", saved({"text": "Always use yarn.", "time": "2026-01-01"}, since), "--actor", "ann")
    assert "ann was erased at" in done.stderr
    assert "is not sent: 1 of 2" in done.stderr
    assert remembered(sandbox) == ["tabs for Go"]


def test_an_interrupted_import_carries_on(sandbox, ctl, saved, monkeypatch):
    said = ({"session": f"s-{n}", "text": f"svc-{n} depends on svc-core."} for n in range(12))
    file, send, sent = saved(*said), Stack.send, []

    def interrupted(*arguments):
        if len(sent) == 11:
            raise KeyboardInterrupt
        sent.append(send(*arguments))
        return sent[-1]

    with monkeypatch.context() as patch:
        patch.setattr(Stack, "send", interrupted)
        assert "Interrupted" in ctl("import", file, "--actor", "ann").stderr
    sandbox.settle()
    assert "Sent 1 job, and skipped 11" in ctl("import", file, "--actor", "ann").stderr
    assert [len(record["content"]["source_sessions"]) for record in sandbox.records()] == [1] * 12


def test_a_refused_job_fails_the_whole_but_holds_up_no_other(sandbox):
    stack, now = Stack(sandbox.outputs), round(time.time() * 1000)
    scopes = ({"projects": [f"p-{half}-{n}" for n in range(100)]} for half in "ab")  # too many for one key
    jobs = [inbox.Remember(at=now, key="deploy.tool", text="Argo", scope=scope) for scope in scopes]
    stack.send(inbox.Address("operator", "ann"), jobs[0])
    sandbox.settle()
    rest = [inbox.Remember(at=now, key=f"note.n{n}", text="kept") for n in range(11)]
    with pytest.raises(Failure, match=r"(?s)1 job did not finish. The others are done.*memctl status"):
        bulk.Sender(stack).send([("ann", iter([jobs[1], *rest]))])
    assert remembered(sandbox).count("kept") == 11


def test_a_processor_that_never_answers_is_sent_one_wave(sandbox, ctl, saved, monkeypatch):
    monkeypatch.setattr("memctl.operations.inbox.PATIENCE_SECONDS", 1)
    monkeypatch.setattr(Stack, "wait", lambda *_: None)
    with pytest.raises(Failure, match=r"(?s)10 jobs did not finish. Nothing more was sent.*memctl status"):
        ctl("import", saved(*({"memory": f"Note {n}."} for n in range(25))), "--actor", "ann")
    assert sandbox.client("s3").list_objects_v2(Bucket=sandbox.outputs["bucketName"])["KeyCount"] == 10


def test_backfill_replaces_what_the_events_taught_and_keeps_what_was_told(sandbox, ctl):
    """The old extractor is played by an entry that claims other words for the same moments."""
    stack, at = Stack(sandbox.outputs), round(time.time()) - 86_400
    to = inbox.Address("operator", "ann")
    for n, text in enumerate(["Always use tabs for Go.", "service-a depends on service-b."]):
        sandbox.say("ann", "s-1", text, at=at + n)
    sandbox.settle()
    wrong = [inbox.Message("USER", "Always use two spaces for Go.", at * 1000)]
    wrong.append(inbox.Message("USER", "Always use yarn.", (at + 1) * 1000))
    for entry in (
        inbox.Conversation(session="s-1", messages=wrong, relearn="old"),
        inbox.Remember(at=at * 1000 + 500, session="s-1", key="deploy.tool", text="Argo"),
    ):
        stack.send(to, entry)
    sandbox.settle()
    old = ["2 spaces for Go", "Argo", "Yarn"]
    assert remembered(sandbox) == old

    changes = rows(ctl("backfill", "ann", "--dry-run", "--json"))
    assert sorted((row["change"], summary(row["after"] or row["before"])) for row in changes) == [
        ("added", "service-a depends_on service-b"),
        ("changed", "tabs for Go"),
        ("ended", "Yarn"),
    ]
    assert remembered(sandbox) == old
    for _ in range(2):  # a finished backfill does not keep the next from reading afresh
        assert "Sent 1 job." in ctl("backfill").stderr
        assert remembered(sandbox) == ["Argo", "service-a depends_on service-b", "tabs for Go"]
    with pytest.raises(Failure, match="knows no actor anne"):
        ctl("backfill", "anne")


def test_backfill_brings_back_nothing_that_was_retracted_or_corrected_under_another_key(sandbox, ctl):
    """The old extractor is played by observations that are said to be from the same words."""
    texts, at = ["Always use tabs for Go.", "I prefer pytest.", "Always use yarn."], round(time.time()) - 86_400
    sandbox.say("ann", "s-1", " ".join(texts), at=at)
    sandbox.settle()
    stack, ms = Stack(sandbox.outputs), at * 1000
    stack.send(
        inbox.Address("operator", "ann"),
        inbox.Conversation(session="s-1", messages=[inbox.Message("USER", "Hi.", ms)], relearn="old"),
    )
    sandbox.settle()
    said = {"category": "fact", "session": "s-1", "at": ms, "earliest": ms, "window": [ms, 0, ms]}
    old = [said | {"key": f"old.{n}", "value": text, "quote": text} for n, text in enumerate(texts)]
    post(sandbox, inbox.Observations, sender="operator", observations=old)
    post(sandbox, inbox.Retract, key="old.0")
    post(sandbox, key="old.1", text="unittest")
    assert remembered(sandbox) == ["Always use yarn.", "unittest"]
    ctl("backfill", "ann")
    assert remembered(sandbox) == ["Yarn", "unittest"]
