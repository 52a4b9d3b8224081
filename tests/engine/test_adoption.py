"""A Memory that another program made, adopted under the Pulumi CLI."""

import pytest

from tests.support.engine import MEMORY, Rehearsal, strategies
from tests.support.stacks import STREAM, copy_project

THEIRS = f"""
import pulumi_aws_native as native

facts = {{
    "name": "SemanticFacts",
    "namespace_templates": ["/facts/{{actorId}}/"],
    "record_expiry_specification": {{"record_expiry_duration_days": 400}},
    "memory_record_schema": {{"metadata_schema": [{{"key": "priority", "type": "NUMBER"}}]}},
}}
stream = {{"data_stream_arn": "{STREAM}", "content_configurations": [{{"type": "MEMORY_RECORDS"}}]}}
native.bedrockagentcore.Memory(
    "theirs",
    name="Support",
    description="The help desk",
    event_expiry_duration=90,
    memory_strategies=[{{"semantic_memory_strategy": facts}}],
    indexed_keys=[{{"key": "priority", "type": "NUMBER"}}],
    namespace_keys=[{{"key": "tenant", "validation": {{"regex_pattern": "[a-z]+"}}}}],
    stream_delivery_resources={{"resources": [{{"kinesis": stream}}]}},
    tags={{"cost_centre": "42"}},
)
"""
KEPT = ("description", "namespaceKeys", "streamDeliveryResources", "memoryArn")


@pytest.fixture
def pulumi(tmp_path):
    for name in ("theirs", "ours"):
        (tmp_path / name).mkdir()
    (tmp_path / "theirs/__main__.py").write_text(THEIRS)
    (tmp_path / "theirs/Pulumi.yaml").write_text("{name: theirs, runtime: python}")
    Rehearsal(tmp_path / "theirs", tmp_path / "data").up()
    return Rehearsal(copy_project(tmp_path / "ours").root, tmp_path / "data")


def adopt(pulumi, **config):
    arn = pulumi.memories()["Support"]["memoryArn"]
    pulumi.set(importMemoryArn=arn, memoryName="Support", builtInStrategies=["SemanticFacts"], **config)


def test_it_keeps_all_that_it_had_and_is_protected(pulumi):
    before = pulumi.memories()["Support"]
    adopt(pulumi, tags={"team": "support"})
    assert "keeps events for 90 days, and eventExpiryDays is 30" in pulumi.refused()
    pulumi.set(eventExpiryDays=90)
    pulumi("up", "--yes")
    [after] = pulumi.memories().values()
    assert [after[name] for name in KEPT] == [before[name] for name in KEPT]
    assert after["tags"] == {"cost_centre": "42", "team": "support"}
    assert before["indexedKeys"][0] in after["indexedKeys"]
    assert strategies(before)["SemanticFacts"].items() <= strategies(after)["SemanticFacts"].items()
    assert len(strategies(after)) == 5
    deployed = pulumi.deployed()
    assert STREAM in deployed.one("iam/RolePolicy", "execution").inputs["policy"]
    assert deployed.one(MEMORY).protect
    assert not pulumi.steps()

    pulumi("config", "rm", "importMemoryArn")
    assert "set allowDataLoss: [SemanticFacts, namespaceKeys, priority]" in pulumi.refused()
    adopt(pulumi, allowDataLoss=["streamArn"])
    pulumi.up()
    assert "streamDeliveryResources" not in pulumi.memories()["Support"]


def test_a_deployed_stack_may_name_its_own_memory_and_no_other(pulumi):
    pulumi.up()
    own = pulumi.memories()["AgentMemory_dev"]["memoryArn"]
    adopt(pulumi, eventExpiryDays=90)
    for words in (["preview"], ["up", "--yes", "--skip-preview"]):
        assert "importMemoryArn names another Memory" in pulumi.refused(*words)
    assert pulumi.deployed().one(MEMORY).state["memoryArn"] == own

    pulumi.set(importMemoryArn=own, memoryName="AgentMemory_dev", builtInStrategies=[])
    pulumi.up()
    assert (pulumi.deployed().one(MEMORY).protect, set(pulumi.memories())) == (True, {"AgentMemory_dev", "Support"})
