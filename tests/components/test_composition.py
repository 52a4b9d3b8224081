"""AgentMemory in someone else's program."""

import json
import runpy
from unittest import mock

import boto3
import pulumi
import pulumi_aws as aws
import pulumi_aws_native as native
import pytest
from botocore.stub import Stubber

from components import Access, AgentMemory, Delivery, Ledger, Memory, MemoryConfig, Site, memory_names, strategies
from sandbox.project import STOCK
from tests.support.iam import Policy, role
from tests.support.programs import run_inline
from tests.support.stacks import GRAPH, KEY

MEMORY = "bedrockagentcore/Memory"
EXAMPLE = STOCK / "examples/composed_program"
ELSEWHERE = "arn:aws:iam::999999999999:role/deployer"


@pytest.mark.parametrize("preview", [False, True])
def test_the_example_passes_in_what_it_makes(preview, monkeypatch):
    def program():
        pulumi.runtime.set_all_config({"memory:profile": "general"})
        runpy.run_path("__main__.py")

    monkeypatch.chdir(EXAMPLE)
    made = run_inline(program, preview=preview)
    key, memory = made.one("kms/Key"), made.one(MEMORY)
    assert {key.urn, made.one("kinesis/Stream").urn} <= set(memory.depends_on)
    if not preview:
        assert memory.inputs["encryptionKeyArn"] == key.state["arn"]
        assert role(made, "execution").allows("kinesis:PutRecords", made.one("kinesis/Stream").state["arn"])
        anns = Policy(made.one("iam/RolePolicy", "one-user"), actorId="ann")
        for actor in ("ann", "bob"):
            asked = {"bedrock-agentcore:actorId": actor}
            assert anns.allows("bedrock-agentcore:CreateEvent", memory.state["memoryArn"], asked) == (actor == "ann")


def test_the_examples_service_assumes_the_role_with_the_tag():
    sts = boto3.client("sts")
    granted = {"AccessKeyId": "a" * 16, "SecretAccessKey": "s", "SessionToken": "t", "Expiration": "2027-01-01"}
    asked = {"RoleArn": ELSEWHERE, "RoleSessionName": "agent", "Tags": [{"Key": "actorId", "Value": "ann"}]}
    with Stubber(sts) as stub:
        stub.add_response("assume_role", {"Credentials": granted}, asked)
        session_for = runpy.run_path(EXAMPLE / "as_actor.py")["session_for"]
        assert session_for("ann", ELSEWHERE, mock.Mock(client=lambda _: sts)).get_credentials().token == "t"


def test_a_topic_a_graph_an_api_key_and_an_actor_can_be_outputs_in_the_config_too():
    def program():
        late = pulumi.Output.from_input
        config = MemoryConfig(alarm_topic_arn=aws.sns.Topic("pager").arn, openai_api_key=late("sk-1"))
        memory = AgentMemory("m", config, graph_id=late(GRAPH))
        memory.grant("anns", "some-role", Access.READ_RECORDS, actor=late("ann"))

    made = run_inline(program)
    pager = made.one("sns/Topic", "pager").state["arn"]
    assert {target for alarm in made.all("cloudwatch/MetricAlarm") for target in alarm.inputs["alarmActions"]} == {
        pager
    }
    assert made.one("lambda/Function", "graph").variables["GRAPH_ID"] == GRAPH
    processor = made.one("lambda/Function", "processor")
    stored = made.one("secretsmanager/SecretVersion")
    assert (stored.inputs["secretString"], stored.secrets) == ("sk-1", ["secretString"])
    assert "sk-1" not in json.dumps(processor.inputs)
    assert role(made, "processor").allows("secretsmanager:GetSecretValue", processor.variables["OPENAI_SECRET_ARN"])
    assert "/custom/ann/" in made.one("iam/RolePolicy", "anns").inputs["policy"]


