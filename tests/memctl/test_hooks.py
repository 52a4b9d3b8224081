"""A coding agent's events, played to `memctl hook` as a process. Neither agent is run."""

import functools
import json
import shlex
import shutil
import socket
import sys
import time

import pytest

from agentcore_memory import Stack
from memctl.commands.hooking import OFF_FILE, OFF_VARIABLE
from memctl.operations.desk import SECONDS, SOCKET, Desk, Target
from sandbox.folder import DataFolder
from sandbox.project import STOCK
from tests.support.processes import memctl, rows, run

TURNS = [
    ("In this repo, use pnpm. Never push to main.", "Noted."),
    ("The invoice importer hangs on large files", "It read the whole file at once. It now streams the rows."),
    ("Rename the flag", "Renamed. The migration is still to do."),
]


def play(where, folder, session, name, env=None, **fields):
    """What the agent is given, or the line that the user is shown."""
    event = {"hook_event_name": name, "session_id": session, "cwd": str(folder), "transcript_path": None} | fields
    reply = json.loads(memctl("hook", "--actor", "ann", *where, given=json.dumps(event), env=env).stdout or "{}")
    if "hookSpecificOutput" in reply:
        text = reply["hookSpecificOutput"]["additionalContext"]
        assert reply == {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        assert len(text.encode()) < 7500
        return text
    assert reply.keys() <= {"systemMessage"}
    return reply.get("systemMessage", "")


def work(hook, turns=TURNS):
    for prompt, reply in turns:
        hook("UserPromptSubmit", prompt=prompt)
        hook("Stop", last_assistant_message=reply, stop_hook_active=False)
    hook("SessionEnd", reason="other")


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def data(tmp_path):
    yield tmp_path / "data"
    if (tmp_path / "data/sandbox.json").exists():
        (Desk.of(Target("ann", [], str(tmp_path / "data"))).path / SOCKET).unlink(
            missing_ok=True
        )  # the relay then ends
        until(lambda: not DataFolder(tmp_path / "data").is_owned())


@pytest.fixture
def agent(data, tmp_path):
    def session(repo, id_):
        (tmp_path / repo).mkdir(exist_ok=True)
        return functools.partial(play, ["--data", data], tmp_path / repo, id_)

    return session


def test_a_project_is_remembered_once_and_in_no_other(agent, data, tmp_path):
    monday = agent("api", "s-1")
    assert "the memory is starting" in monday("UserPromptSubmit", prompt="We use pytest.")
    assert "memctl hook" not in monday("SessionStart", source="resume")
    work(monday)
    tuesday = agent("api", "s-2")
    opening = tuesday("SessionStart", source="startup")
    assert [word in opening for word in ("pnpm", "pytest", "push to main", "migration", "streams")] == [True] * 4 + [
        False
    ]
    assert tuesday("UserPromptSubmit", prompt="Which licence is this under?") == ""
    assert "streams the rows" in tuesday("UserPromptSubmit", prompt="importing invoices is slow again")
    assert tuesday("UserPromptSubmit", prompt="why was the invoice importer hanging?") == ""
    assert tuesday("SessionStart", source="resume") == ""
    assert "push to main" in tuesday("SessionStart", source="compact")

    elsewhere = agent("heron", "s-3")
    given = elsewhere("SessionStart", source="startup") + elsewhere("UserPromptSubmit", prompt="invoice importer pnpm")
    assert [word for word in ("pnpm", "pytest", "streams", "migration") if word in given] == []

    def held():
        exported = rows(memctl("export", "ann", "--data", data))
        return sorted(seen.get("value", "") for row in exported for seen in row.get("observations", ()))

    agent("api", "s-4")("SessionStart", source="startup")
    before = held()
    lines = [
        {"type": role, "uuid": text, "sessionId": "s-1", "cwd": str(tmp_path / "api"), "parentUuid": None}
        | {"timestamp": f"2026-01-05T09:0{n}:{k}0Z", "message": {"role": role, "content": text}}
        for n, turn in enumerate([*TURNS, ("Sort the rows", "")])
        for k, (role, text) in enumerate(zip(("user", "assistant"), turn, strict=True))
    ]
    (tmp_path / "s-1.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert "6 messages that a hook" in memctl("import", tmp_path / "s-1.jsonl", "--actor=ann", "--data", data).stderr
    assert held() == sorted([*before, "Sort the rows"])


def test_once_its_events_have_expired_an_import_goes_by_the_passages(sandbox, ctl, tmp_path):
    sandbox.say("ann", "s-1", "The importer hangs.")
    said = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 5))
    sandbox.settle()
    sandbox.advance(400 * 86_400)
    line = {"type": "user", "sessionId": "s-1", "cwd": "/x/api", "timestamp": said}
    (tmp_path / "s.jsonl").write_text(json.dumps(line | {"message": {"content": "The importer hangs."}}))
    assert "1 message that a hook" in ctl("import", "s.jsonl", "--actor", "ann").stderr
    assert len(sandbox.records(passages=True)) == 1


