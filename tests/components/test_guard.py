import asyncio
import copy
import itertools
from types import SimpleNamespace
from unittest import mock

import pulumi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pulumi.output import Unknown

from components import AgentMemory, MemoryConfig
from components.strategies import guard
from tests.support.programs import run_inline
from tests.support.stacks import KEY, deploy


@pytest.fixture(scope="module")
def old():
    return deploy().one("bedrockagentcore/Memory").inputs


def changed(inputs, name, change):
    new = copy.deepcopy(inputs)
    change(next(s for entry in new["memoryStrategies"] for s in entry.values() if s["name"] == name))
    return new


@given(st.data())
def test_exactly_the_strategies_left_out_are_lost_whatever_the_order(old, data):
    shuffled = data.draw(st.permutations(old["memoryStrategies"]))
    cut = data.draw(st.integers(0, 5))
    dropped = {strategy["name"] for entry in shuffled[cut:] for strategy in entry.values()}
    assert guard.losses(old, old | {"memoryStrategies": shuffled[:cut]}).keys() == dropped
    assert guard.losses(old | {"memoryStrategies": shuffled[:cut]}, old) == {}


def test_a_rename_is_refused_with_the_config_that_allows_it(old):
    new = changed(old, "SemanticFacts", lambda strategy: strategy.update(name="Facts"))
    assert guard.refusal(old, new, []).splitlines() == [
        "This update would lose data:",
        "  strategy SemanticFacts is dropped or renamed, and its records may go with it",
        "  To do it on purpose, set allowDataLoss: [SemanticFacts]",
    ]
    assert guard.refusal(old, new, ["SemanticFacts"]) is None
    assert guard.refusal(old, new, ["SessionSummary"])


def test_a_change_of_kind_or_of_reach_is_a_loss(old):
    new = deploy(builtInStrategies=["SemanticFacts"], reflectionScope="session").one("bedrockagentcore/Memory").inputs
    lost = guard.losses(old, new)
    assert "from semanticOverride to semanticMemoryStrategy" in lost.pop("SemanticFacts")
    assert "reflections of EngineeringEpisodes leave /episodes/{actorId}/" in lost.pop("EngineeringEpisodes")
    assert not lost


def test_a_moved_namespace_is_a_loss(old):
    new = changed(old, "SemanticFacts", lambda strategy: strategy.update(namespaceTemplates=["/f/{actorId}/"]))
    assert list(guard.losses(old, new)) == ["SemanticFacts"]


def test_a_removed_indexed_key_is_a_loss(old):
    assert list(guard.losses(old, old | {"indexedKeys": old["indexedKeys"][1:]})) == ["category"]


def test_a_new_prompt_is_no_loss(old):
    def reword(strategy):
        strategy["configuration"]["semanticOverride"]["extraction"]["appendToPrompt"] = "Keep facts."

    assert guard.losses(old, changed(old, "SemanticFacts", reword)) == {}


@pytest.fixture(scope="module")
def hooks():
    """Called directly, for more cases than `tests/engine` has time for."""
    return run_inline(lambda: [AgentMemory("m"), AgentMemory("named", MemoryConfig(memory_name="New"))]).outputs[
        "hooks"
    ]


def refuses(hook, **arguments):
    assert hook.opts.on_dry_run
    try:
        hook.callback(SimpleNamespace(**arguments))
    except pulumi.RunError as error:
        return str(error)


def as_reported(entry):
    """With what AgentCore adds."""
    [(kind, strategy)] = entry.items()
    templates = strategy.get("namespaceTemplates", ["/strategies/{memoryStrategyId}/actors/{actorId}/"])
    added = {"strategyId": "S-0123456789", "status": "ACTIVE", "namespaces": templates, "namespaceTemplates": templates}
    return {"episodicMemoryStrategy": None} | {kind: strategy | added}


def test_after_a_refresh_in_any_order_only_a_real_loss_is_refused(old, hooks):
    sent = old["memoryStrategies"]
    for order in itertools.permutations(sent):
        # A refresh keeps an old input only where the entry at its index still has it.
        pruned = [
            {kind: s for kind, s in ours.items() if kind in theirs} for ours, theirs in zip(sent, order, strict=True)
        ]
        state = {
            "old_inputs": old | {"memoryStrategies": pruned},
            "old_outputs": old | {"memoryStrategies": list(map(as_reported, order))},
        }
        assert refuses(hooks["m-refuse-losses"], **state, new_inputs=old) is None
        for entry in sent:
            [name] = (strategy["name"] for strategy in entry.values())
            fewer = old | {"memoryStrategies": [other for other in sent if other is not entry]}
            assert refuses(hooks["m-refuse-losses"], **state, new_inputs=fewer).endswith(f"[{name}]")


@pytest.mark.parametrize(
    ("component", "was", "now", "refused"),
    [
        ("m", ("AgentMemory_dev", None), ("AgentMemory_dev", KEY), True),
        ("m", ("AgentMemory_dev", KEY), ("AgentMemory_dev", None), True),
        ("m", ("AgentMemory_dev", KEY), ("AgentMemory_dev", KEY[:-1] + "c"), True),
        ("m", ("AgentMemory_dev", None), None, True),
        ("m", ("Old", None), ("AgentMemory_dev", KEY), True),  # a default name never renames a Memory
        ("m", ("AgentMemory_dev", KEY), ("AgentMemory_dev", KEY), False),
        ("m", None, ("AgentMemory_dev", KEY), False),  # format 1
        ("named", ("New", None), ("New", KEY), True),
        ("named", ("Old", None), ("New", KEY), False),
    ],
)
def test_a_new_key_needs_a_new_name(hooks, component, was, now, refused):
    old_inputs = {"description": guard.describe(*was)} if was else {}
    new_inputs = {"description": guard.describe(*now) if now else Unknown()}
    refusal = refuses(hooks[f"{component}-refuse-new-key"], old_inputs=old_inputs, new_inputs=new_inputs)
    assert ("set another memoryName" in (refusal or "")) == refused


def test_the_role_carries_that_check_and_the_memory_waits_for_it():
    role, memory = deploy().one("iam/Role", "execution"), deploy().one("bedrockagentcore/Memory")
    assert role.inputs["description"] == "Runs the Memory AgentMemory_dev under no customer key"
    assert role.hooks == {"before_update": ["agent-memory-refuse-new-key"]}
    assert role.urn in memory.depends_on


def test_the_memory_waits_for_iam(hooks):
    with mock.patch("asyncio.sleep") as sleep:
        asyncio.run(hooks["m-wait-for-iam"].callback(None))
    sleep.assert_awaited_once_with(30)
