"""The stock program, under the Pulumi CLI."""

import json

import pytest

from tests.support.engine import MEMORY, Rehearsal, strategies
from tests.support.processes import memctl, rows
from tests.support.stacks import KEY, copy_project, deploy, edit

FEWER = ["SessionSummary", "ValidatedPreferences", "EngineeringEpisodes"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return copy_project(tmp_path / "project").root


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def message_count(pulumi):
    [memory] = pulumi.memories().values()
    ours = strategies(memory)["CustomMemoryProcessor"]["configuration"]["selfManagedConfiguration"]
    return ours["triggerConditions"][0]["messageBasedTrigger"]["messageCount"]


@pytest.mark.parametrize("stack", ["dev", "prod"])
def test_from_the_first_preview_to_destroy(stack, project, tmp_path):
    real = {"PULUMI_BACKEND_URL": (tmp_path / "real").as_uri(), "PULUMI_HOME": str(tmp_path / "real")}
    pulumi, before = Rehearsal(project, tmp_path / "data", stack, **real), files(project)
    assert {op for op, _ in pulumi.steps()} == {"create"}
    pulumi.up()
    assert not pulumi.steps()
    assert pulumi.deployed().outputs == deploy(stack).outputs

    pulumi("refresh", "--yes", "--skip-preview")
    pulumi("config", "set", "messageTrigger", "3")
    assert pulumi.steps() == {("update", "Memory"): 1}
    pulumi.up()
    assert message_count(pulumi) == 3

    if stack == "prod":
        assert "protected" in pulumi.refused("destroy", "--yes")
        pulumi.set(memoryName="Another")
        assert "marked for protection" in pulumi.refused()
        assert list(pulumi.memories()) == ["AgentMemory_prod"]
        pulumi("config", "rm", "memoryName")
        pulumi.set(protectData=False)
        pulumi.up()
    pulumi("destroy", "--yes", "--skip-preview")
    assert (pulumi.deployed().resources, pulumi.memories()) == ([], {})
    assert "has no Memory" in memctl("verify", "--data", pulumi.data, status=2).stderr
    assert (files(project), (tmp_path / "real").exists()) == (before, False)


def test_it_leaves_a_sandbox_that_follows_the_stack(project, tmp_path):
    data = tmp_path / "data"
    memctl("pulumi", "--data", Rehearsal(project, data).data, "up", "--yes", cwd=project)
    assert [hop["ok"] for hop in rows(memctl("verify", "--data", data, "--json"))] == [True] * 4
    memctl("remember", "ann", "Argo", "--key", "deploys", "--data", data)

    Rehearsal(project, data).set(messageTrigger=3, tokenTrigger=500)
    edit(project / "Pulumi.dev.yaml", "messageTrigger: 10", "messageTrigger: 5")
    Rehearsal(project, data).up()
    assert "Argo" in memctl("list", "ann", "--data", data).stdout
    assert json.loads((data / "outputs.json").read_text())["messageTrigger"] == 5
    assert Rehearsal(project, data)("config", "get", "tokenTrigger").stdout.strip() == "500"
    assert "config set" in memctl("sandbox", "--data", data, "--set", "messageTrigger=2", status=2).stderr


@pytest.mark.parametrize("stack", ["dev", "prod"])
def test_the_guard_refuses_a_dropped_strategy_before_and_after_a_refresh(stack, project, tmp_path):
    pulumi = Rehearsal(project, tmp_path / "data", stack)
    pulumi.set(managedRecordExpiryDays=90, builtInStrategies=["SemanticFacts"])
    pulumi.up()
    reported = pulumi.deployed().one(MEMORY).state["memoryStrategies"]
    assert any("name" not in strategy for entry in reported for strategy in entry.values())

    pulumi.set(managedStrategies=FEWER)
    assert "set allowDataLoss: [SemanticFacts]" in pulumi.refused()
    pulumi("refresh", "--yes", "--skip-preview")
    assert not strategies(pulumi.deployed().one(MEMORY).inputs).keys() >= {"SemanticFacts", "SessionSummary"}
    assert "set allowDataLoss: [SemanticFacts]" in pulumi.refused("up", "--yes", "--skip-preview")
    assert "SemanticFacts" in strategies(*pulumi.memories().values())

    pulumi.set(allowDataLoss=["SemanticFacts"])
    pulumi.up()
    assert strategies(*pulumi.memories().values()).keys() == {*FEWER, "CustomMemoryProcessor"}


def test_a_new_key_needs_a_new_name_and_bad_config_is_told_plainly(project, tmp_path):
    pulumi = Rehearsal(project, tmp_path / "data")
    pulumi.up()
    pulumi.set(kmsKeyArn=KEY)
    assert "set another memoryName" in pulumi.refused()
    pulumi.set(memoryName="Encrypted", messageTrigger=99)
    assert "messageTrigger is 99; AgentCore allows 1 to 50" in pulumi.refused()
    pulumi.set(messageTrigger=9)
    pulumi.up()
    assert list(pulumi.memories()) == ["Encrypted"]


@pytest.mark.parametrize(
    "words", [["login"], ["package", "add", "x"], ["up", "--cwd", "."], ["stack", "init", "--secrets-provider=x"]]
)
def test_what_would_leave_the_rehearsal_is_refused(words, project, tmp_path):
    assert "rehearsal" in Rehearsal(project, tmp_path / "data")(*words, status=2).stderr
