"""Commands on a data folder, with no sandbox started by hand."""

import typer

from memctl.cli import app
from sandbox.folder import DataFolder
from tests.support.processes import memctl, rows
from tests.support.stacks import copy_project

TWO = """
from components import AgentMemory, MemoryConfig

AgentMemory("support")
AgentMemory("sales", MemoryConfig(also_redact=["emails"]))
"""


def test_every_command_that_names_a_stack_takes_a_folder():
    flags = {name: {f for p in c.params for f in p.opts} for name, c in typer.main.get_command(app).commands.items()}
    assert [name for name, own in flags.items() if "--outputs" in own and "--data" not in own] == []


def test_a_folder_keeps_its_config_and_is_at_rest_after_a_command(tmp_path):
    memctl("mcp", "--actor", "ann", "--data", tmp_path, "--set", "alsoRedact=[emails]")
    memctl("remember", "ann", "Write to ann@example.com", "--key", "contact", "--data", tmp_path)
    assert not DataFolder(tmp_path).is_owned()
    [record] = rows(memctl("list", "ann", "--json", "--data", tmp_path, env={"MEMCTL_OUTPUTS": "elsewhere.json"}))
    assert "example.com" not in record["content"]["value"]
    assert "give one" in memctl("list", "ann", "--data", tmp_path, "--outputs", "o.json", status=2).stderr


def test_of_two_components_one_is_picked(tmp_path):
    copy_project(tmp_path).program.write_text(TWO)
    said = {"given": '{"text": "Always cc ann@example.com on releases."}', "cwd": tmp_path}
    assert "sales, support, and a sandbox runs one" in memctl("run", "-", status=2, **said).stderr
    for name, kept in (("support", True), ("sales", False)):
        assert ("example.com" in memctl("run", "-", "--json", "--component", name, **said).stdout) == kept


def test_a_folder_of_an_earlier_release_keeps_no_passages_until_it_is_told_to(tmp_path):
    (tmp_path / "sandbox.json").write_text('{"format": 1}')
    assert "keeps no passages" in memctl("search", "ann", "x", "--data", tmp_path, status=1).stderr
    memctl("mcp", "--actor", "ann", "--data", tmp_path, "--set", "passageRetentionDays=30")
    assert "knows no actor" in memctl("search", "ann", "x", "--data", tmp_path, status=1).stderr
