"""demo, run, eval and help: the commands that need nothing running."""

import json
import re
import sys
from unittest import mock

import pytest

from memctl.cli import app
from sandbox.project import STOCK
from tests.support.memory import summary, tell
from tests.support.processes import memctl, rows, run
from tests.support.stacks import copy_project, edit

CONVERSATION = STOCK / "examples/conversation.jsonl"
EDGES = ["developer works_on payments-platform", "service-a depends_on service-b", "sqs-fifo feeds lambda"]
FINAL = sorted(["tabs for JavaScript", "2 spaces for TypeScript", "4 spaces for Python", *EDGES])


def left(done):
    return sorted(summary(row["content"]) for row in rows(done))


def lines(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def test_the_demo_shows_each_trigger_and_each_kind_of_change():
    shown = memctl("demo").stdout
    for words in ("messageTrigger", "tokenTrigger", "idleTriggerSeconds", "learned", "changed", "dropped", "redacted"):
        assert words in shown
    assert "unittest (was pytest)" in shown
    assert '"deploys = Never on Fridays" (from group team-payments, pinned' in shown


def test_run_prints_records_with_their_metadata():
    first_session = "".join(CONVERSATION.read_text().splitlines(keepends=True)[:3])
    done = memctl("run", "-", "--json", given=first_session)
    assert left(done) == sorted(["tabs for JavaScript+TypeScript", "4 spaces for Python", *EDGES])
    tabs = next(row for row in rows(done) if row["content"].get("value") == "tabs")
    assert tabs == {
        "namespace": "/custom/ann/",
        "content": {
            "key": "coding.indentation",
            "value": "tabs",
            "category": "preference",
            "confidence": 0.9,
            "source_sessions": ["s-1"],
            "applies_when": {"languages": ["JavaScript", "TypeScript"]},
            "format": 2,
            "origin": "said",
            "as_of": mock.ANY,
        },
        "metadata": {
            "ordinary": "yes",
            "category": "preference",
            "confidence": 0.9,
            "scope": "languages=JavaScript+TypeScript",
            "languages": ["JavaScript", "TypeScript"],
        },
    }
    assert rows(done)[-1]["namespace"] == "/graph/ann/relationships/"


def test_a_later_session_changes_one_scope_even_under_faults():
    assert left(memctl("run", CONVERSATION, "--json")) == FINAL
    assert left(memctl("run", CONVERSATION, "--json", "--faults", "all", "--seed", "1")) == FINAL


def test_time_orders_messages_and_a_long_file_shows_progress():
    chatter = [{"text": "Thanks.", "time": "2026-11-01T09:00:00Z"}] * 200
    later = {"content": "Use two spaces for Go.", "session": "b", "time": "4 Nov 2026 09:00"}
    done = memctl("run", "-", "--json", given=lines(later, {"text": "Use tabs for Go.", "time": 1793696400}, *chatter))
    assert left(done) == ["2 spaces for Go"]
    assert "Playing" in done.stderr


def test_inside_a_project_its_config_is_used(tmp_path):
    copy_project(tmp_path)
    edit(tmp_path / "Pulumi.dev.yaml", "Seconds: 3000", "Seconds: 3600")
    assert "idleTriggerSeconds is 3600; AgentCore allows 10 to 3000" in memctl("demo", cwd=tmp_path, status=2).stderr


def test_a_program_that_wraps_the_memory_in_a_module_is_run_and_named(tmp_path):
    copy_project(tmp_path)
    (tmp_path / "__main__.py").rename(tmp_path / "infra.py")
    (tmp_path / "__main__.py").write_text("import infra\n")
    edit(tmp_path / "Pulumi.dev.yaml", "config:\n", "config:\n  agentcore-memory:profile: general\n")
    (tmp_path / "src").mkdir()
    done = memctl("run", "-", "--json", given=lines({"text": "I am allergic to peanuts."}), cwd=tmp_path / "src")
    assert f"Running the Pulumi project in {tmp_path.resolve()}, with its stack dev" in " ".join(done.stderr.split())
    assert "peanuts" in done.stdout


def test_in_another_project_it_says_that_the_stock_one_runs(tmp_path):
    copy_project(tmp_path)
    (tmp_path / "__main__.py").write_text("# No AgentMemory here.\n")
    said = " ".join(memctl("run", "-", given=lines({"text": "Hello."}), cwd=tmp_path).stderr.split())
    assert "makes no AgentMemory. Running the stock Pulumi project" in said


@pytest.mark.parametrize(
    "command", [["--help"], ["list", "ann"], ["recall", "ann", "style"], ["import", CONVERSATION, "--dry-run"]], ids=str
)
def test_a_command_that_needs_no_sandbox_imports_none(command, sandbox, outputs):
    python = [sys.executable, "-X", "importtime", "-m", "memctl"]
    tell(sandbox, "Use tabs for Go.")
    timings = run(*python, *command, env={"MEMCTL_OUTPUTS": str(outputs)}).stderr
    imported = set(re.findall(r"(?m)^import time:.*\| +(\w+)", timings))
    assert "memctl" in imported
    assert not imported & {"sandbox", "moto", "pulumi", "werkzeug", "ladybug", "mcp", "numpy"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--stack", "qa"], "its stacks are: dev, prod"),
        (["--stack", "prod"], "add --set extractor=rules"),
        (["--faults", "slow"], "there is no fault 'slow'"),
        (["--set", "messageTrigger"], "write it like --set messageTrigger=4"),
    ],
)
def test_a_wrong_option_gets_one_line(options, words):
    *_, line = memctl("sandbox", *options, status=2).stderr.strip().splitlines()
    assert words in line