@pytest.mark.parametrize(
    ("key", "words"),
    [("alias/mine", "it must be the ARN of a KMS key"), (KEY.replace("us-east-1", "eu-west-1"), "the same region")],
)
def test_an_output_is_checked_once_it_is_known(key, words):
    with pytest.raises(pulumi.RunError, match=words):
        run_inline(lambda: AgentMemory("m", kms_key_arn=pulumi.Output.from_input(key)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"region": "us-west-2"}, "123456789012 in us-west-2, and the aws-native provider.* in us-east-1"),
        ({"region": "us-east-1", "assume_roles": [{"role_arn": ELSEWHERE}]}, "999999999999 in us-east-1, and"),
    ],
)
def test_an_aws_provider_for_another_place_is_refused_without_its_twin(settings, words):
    def program():
        AgentMemory("m", opts=pulumi.ResourceOptions(providers=[aws.Provider("classic", **settings)]))

    with pytest.raises(pulumi.RunError, match=words):
        run_inline(program, preview=True)


def test_both_providers_can_go_elsewhere_together():
    def program():
        both = [
            aws.Provider("classic", region="us-west-2", assume_roles=[{"role_arn": ELSEWHERE}]),
            native.Provider("native", region="us-west-2", assume_role={"role_arn": ELSEWHERE}),
        ]
        AgentMemory("m", opts=pulumi.ResourceOptions(providers=both))

    trust = run_inline(program).one("iam/Role", "execution").inputs["assumeRolePolicy"]
    assert "bedrock-agentcore:us-west-2:999999999999:*" in trust


def test_two_instances_get_two_names_which_no_reordering_replaces():
    made = run_inline(lambda: [AgentMemory("support"), AgentMemory("sales-eu")])
    names = {memory.name: memory.inputs["name"] for memory in made.all(MEMORY)}
    assert names == {"support": "AgentMemory_dev", "sales-eu": "AgentMemory_dev_sales_eu"}
    assert [made.outputs["ignored"][memory.urn] for memory in made.all(MEMORY)] == [["name"], ["name"]]


def claims(config, *owners):
    names, target = [], Site(partition="aws", region="us-east-1", account="1", config=config)
    run_inline(lambda: names.extend(memory_names.claim(owner, target) for owner in owners))
    return names


def test_long_names_stay_apart_and_one_given_name_cannot_be_shared():
    names = claims(MemoryConfig(), "a", "x" * 60 + "1", "x" * 60 + "2")
    assert (len(set(names)), max(map(len, names))) == (3, 48)
    with pytest.raises(pulumi.RunError, match="a and b both name their Memory Same"):
        claims(MemoryConfig(memory_name="Same"), "a", "b")


def test_the_parts_work_alone_under_their_released_names():
    def program():
        site = Site.look_up(
            MemoryConfig(prompts={"SemanticFacts": {"extraction": "components/prompts/facts_extraction.txt"}})
        )
        own = strategies.ManagedStrategy(name="Own", kind=strategies.SEMANTIC, namespace="/own/{actorId}/")
        assert own.statements(site=site) == []
        Ledger("m", site=site)
        Memory(
            "m",
            site=site,
            strategies=[own, *strategies.managed_strategies(site.config)],
            after=[Delivery("m", site=site)],
        )

    sent = json.dumps(run_inline(program).one(MEMORY).inputs)
    assert "long-term factual memory of a coding assistant" in sent
    assert "/own/{actorId}/" in sent


def test_a_grant_that_cannot_hold_is_refused():
    def program():
        memory = AgentMemory("m")
        for access, options, words in [
            (Access.ERASE, {"actor": "ann"}, "cannot be bound"),
            (Access.READ_RECORDS, {"actor": "ann/x"}, "no slash"),
            (Access.READ_RECORDS, {"actor": "*"}, "cannot be bound to"),
            (Access.READ_RECORDS, {"actor": ""}, "cannot be bound to"),
            (Access.READ_RECORDS, {"actor_tag": ""}, "give the key of a tag"),
            (Access.READ_RECORDS, {"actor": "ann", "actor_tag": "actorId"}, "give only one"),
            (Access.READ_RECORDS, {"actor": "ann", "groups": {"team-*": "read"}}, "a group's id has"),
        ]:
            with pytest.raises(ValueError, match=words):
                memory.grant("g", "some-role", access, **options)

    assert [policy for policy in run_inline(program).all("iam/RolePolicy") if policy.name == "g"] == []
