"""The manual's snippets are run, or compared with what is."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
import uv
import yaml

from components import MemoryConfig
from components.strategies import guard
from memctl.cli import app
from processor import errors
from sandbox.faults import FAULTS
from sandbox.local import Sandbox
from sandbox.project import STOCK
from tests.support import reference
from tests.support.processes import memctl, rows, run
from tests.support.stacks import API, deploy, everything_on

PAGES = {path.name: path for path in [*STOCK.glob("*.md"), *sorted(STOCK.glob("docs/*.md"))]}


class Block(NamedTuple):
    page: str
    mark: str
    """From a comment above it: `run`, or the file that it is from."""
    language: str
    text: str


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


BLOCKS = [
    Block(page, *found)
    for page in PAGES
    for found in re.findall(r"(?:<!-- (\S+) -->\n)?```(\w+)\n(.*?)```", text_of(page), re.DOTALL)
]


def texts(page, language):
    return [block.text for block in BLOCKS if (block.page, block.language) == (page, language)]


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d", "DAY", text)


def shell(script, **variables):
    here = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | variables
    return run("bash", "-eo", "pipefail", "-c", script.replace("uv run ", ""), cwd=STOCK, env=here).stdout


def each(blocks):
    return pytest.mark.parametrize("block", list(blocks), ids=lambda block: block.page)


@each(b for b in BLOCKS if b.mark not in ("", "run") or b.language in ("python", "toml"))
def test_code_is_from_a_file_that_the_tests_run(block):
    assert block.text in (STOCK / block.mark).read_text(encoding="utf-8")


@each(b for b in BLOCKS if b.mark == "run")
def test_local_commands_work(block):
    assert shell(block.text)


def test_a_team_lead_steers_the_memory_as_its_page_says(tmp_path):
    with Sandbox(deploy(), real_time=True) as sandbox:
        (outputs := tmp_path / "outputs.json").write_text(json.dumps(sandbox.outputs))
        told, shared, reviewed, timed = (
            shell(text, MEMCTL_OUTPUTS=str(outputs)) for text in texts("steering.md", "sh")
        )
    assert "coding.indentation = 2 spaces" in told
    assert '"tools.test_framework = pytest" (from group team-payments, pinned' in shared
    assert re.search(r"conflict +tools.test_framework +unittest", reviewed)
    frozen, thawed = re.findall(r"(?s)<user_memory>.*?</user_memory>", timed)
    assert [("Frozen" in block, "any weekday" in block) for block in (frozen, thawed)] == [(True, False), (False, True)]


@each(b for b in BLOCKS if b.language == "sh" and "memctl " in b.text)
def test_commands_that_need_aws_at_least_parse(block):
    commands = typer.main.get_command(app).commands
    for name, *arguments in map(shlex.split, re.findall(r"memctl ([^>&|#)\n]+)", block.text)):
        assert commands[name].make_context(name, arguments)


@each(b for b in BLOCKS if b.language == "yaml" and not b.mark)
def test_config_is_valid(block, monkeypatch):
    monkeypatch.chdir(STOCK)
    assert MemoryConfig.from_values(yaml.safe_load(block.text)["config"], "agentcore-memory") != MemoryConfig()


def test_the_tutorial_from_installing_to_finding_nothing_left(tmp_path):
    clone = shutil.copytree(STOCK, tmp_path / "clone", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/uv").symlink_to(uv.find_uv_bin())
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"} | {
        "UV_PYTHON": sys.executable,
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(tmp_path / "bin"),
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    log, script = tmp_path / "log", "".join(texts("tutorial.md", "sh"))
    with log.open("w") as file:
        bash = subprocess.Popen(["bash", "-ec", script], cwd=clone, env=env, stdout=file, stderr=file, process_group=0)
    try:
        assert bash.wait(900) == 0, log.read_text()
    except BaseException:
        os.killpg(bash.pid, signal.SIGKILL)  # or its sandbox would outlive the test
        raise
    [block] = texts("agents.md", "text")
    for words in ("messageTrigger fired", "coding.indentation = tabs", block, "replaced", "ann has 0 records"):
        assert undated(words) in undated(log.read_text())
    assert "4 spaces" in (tmp_path / "my-memory/memory-ann.html").read_text()


def test_a_support_team_finds_what_was_promised(tmp_path):
    [script, _], [block] = texts("passages.md", "sh"), texts("passages.md", "text")
    assert block in shell(script.replace("--data support", f"--data {tmp_path}"))
    assert set(texts("README.md", "text")[1].splitlines()) <= set(block.splitlines())


def test_the_api_answers_curl_as_its_page_says(tmp_path):
    [script] = texts("api.md", "sh")
    printed = shell(f"cd {tmp_path}\n{script}kill $!\nwait")
    assert "Use tabs for Go." in printed.partition('{"block":')[2]


def test_the_readme_shows_the_demos_real_output():
    shown = " ".join(memctl("demo").stdout.split())
    assert [line for line in texts("README.md", "text")[0].splitlines() if " ".join(line.split()) not in shown] == []


def test_the_records_shown_are_real():
    said = {"text": "Use tabs for JavaScript and TypeScript. service-a depends on service-b."}
    made = [row["content"] for row in rows(memctl("run", "-", "--json", given=json.dumps(said)))]
    assert [json.loads(undated(text)) for text in texts("formats.md", "json")] == json.loads(undated(json.dumps(made)))


def test_the_refusal_shown_is_real():
    old = {"memoryStrategies": [{"semanticMemoryStrategy": {"name": "SemanticFacts"}}]}
    assert texts("deployment.md", "text") == [guard.refusal(old, {}, []) + "\n"]


def test_the_config_reference_is_current():
    assert text_of("config.md") == reference.page(), reference.__doc__


def test_every_alarm_output_fault_error_and_command_is_described():
    kinds = [kind for kind in vars(errors).values() if isinstance(kind, type) and not kind.__subclasses__()]
    names = {
        "operations.md": [
            *(
                alarm.name.removeprefix("agent-memory-")
                for on in (everything_on(), deploy(**API))
                for alarm in on.all("cloudwatch/MetricAlarm")
            ),
            *(kind.__name__ for kind in kinds if issubclass(kind, errors.ProcessorError)),
            *typer.main.get_command(app).commands,
        ],
        "deployment.md": [*deploy().outputs, *everything_on().outputs, *deploy(**API).outputs],
        "sandbox.md": FAULTS,
    }
    assert [name for page, listed in names.items() for name in listed if f"`{name}" not in text_of(page)] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        assert not anchor or re.search(rf"(?im)^#+ {anchor.replace('-', ' ')}$", path.read_text(encoding="utf-8"))