def test_a_failing_extractor_is_reported_without_its_words(tmp_path):
    copy_project(tmp_path)
    (tmp_path / "broken.py").write_text("def extract(conversation):\n    raise KeyError(conversation.turns[0].text)\n")
    done = memctl("run", "-", "--set", "extractor=broken:extract", given='{"text": "private"}', cwd=tmp_path, status=1)
    assert "1 job ended in the dead-letter queue" in done.stderr
    assert "KeyError" in done.stderr
    assert "private" not in done.stderr


def test_bad_input_has_exit_status_two_and_prints_no_record():
    done = memctl("run", "-", "--json", given="nonsense", status=2)
    assert (done.stdout, "standard input, line 1: not JSON" in done.stderr) == ("", True)


def test_eval_counts_misses_stale_values_and_false_stores(tmp_path):
    said = [[{"role": "user", "text": "Always use tabs for Go."}]]
    cases = lines(
        {"id": "found", "sessions": said, "expect": [{"all_of": ["tab|tabs", "go"]}]},
        {"id": "missed", "sessions": said, "expect": [{"all_of": ["tab"]}]},
        {"id": "stale", "sessions": said, "forbid": [["tabs"]]},
        {"id": "false", "sessions": said, "expect_nothing": True},
    )
    *failures, score = rows(memctl("eval", "-", "--json", "--failures", "--check", given=cases, status=1))
    assert [failure["id"] for failure in failures] == ["missed", "stale", "false"]
    counts = {name: tuple(score[name].values()) for name in ("recall", "stale", "false_stores", "passed")}
    assert counts == {"recall": (1, 2), "stale": (1, 1), "false_stores": (1, 1), "passed": (1, 4)}
    assert (score["unasked"], [len(failure["unasked"]) for failure in failures]) == ({"count": 3, "of": 4}, [1, 1, 1])


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"sessions": [], "expected": [{"all_of": ["x"]}]}, "could not fail"),
        ({"sessions": [[{"role": "bot", "text": "x"}]], "count": 0}, "role is 'bot'"),
    ],
)
def test_eval_refuses_a_case_that_would_pass_by_mistake(case, words):
    assert words in memctl("eval", "-", given=lines({"id": "a"} | case), status=2).stderr


def test_a_terminal_that_lacks_a_character_gets_its_escape():
    done = memctl("run", "-", given=lines({"text": "café-api calls tax-api."}), env={"PYTHONIOENCODING": "ascii"})
    assert r"caf\xe9-api" in done.stdout


def test_eval_takes_a_users_extractor():
    case = {"id": "a", "sessions": [[{"text": "I am on call until 3 March 2027"}]], "expect": [{"all_of": ["2027-03"]}]}
    memctl(
        "eval", "-", "--check", "--extractor", "on_call:extract", given=lines(case), cwd=STOCK / "examples/own_program"
    )
    assert "No module named 'absent'" in memctl("eval", "--extractor", "absent:extract", status=2).stderr


@pytest.mark.parametrize("command", app.registered_commands, ids=lambda command: command.callback.__name__)
def test_help_has_an_example(command):
    name = command.name or command.callback.__name__
    assert re.search(f"Example: .*memctl {name}", memctl(name, "--help").stdout)
