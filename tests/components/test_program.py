"""What the program registers, under Pulumi's mocks."""

import json
import zipfile
from pathlib import Path

import jsonschema
import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from components import MemoryConfig
from components.strategies import managed_strategies
from sandbox.deployment import run_program
from tests.support.iam import role, statements
from tests.support.stacks import KEY, STREAM, copy_project, deploy, everything_on

MEMORY = "bedrockagentcore/Memory"
OUTPUTS = """region memoryId memoryArn strategyIds namespaces bucketName topicArn queueUrl deadLetterQueueUrl tableName
functionName messageTrigger minConfidence alarmTopicArn dashboardName agentPolicyArn actorPolicyArn operatorPolicyArn
format scopes knownKeys reflectionNamespaces learning receipts passageNamespace indexedKeys requireApproval
passageRetentionDays"""
KITCHEN = """
purpose = "a cooking coach"
worth_keeping = "Tastes, allergies and kitchen tools."
speaker = "cook"
[scopes.meals]
breakfast = ["brunch"]
"""


def strategies(deployment):
    entries = deployment.one(MEMORY).inputs["memoryStrategies"]
    return {strategy["name"]: strategy | {"kind": kind} for entry in entries for kind, strategy in entry.items()}


def as_cloudformation(value):
    if isinstance(value, dict):
        return {k[0].upper() + k[1:]: v if k == "tags" else as_cloudformation(v) for k, v in value.items()}
    return list(map(as_cloudformation, value)) if isinstance(value, list) else value


def schema_problems(inputs):
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", "AWS::BedrockAgentCore::Memory").schema
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(as_cloudformation(inputs))]


@pytest.fixture(scope="module")
def customised(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("project"))
    (project.root / "summary.txt").write_bytes(b"\xef\xbb\xbfSummarise briefly, for {{purpose}}.\r\n")
    (project.root / "kitchen.toml").write_text(KITCHEN)
    config = {
        "managedStrategies": ["SessionSummary", "SemanticFacts", "EngineeringEpisodes"],
        "builtInStrategies": ["SemanticFacts", "EngineeringEpisodes"],
        "prompts": {"SessionSummary": {"consolidation": "summary.txt"}},
        "strategyModels": {"SessionSummary": "us.amazon.nova-pro-v1:0"},
        "namespaces": {"SemanticFacts": "/team/facts/{actorId}/"},
        "importMemoryArn": "arn:aws:bedrock-agentcore:us-east-1:123456789012:memory/Old-0123456789",
        "memoryName": "Old",
        "indexedKeys": dict.fromkeys("abcdefg", "STRING") | {"scope": "STRING"},
        "profile": "kitchen.toml",
        "managedRecordExpiryDays": 90,
        "answerRetentionDays": 400,
        "groups": {"team": "read"},
        "alarmTopicArn": "arn:aws:sns:us-east-1:123456789012:pager",
        "payloadExpiryDays": 30,
        "tokenTrigger": 500,
        "processorMemoryMb": 1024,
        "extractorEnvironment": {"API_KEY": "k"},
        "extractorPermissions": [{"Action": "ssm:GetParameter", "Resource": "arn:aws:ssm:*:*:parameter/k"}],
        "aws:defaultTags": {"tags": {"Team": "agents"}},
    }
    return run_program(project, config=config)


def test_the_memory_has_five_strategies():
    found = strategies(deploy())
    assert {
        name: (list(s.get("configuration", [s["kind"]])), s.get("namespaceTemplates")) for name, s in found.items()
    } == {
        "SessionSummary": (["summaryMemoryStrategy"], ["/summaries/{actorId}/{sessionId}/"]),
        "SemanticFacts": (["semanticOverride"], ["/facts/{actorId}/"]),
        "ValidatedPreferences": (["userPreferenceOverride"], ["/preferences/{actorId}/"]),
        "EngineeringEpisodes": (["episodicOverride"], ["/episodes/{actorId}/{sessionId}/"]),
        "CustomMemoryProcessor": (["selfManagedConfiguration"], None),
    }
    reflection = found["EngineeringEpisodes"]["configuration"]["episodicOverride"]["reflection"]
    assert reflection["namespaceTemplates"] == ["/episodes/{actorId}/"]