def test_turns_wait_on_disk_while_a_deployed_memory_is_down(sandbox, tmp_path):
    file, env = tmp_path / "outputs.json", {"XDG_STATE_HOME": str(tmp_path / "state")}
    file.write_text(json.dumps(sandbox.outputs | {"folderId": "another"}))  # so that every call is refused
    hook = functools.partial(play, ["--outputs", file], tmp_path, "s-1", env=env)
    said = hook("UserPromptSubmit", prompt="Always use tabs.")
    assert (said.startswith("memctl hook: "), "\n" in said, "tabs" in said) == (True, False, False)
    hook("SessionEnd")
    assert len(list(tmp_path.glob("state/**/waiting/*"))) == 2
    file.write_text(json.dumps(sandbox.outputs))
    until(lambda: not list(tmp_path.glob("state/**/waiting/*")))
    Stack(sandbox.outputs).settle()
    assert [record["content"]["value"] for record in sandbox.records()] == ["tabs"]
    shutil.rmtree(tmp_path / "state")


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        ("--bogus", "{}", "--bogus"),
        ("", "{}", "--actor"),
        ("--actor ann", "not json", "one JSON object"),
        ("--actor ann", "[1]", "one JSON object"),
        ("--actor ann", '{"hook_event_name": "Stop"}', "--data"),
        ("--actor ann --data /dev/null/x", '{"hook_event_name": "Stop", "session_id": "s"}', "directory"),
    ],
)
def test_any_failure_is_one_line_and_status_0(arguments, given, cause):
    [line] = memctl("hook", *arguments.split(), given=given).stdout.splitlines()
    assert cause in json.loads(line)["systemMessage"]


def test_a_relay_that_hangs_costs_a_prompt_only_its_deadline(agent, data, monkeypatch):
    monkeypatch.chdir(Desk.of(Target("ann", [], str(data))).folder(""))
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(SOCKET)
        silent.listen()
        assert "no answer in time" in agent("api", "s-1")("UserPromptSubmit", prompt="Hello")


def test_a_variable_or_a_file_turns_it_off(agent, data, tmp_path):
    assert agent("api", "s-1")("UserPromptSubmit", env={OFF_VARIABLE: "1"}, prompt="Use tabs.") == ""
    (tmp_path / "api" / OFF_FILE).touch()
    assert agent("api/src", "s-1")("UserPromptSubmit", prompt="Use tabs.") == ""
    assert not data.exists()


def test_a_hook_loads_no_boto3():
    run(sys.executable, "-c", "import sys, memctl.__main__, memctl.commands.hooking; assert 'boto3' not in sys.modules")


@pytest.mark.parametrize("file", ["claude-code/hooks/hooks.json", "codex/hooks.json"])
def test_the_shipped_hooks_have_the_documented_form_and_outlast_our_deadlines(file):
    settings = json.loads((STOCK / "agents" / file).read_text())
    assert (list(settings), list(settings["hooks"])) == (["hooks"], list(SECONDS))
    for name, [group] in settings["hooks"].items():
        [handler] = group["hooks"]
        assert (handler.keys(), handler["type"]) == ({"type", "command", "timeout"}, "command")
        assert handler["timeout"] > SECONDS[name]
    program, *arguments = shlex.split(handler["command"].removesuffix("|| true"))
    assert (program, memctl(*arguments, given='{"hook_event_name": "Other"}').stdout) == ("memctl", "")


def test_the_plugin_is_where_its_marketplace_says_and_its_server_has_the_hooks_memory():
    [listed] = json.loads((STOCK / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin = STOCK / listed["source"]
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["name"] == listed["name"]
    command, *options = json.loads((plugin / ".mcp.json").read_text())["mcpServers"]["memory"]["args"]
    assert (command, " ".join(options) in (plugin / "hooks/hooks.json").read_text()) == ("mcp", True)
