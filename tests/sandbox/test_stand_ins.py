import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from sandbox.stand_ins import MEMORY, Cloud, Place, Refusal, memory

EXPIRY = {"recordExpirySpecification": {"recordExpiryDurationDays": 40}}
SENT = {
    "name": "M",
    "memoryStrategies": [{"summaryMemoryStrategy": {"name": "A"} | EXPIRY}, {"customMemoryStrategy": {"name": "B"}}],
}


@pytest.fixture
def memories():
    return Cloud(Place.of({}), {}).of(MEMORY)


def test_its_rules_are_those_of_the_cloudformation_schema():
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", "AWS::BedrockAgentCore::Memory").schema

    def names(kind, *, nested):
        last = (path.rpartition("/")[2] for path in schema[kind] if ("*" in path) == nested)
        return {name[0].lower() + name[1:] for name in last}

    assert names("createOnlyProperties", nested=False) == set(memory.CREATE_ONLY)
    assert names("readOnlyProperties", nested=False) == set(memory.READ_ONLY)
    assert names("readOnlyProperties", nested=True) == set(memory.STRATEGY_READ_ONLY)
    assert names("writeOnlyProperties", nested=True) == {memory.STRATEGY_WRITE_ONLY}


def test_strategies_come_back_in_another_order_with_write_only_inputs_by_index(memories):
    first, second = memories.create("m", SENT)[1]["memoryStrategies"]
    assert (first["customMemoryStrategy"]["name"], first["summaryMemoryStrategy"]) == ("B", EXPIRY)
    assert second["summaryMemoryStrategy"]["recordExpiryDurationDays"] == 40


def test_a_refresh_prunes_inputs_by_index_and_an_import_takes_all(memories):
    arn, outputs = memories.create("m", SENT)
    assert memories.read(arn, SENT, outputs)[0]["memoryStrategies"] == [{"summaryMemoryStrategy": EXPIRY}, {}]
    imported = [{"customMemoryStrategy": {"name": "B"}}, {"summaryMemoryStrategy": {"name": "A"}}]
    assert memories.read(arn, {}, {})[0] == SENT | {"memoryStrategies": imported}


def test_a_name_is_taken_until_its_memory_is_deleted(memories):
    arn, outputs = memories.create("m", SENT)
    with pytest.raises(Refusal, match="already exists"):
        memories.create("other", SENT)
    memories.delete(arn, outputs)
    assert memories.read(arn, SENT, outputs) is None