@pytest.mark.parametrize("name", ["SemanticFacts", "ValidatedPreferences"])
def test_consolidation_prompts_keep_the_names_of_the_operations(name):
    [steps] = strategies(deploy())[name]["configuration"].values()
    assert all(word in steps["consolidation"]["appendToPrompt"] for word in ("AddMemory", "UpdateMemory", "SkipMemory"))


def test_the_memory_fits_the_cloudformation_schema(customised):
    for deployment in (deploy(), everything_on(), customised):
        assert schema_problems(deployment.one(MEMORY).inputs) == []
    assert schema_problems(deploy().one(MEMORY).inputs | {"name": "a-b"})


def test_no_urn_changes():
    """A changed URN replaces a user's resource. Add lines for new resources; a rename needs an alias."""
    pinned = Path(__file__).with_name("urns.txt").read_text().split()
    assert [resource.urn for resource in everything_on().resources] == pinned


def test_a_first_preview_registers_what_an_update_does():
    assert [r.urn for r in everything_on(preview=True).resources] == [r.urn for r in everything_on().resources]
    assert [r.urn for r in deploy(preview=True).resources] == [r.urn for r in deploy().resources]


def test_outputs_find_strategies_by_name():
    outputs = deploy().outputs
    assert outputs.keys() == set(OUTPUTS.split())
    assert len(outputs["strategyIds"]) == 5
    assert all(id_.startswith(f"{name}-") for name, id_ in outputs["strategyIds"].items())
    assert everything_on().outputs.keys() - outputs.keys() == {"graphId", "graphQueueUrl", "graphDeadLetterQueueUrl"}


def test_only_the_memory_and_the_ledger_are_protected():
    prod = everything_on()
    memory, table = prod.one(MEMORY), prod.one("dynamodb/Table")
    assert [r for r in prod.resources if r.protect] == [r for r in prod.resources if r.retain_on_delete]
    assert {r.urn for r in prod.resources if r.protect} == {memory.urn, table.urn}
    assert (memory.delete_before_replace, table.delete_before_replace) == (False, False)
    assert table.inputs["pointInTimeRecovery"] == {"enabled": True}
    assert memory.hooks["before_update"][0].endswith("refuse-losses")


def test_dev_can_be_destroyed_whole():
    assert not any(r.protect or r.retain_on_delete for r in deploy().resources)
    assert deploy().one("s3/Bucket").inputs["forceDestroy"]
    assert not deploy().one("dynamodb/Table").inputs["deletionProtectionEnabled"]


def test_the_memory_waits_for_its_role_and_for_somewhere_to_deliver():
    dev = deploy()
    first = [dev.one("iam/RolePolicy", "execution"), dev.one("sns/TopicSubscription"), dev.one("s3/BucketPolicy")]
    assert {resource.urn for resource in first} <= set(dev.one(MEMORY).depends_on)
    assert dev.one(MEMORY).hooks["before_create"] == ["agent-memory-wait-for-iam"]


def test_the_bucket_is_private_encrypted_and_expiring():
    dev = deploy()
    assert list(dev.one("s3/BucketPublicAccessBlock").inputs.values()).count(True) == 4
    assert "AES256" in str(dev.one("s3/BucketServerSideEncryptionConfiguration").inputs)
    assert dev.one("s3/BucketLifecycleConfiguration").inputs["rules"][0]["expiration"] == {"days": 7}
    [deny] = statements(dev.one("s3/BucketPolicy"))
    assert (deny["Effect"], deny["Condition"]) == ("Deny", {"Bool": {"aws:SecureTransport": "false"}})


def test_each_queue_suits_its_function():
    prod = everything_on()
    for mapping in (resource.state for resource in prod.all("lambda/EventSourceMapping")):
        queue, function = prod.with_arn(mapping["eventSourceArn"]).state, prod.with_arn(mapping["functionName"]).state
        dead = prod.with_arn(json.loads(queue["redrivePolicy"])["deadLetterTargetArn"]).state
        assert queue["visibilityTimeoutSeconds"] >= 6 * function["timeout"]
        assert dead["fifoQueue"] == queue["fifoQueue"]
        assert mapping["functionResponseTypes"] == ["ReportBatchItemFailures"]
        assert mapping["scalingConfig"]["maximumConcurrency"] <= 5
        assert (function["runtime"], function["architectures"]) == ("python3.12", ["arm64"])


