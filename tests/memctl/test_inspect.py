"""list and why, and how any command on a stack fails."""

import json
import os

import pytest

from tests.support.memory import put_record, tell
from tests.support.processes import memctl, rows


@pytest.fixture
def changed(sandbox):
    tell(sandbox, "Use tabs for Go. service-a depends on service-b.")
    tell(sandbox, "From now on use two spaces for Go.")


def test_list_exports_every_strategy_whole(sandbox, ctl, changed):
    put_record(sandbox, "/facts/ann/", *(f"fact {n}" for n in range(120)))
    put_record(sandbox, "/facts/ann/x/", "theirs")
    export = rows(ctl("list", "ann", "--json"))
    assert [row["strategy"] for row in export] == ["CustomMemoryProcessor", "Relationships", *["SemanticFacts"] * 120]
    assert [entry["value"] for entry in export[0]["history"]] == ["tabs", "2 spaces"]
    assert export[0]["metadata"]["scope"] == "languages=Go"


def test_stored_text_stays_text_in_a_terminal(sandbox, ctl):
    put_record(sandbox, "/facts/ann/", "[red]x[/red] \x1b]0;title\x07 \u202e")
    shown = ctl("list", "ann").stdout
    assert "[red]x[/red]" in shown
    assert not set("\x1b\x07\u202e") & set(shown)


def test_why_gives_the_words_and_what_they_replaced(ctl, changed):
    [story] = rows(ctl("why", "ann", "coding.indentation", "--json"))
    assert [(entry["status"], entry["quote"]) for entry in story["history"]] == [
        ("replaced", "Use tabs for Go."),
        ("current", "From now on use two spaces for Go."),
    ]
    assert story["history"][0]["time"] < story["history"][1]["time"]
    assert story["current"][0]["source_sessions"] == [story["history"][1]["session"]]
    assert "service-a depends on service-b." in ctl("why", "ann", "service-a", "depends_on", "service-b").stdout
    assert rows(ctl("why", "ann", "tabs", "--json")) == [story]
    assert "there are: coding.indentation; service-a" in ctl("why", "ann", "quotes", status=1).stderr


@pytest.mark.parametrize("command", ["list", "why key", "report", "forget --yes", "reconcile"])
def test_an_unknown_actor_gets_one_line(ctl, command):
    name, *rest = command.split()
    [line] = ctl(name, "nobody", *rest, status=1).stderr.splitlines()
    assert "knows no actor nobody" in line


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"memoryId": "Other-0123456789"}, 1, "cannot find the stack's resource"),
        ({"memoryId": None}, 2, "not the outputs of an agentcore-memory stack"),
        ({"endpoint": "https://example.invalid"}, 2, "endpoint is only for a sandbox"),
        ({"endpoint": None}, 1, "there are no AWS credentials"),
    ],
)
def test_a_wrong_stack_or_no_credentials_gets_one_line(sandbox, outputs, change, status, words):
    outputs.write_text(json.dumps(sandbox.outputs | change))
    env = sandbox.variables | dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
    [line] = memctl("list", "ann", "--outputs", outputs, status=status, env=env).stderr.splitlines()
    assert words in line


def test_a_stacks_name_is_put_to_the_pulumi_cli(outputs, tmp_path, changed):
    cli = tmp_path / "pulumi"
    cli.write_text(
        '#!/bin/sh\n[ "$*" = "stack output --json --non-interactive --stack=dev" ] && exec cat outputs.json\n'
        'echo "error: no stack named that" >&2; exit 255\n'
    )
    cli.chmod(0o755)
    where = {"cwd": tmp_path, "env": {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}}
    assert len(rows(memctl("list", "ann", "--stack", "dev", "--json", **where))) == 2
    assert "no stack named that" in memctl("list", "ann", "--stack", "qa", status=2, **where).stderr
    assert (
        "Pulumi CLI is not installed" in memctl("list", "ann", status=2, env={"PATH": str(tmp_path / "empty")}).stderr
    )
