"""`memctl mcp --data` as an agent starts it, with the SDK's own client."""

import asyncio
import os
import sys
import time
import tomllib
from pathlib import Path

from mcp import Client, StdioServerParameters

from sandbox.folder import DataFolder
from tests.support.processes import memctl, run, sandbox_process

EXAMPLES = Path(__file__).parents[2] / "examples"


def agent(home):
    """With the arguments of the config in the docs."""
    config = tomllib.loads((EXAMPLES.parent / "agents/codex/config.toml").read_text())["mcp_servers"]["memory"]
    arguments, env = ["-m", config["command"], *config["args"]], os.environ | {"HOME": str(home)}
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=env))


async def recalled(client, words):
    for _ in range(300):
        if words in (block := (await client.call_tool("recall", {"query": "the task"})).content[0].text):
            break
        await asyncio.sleep(0.2)
    return block


def wait_until_stopped(folder):
    deadline = time.monotonic() + 60
    while DataFolder(folder).is_owned():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_two_agents_share_a_folder_and_what_they_were_told_outlives_them(tmp_path):
    folder = tmp_path / ".agent-memory"

    async def tell():
        joined, first_left = asyncio.Event(), asyncio.Event()

        async def second():
            async with agent(tmp_path) as client:
                assert "Argo" in await recalled(client, "Argo")
                joined.set()
                await first_left.wait()
                assert DataFolder(folder).is_owned()
                await client.call_tool("remember", {"text": "Never run terraform apply yourself."})

        async with asyncio.TaskGroup() as agents:
            async with agent(tmp_path) as first:
                listed = {tool.name: tool for tool in (await first.list_tools()).tools}
                assert list(listed) == ["recall", "remember", "retract", "search", "why", "list"]
                assert "coding.indentation" in listed["remember"].input_schema["properties"]["key"]["description"]
                await first.call_tool("remember", {"text": "Argo", "key": "deploys"})
                agents.create_task(second())
                await joined.wait()
            first_left.set()

    async def after_a_restart():
        async with agent(tmp_path) as third:
            assert "terraform apply" in await recalled(third, "terraform apply")
            assert "deploys = Argo" in (await third.call_tool("list", {})).content[0].text
            outputs = {"MEMCTL_OUTPUTS": str(folder / "outputs.json")}
            strands = run(sys.executable, EXAMPLES / "with_five_lines.py", env=outputs)
            assert "terraform apply" in strands.stdout

    for step in (tell, after_a_restart):
        asyncio.run(step())
        wait_until_stopped(folder)


def test_an_agent_whose_sandbox_is_killed_starts_another_with_its_config(tmp_path):
    folder = tmp_path / ".agent-memory"

    async def talk(sandbox):
        async with agent(tmp_path) as client:
            await client.call_tool("remember", {"text": "Argo", "key": "deploys"})
            sandbox.kill()
            sandbox.wait()
            assert "Argo" in (await client.call_tool("recall", {"query": "deploys"})).content[0].text
            receipt = await client.call_tool("remember", {"text": "Write to ann@example.com"})
            assert "Write to [REDACTED]" in receipt.content[0].text

    with sandbox_process("--data", folder, "--set", "alsoRedact=[emails]") as (sandbox, _):
        asyncio.run(talk(sandbox))
    wait_until_stopped(folder)


def test_a_sandbox_that_cannot_start_gives_its_reason(tmp_path):
    done = memctl("mcp", "--actor", "ann", "--data", tmp_path, "--stack", "prod", status=2)
    [line] = done.stderr.splitlines()
    assert line.startswith("memctl: this stack's extractor is bedrock")


def test_a_bad_actor_is_refused_before_anything_starts(tmp_path):
    done = memctl("mcp", "--actor", "ann lee", "--data", tmp_path / "data", status=2)
    assert (done.stdout, (tmp_path / "data").exists()) == ("", False)
    assert "not an actor id" in done.stderr