def test_dead_letters_do_not_outlive_their_payloads(customised):
    for deployment, days in ((deploy(), 7), (customised, 14)):
        assert deployment.one("sqs/Queue", "dead-letters").inputs["messageRetentionSeconds"] == days * 86_400
        assert deployment.one("cloudwatch/MetricAlarm", "expiring").inputs["threshold"] == days * 43_200


@pytest.mark.parametrize(
    "kind",
    [
        MEMORY,
        "s3/BucketServerSideEncryptionConfiguration",
        "sns/Topic",
        "sqs/Queue",
        "dynamodb/Table",
        "cloudwatch/LogGroup",
    ],
)
def test_the_key_covers(kind):
    assert {KEY in json.dumps(resource.inputs) for resource in everything_on().all(kind)} == {True}


def test_without_a_key_queues_use_encryption_that_sns_can_write_to():
    assert {(q.inputs["sqsManagedSseEnabled"], q.inputs.get("kmsMasterKeyId")) for q in deploy().all("sqs/Queue")} == {
        (True, None)
    }


def test_tags_reach_both_providers(customised):
    for kind in (MEMORY, "s3/Bucket", "dynamodb/Table", "sqs/Queue", "sns/Topic", "iam/Role", "lambda/Function"):
        assert {json.dumps(r.inputs["tags"]) for r in everything_on().all(kind)} == {'{"Environment": "prod"}'}
    assert customised.one(MEMORY).inputs["tags"] == {"Team": "agents"}


def test_another_partition():
    regions = dict.fromkeys(("aws:region", "aws-native:region"), "us-gov-west-1")
    gov = deploy("prod", **regions, modelId="us-gov.anthropic.claude-haiku-4-5-20251001-v1:0", graphId="g-0123456789")
    everything = json.dumps([resource.state for resource in gov.resources])
    assert "arn:aws-us-gov:bedrock:*::foundation-model/anthropic." in everything
    assert "arn:aws:" not in everything


def test_every_alarm_notifies_the_topic(customised):
    for deployment in (everything_on(), customised):
        targets = {target for a in deployment.all("cloudwatch/MetricAlarm") for target in a.inputs["alarmActions"]}
        assert targets == {deployment.outputs["alarmTopicArn"]}
    assert customised.outputs["alarmTopicArn"].endswith(":pager")
    assert len(customised.all("sns/Topic")) == 1


def test_logs_are_kept_for_a_time_and_the_memorys_own_are_delivered():
    prod = everything_on()
    assert [group.inputs["retentionInDays"] for group in prod.all("cloudwatch/LogGroup")] == [90, 90, 90]
    assert prod.one("cloudwatch/LogDeliverySource").inputs["resourceArn"] == prod.outputs["memoryArn"]
    assert prod.outputs["memoryArn"] in str(prod.one("cloudwatch/MetricAlarm", "failed-extractions").inputs)


def test_without_a_graph_none_of_it_is_deployed():
    assert not [resource.urn for resource in deploy().resources if "graph" in resource.urn.lower()]


def test_record_changes_are_streamed():
    [stream] = everything_on().one(MEMORY).inputs["streamDeliveryResources"]["resources"]
    assert stream["kinesis"]["dataStreamArn"] == STREAM
    assert role(everything_on(), "execution").allows("kinesis:PutRecords", STREAM)


def test_strategies_can_be_chosen_built_in_reworded_and_moved(customised):
    found = strategies(customised)
    assert "ValidatedPreferences" not in found
    assert found["SemanticFacts"]["kind"] == "semanticMemoryStrategy"
    assert found["SemanticFacts"]["namespaceTemplates"] == ["/team/facts/{actorId}/"]
    assert found["EngineeringEpisodes"]["reflectionConfiguration"] == {"namespaceTemplates": ["/episodes/{actorId}/"]}
    assert found["SessionSummary"]["configuration"]["summaryOverride"] == {
        "consolidation": {
            "appendToPrompt": "Summarise briefly, for a cooking coach.",
            "modelId": "us.amazon.nova-pro-v1:0",
        }
    }
    models = {arn for action, arn in role(customised, "execution").grants if action == "bedrock:InvokeModel"}
    assert {arn.endswith("amazon.nova-pro-v1:0") for arn in models} == {True}


