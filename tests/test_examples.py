"""Our client, its adapters and unmodified stock clients, against `memctl sandbox` running as a process."""

import json
import re
import signal
import sys

import pytest

from sandbox.credentials import sandbox_variables
from sandbox.project import STOCK
from tests.support.processes import memctl, run, sandbox_process


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    file = tmp_path_factory.mktemp("sandbox") / "outputs.json"
    with sandbox_process("--save", file) as (process, _):
        yield file
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


@pytest.fixture
def example(outputs):
    known = json.loads(outputs.read_text())
    env = sandbox_variables(known["endpoint"], known["region"]) | {"MEMORY_ID": known["memoryId"]}
    env["MEMCTL_OUTPUTS"] = str(outputs)

    def run_and_advance(name, *arguments):
        printed = run(sys.executable, STOCK / "examples" / name, *arguments, env=env).stdout
        memctl("advance", "--outputs", outputs)
        return printed

    return run_and_advance


@pytest.mark.parametrize(("name", "tool"), [("with_boto3.py", "pytest"), ("with_memory_client.py", "pnpm")])
def test_what_is_said_can_be_searched_for(example, name, tool):
    assert tool not in example(name, "search", tool)
    example(name, "say", f"I prefer {tool}.")
    assert json.loads(example(name, "search", tool).splitlines()[0])["value"] == tool


def test_a_preference_reaches_a_strands_agents_prompt_in_the_next_session(example):
    assert "4 spaces" not in example("with_strands.py", "monday", "Use four spaces for Python.")
    assert '"value":"4 spaces"' in example("with_strands.py", "tuesday", "Write a Python parser.")


def test_recall_builds_a_prompt(example, outputs):
    example("with_boto3.py", "say", "I prefer single quotes for Python. I prefer double quotes for Go.")
    prompt = example("with_recall.py", outputs, "Which quotes?")
    assert "= single quotes" in prompt
    assert "= double quotes" not in prompt


@pytest.mark.parametrize(("name", "language"), [("with_strands_plugin.py", "Ruby"), ("with_langgraph.py", "Kotlin")])
def test_a_preference_shapes_the_next_sessions_prompt_in_its_scope_only(example, name, language):
    example(name, f"{language}-1", f"Use tabs for {language}.")
    prompt = example(name, f"{language}-2", "Write a parser.", language)
    assert re.search(rf'{language}[^"]*":\n - "coding.indentation = tabs"', prompt)
    assert "tabs" not in example(name, f"{language}-3", "Write a parser.", "Java")


def test_the_client_by_itself(example):
    block, found = example("with_client.py").split("</user_memory>\n")
    assert block.count("terraform apply") == block.count("deploys = frozen") == 1
    assert re.fullmatch(r"coding.indentation tabs \{'languages': \['Go'.*\]\} said\n", found)
