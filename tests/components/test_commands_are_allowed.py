"""Each grant covers every call that the client and memctl make under it."""

import json

import pytest
import typer
from typer.testing import CliRunner

from agentcore_memory import Client
from components import Access, AgentMemory, MemoryConfig
from memctl.cli import app
from sandbox.jobs import announce, send, stage
from sandbox.local import Sandbox
from tests.support.iam import Policy, enforcing
from tests.support.memory import put_record, tell
from tests.support.programs import run_inline
from tests.support.stacks import GRAPH, deploy

LOCAL = {"demo", "run", "sandbox", "advance", "eval", "init", "pulumi", "token", "ui"}
THROUGH_THE_CLIENT = {"mcp", "hook"}


@pytest.fixture(scope="module")
def stack():
    with Sandbox(deploy(graphId=GRAPH), real_time=True) as running:
        yield running


def converse(outputs, **session):
    chat = Client(outputs).session("bea", "s-9", **session)
    chat.add(user="Use tabs for Go.", assistant="Noted.")
    chat.remember("Deploys go through Argo.", key="deploy.tool")
    chat.flush(wait=60)
    chat.retract("deploy.tool")
    return chat.recall("how do I indent?")


def test_the_agent_policy_covers_the_client(stack):
    with enforcing(Policy(stack.deployment.one("iam/Policy", "agent"))) as refused:
        assert "tabs" in converse(stack.outputs, groups=["team"])
    assert refused == set()


@pytest.mark.parametrize("flat", [False, True])
def test_the_actor_policy_covers_it_but_for_paths_which_it_does_without(stack, flat):
    config = MemoryConfig(groups={"team": "read"}, flat_actor_ids=flat)
    policy = run_inline(lambda: AgentMemory("agent-memory", config)).one("iam/Policy", "actor")
    put_record(stack, "/summaries/bea/s-9/", "We settled how to indent.")
    with enforcing(Policy(policy, actorId="bea")) as refused:
        assert "tabs" in converse(stack.outputs, groups=["team"])
    assert {key for need in refused for key, _ in need.context} == (
        set() if flat else {"bedrock-agentcore:namespacePath"}
    )


def test_each_operators_grant_covers_its_commands(stack, tmp_path, monkeypatch):
    def program():
        memory = AgentMemory("agent-memory", graph_id=GRAPH)
        memory.grant("reading", "a-role", Access.READ_RECORDS)
        memory.grant("erasing", "a-role", Access.READ_RECORDS, Access.ERASE)
        memory.grant("operating", "a-role", Access.READ_RECORDS, Access.OPERATE)

    made, ran = run_inline(program), set()

    def under(policy, *commands):
        with enforcing(Policy(policy)) as refused:
            for command in commands:
                done = CliRunner().invoke(app, [*command.split(), "--outputs", "outputs.json"])
                assert (refused, done.exit_code) == (set(), 0), (command, done.output)
                ran.add(command.split()[0])
        return done.stdout

    monkeypatch.chdir(tmp_path)
    (tmp_path / "outputs.json").write_text(json.dumps(stack.outputs))
    (tmp_path / "talk.jsonl").write_text(
        '{"actor": "cy", "text": "Use tabs for C.", "timestamp": "2026-01-05T09:00:00Z"}\n'
    )
    stack.faults.chances["record-failure"] = 1
    send(stack, "Use tabs for Go.")
    announce(stack, stage(stack, None))
    stack.settle()
    stack.faults.chances.clear()
    stack.agentcore.failed_extractions.append({"jobID": "j-1", "messages": {"messagesList": []}, "failureReason": "no"})
    tell(stack, "Use four spaces for Python. service-a depends on service-b.")

    operating = made.one("iam/RolePolicy", "operating")
    under(operating, "status", "redrive --discard", "remember ann Tabs --key coding.indentation --pin")
    tell(stack, "Use two spaces for Go.", "Use four spaces for Rust.")
    under(operating, "review ann", "reject ann coding.indentation", "remember ann Tea --key drink --pin")
    under(operating, "unpin ann drink", "retract ann drink", "why ann coding", "report ann", "actors")
    tell(stack, "Use two spaces for Ruby.")
    under(operating, "approve ann coding.indentation", "import talk.jsonl", "backfill ann", "reconcile --repair")
    (tmp_path / "backup.jsonl").write_text(under(operating, "export --events"))
    under(operating, "restore backup.jsonl")
    under(made.one("iam/RolePolicy", "reading"), "recall ann style", "search ann spaces", "list ann")
    under(made.one("iam/RolePolicy", "erasing"), "forget ann coding.indentation -y", "forget ann -y")
    under(stack.deployment.one("iam/Policy", "operator"), "verify")
    assert typer.main.get_command(app).commands.keys() - ran - LOCAL - THROUGH_THE_CLIENT == set()