def test_config_reaches_the_resources(customised):
    settings = strategies(customised)["CustomMemoryProcessor"]["configuration"]["selfManagedConfiguration"]
    assert {"tokenBasedTrigger": {"tokenCount": 500}} in settings["triggerConditions"]
    assert customised.one(MEMORY).import_id.endswith("memory/Old-0123456789")
    function = customised.one("lambda/Function")
    assert function.inputs["memorySize"] == 1024
    assert function.inputs["environment"]["variables"]["API_KEY"] == "k"
    assert function.secrets == ["environment"]
    assert role(customised, "processor").allows("ssm:GetParameter", "arn:aws:ssm:us-east-1:1:parameter/k")


def test_an_adopted_memory_is_protected_in_dev_too_and_keeps_its_indexed_keys(customised):
    memory = customised.one(MEMORY)
    assert (memory.protect, memory.retain_on_delete, customised.one("dynamodb/Table").protect) == (True, True, False)
    assert {entry["key"] for entry in memory.inputs["indexedKeys"]} == {*"abcdefg", "scope", "category", "confidence"}


def test_only_managed_records_expire_and_only_when_asked(customised):
    expiry = {name: strategy.get("recordExpirySpecification") for name, strategy in strategies(customised).items()}
    assert expiry.pop("CustomMemoryProcessor") is None
    assert list(expiry.values()) == [{"recordExpiryDurationDays": 90}] * 3
    assert "recordExpiry" not in json.dumps(deploy().one(MEMORY).inputs)


def test_a_profile_file_reaches_the_function_and_the_outputs(customised):
    function, outputs = customised.one("lambda/Function"), customised.outputs
    assert zipfile.ZipFile(function.inputs["code"]).read(function.variables["PROFILE"]).decode() == KITCHEN
    assert outputs["scopes"]["meals"] == {"breakfast": ["brunch"]}
    assert "projects" in outputs["scopes"]
    assert (outputs["learning"]["profile"], outputs["answerRetentionDays"]) == ("kitchen.toml", 400)
    assert outputs["reflectionNamespaces"] == {"EngineeringEpisodes": "/episodes/{actorId}/"}


@pytest.mark.parametrize(
    ("profile", "present", "absent"),
    [
        ("coding", ["developer", "code style", "languages (such as"], ["allergies"]),
        ("general", ["allergies"], ["coding", "engineering", "Python"]),
    ],
)
def test_the_profile_words_every_prompt(profile, present, absent):
    config = MemoryConfig(profile=profile)
    prompts = [prompt for strategy in managed_strategies(config) for prompt in strategy.prompts.values()]
    assert sum(config.load_profile().purpose in prompt for prompt in prompts) >= 6
    assert [word for word in [*present, *absent, "{{"] if word in "".join(prompts)] == present


def test_the_inbox_notifies_the_queue_and_a_schedule_wakes_the_function():
    dev = deploy()
    [notice], function = dev.one("s3/BucketNotification").inputs["queues"], dev.one("lambda/Function").state
    assert (notice["filterPrefix"], dev.with_arn(notice["queueArn"]).state["url"]) == (
        "inbox/",
        dev.outputs["queueUrl"],
    )
    rule, permission = dev.one("cloudwatch/EventRule").state, dev.one("lambda/Permission").inputs
    assert rule["scheduleExpression"] == "rate(5 minutes)"
    assert dev.one("cloudwatch/EventTarget").inputs == {"rule": rule["name"], "arn": function["arn"]}
    assert (permission["function"], permission["sourceArn"]) == (function["name"], rule["arn"])


def test_failed_extractions_are_watched_under_both_spellings():
    alarms = [alarm.inputs for alarm in deploy().all("cloudwatch/MetricAlarm") if "failed-extractions" in alarm.name]
    spellings = {query["expression"].split('"')[1] for alarm in alarms for query in alarm["metricQueries"]}
    assert spellings == {"AWS/Bedrock-AgentCore", "Bedrock-AgentCore"}
