"""How a team tests its own program: with Pulumi's mocks, and end to end."""

from pathlib import Path

from sandbox.deployment import run_program
from sandbox.local import Sandbox
from sandbox.project import Project

PROJECT = Project(Path(__file__).parent)


def test_the_agent_cannot_write_records():
    policy = run_program(PROJECT, "dev").one("iam/RolePolicy", "agent-memory").inputs["policy"]
    assert "RetrieveMemoryRecords" in policy
    assert "BatchCreateMemoryRecords" not in policy


def test_a_shift_is_remembered_until_it_ends():
    with Sandbox(run_program(PROJECT, "dev")) as sandbox:
        sandbox.say("ann", "s-1", "I am on call until 3 March 2027.")
        sandbox.settle()
        [record] = sandbox.records()
        assert (record["content"]["key"], record["content"]["value"]) == ("on_call.support", "until 2027-03-03")

        sandbox.say("ann", "s-2", "I'm no longer on call.")
        sandbox.settle()
        assert sandbox.records() == []
