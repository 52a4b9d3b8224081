"""What `memctl verify` says of the managed strategies."""

import json

from typer.testing import CliRunner

from memctl.cli import app
from sandbox.local import Sandbox
from sandbox.protocol import ServiceError
from tests.support.iam import Policy
from tests.support.stacks import KEY, deploy, everything_on


def test_it_fails_while_a_managed_strategy_does_and_shows_each_state(tmp_path):
    with Sandbox(deploy(), real_time=True) as sandbox:
        (tmp_path / "outputs.json").write_text(json.dumps(sandbox.outputs))
        facts = sandbox.outputs["strategyIds"]["SemanticFacts"]
        failed = {"messages": {"messagesList": []}, "failureReason": "no model access", "strategyId": facts}
        sandbox.agentcore.failed_extractions += [failed | {"jobID": "j-1"}, failed | {"jobID": "j-2"}]
        states = {strategy["name"]: strategy for strategy in sandbox.agentcore.control.memory["strategies"]}
        states["SessionSummary"]["status"] = "FAILED"
        command = ["verify", "--outputs", str(tmp_path / "outputs.json")]
        shown, as_json = CliRunner().invoke(app, command), CliRunner().invoke(app, [*command, "--json"])
    assert (
        "SemanticFacts, SessionSummary failed: check the account's access to the model"
        in str(shown.exception) + shown.output
    )
    assert (shown.exit_code, as_json.exit_code) == (1, 1)
    assert shown.stdout.splitlines()[-4:] == [
        "ok: EngineeringEpisodes is ACTIVE; failed extractions: 0",
        "FAILED: SemanticFacts is ACTIVE; failed extractions: 2 (no model access)",
        "FAILED: SessionSummary is FAILED; failed extractions: 0",
        "ok: ValidatedPreferences is ACTIVE; failed extractions: 0",
    ]
    hops = list(map(json.loads, as_json.stdout.splitlines()))
    assert [hop["ok"] for hop in hops] == [True] * 4
    assert [one["strategy"] for one in hops[-1]["strategies"] if not one["ok"]] == ["SemanticFacts", "SessionSummary"]


def test_it_needs_no_key_and_fails_if_it_cannot_see_the_strategies(tmp_path, monkeypatch):
    views = []

    def denied(_, params):
        views.append(params.get("view"))
        raise ServiceError(403, "AccessDeniedException", "no")

    monkeypatch.setattr("sandbox.agentcore.control.Control.get_memory", denied)
    with Sandbox(deploy(), real_time=True) as sandbox:
        (tmp_path / "outputs.json").write_text(json.dumps(sandbox.outputs))
        shown = CliRunner().invoke(app, ["verify", "--outputs", str(tmp_path / "outputs.json")])
    assert (shown.exit_code, views) == (1, ["without_decryption"])
    assert "GetMemory was denied" in str(shown.exception)


def test_whoever_may_read_the_memory_may_describe_its_key():
    for name in ("agent", "actor", "operator"):
        assert ("kms:DescribeKey", KEY) in Policy(everything_on().one("iam/Policy", name)).grants
