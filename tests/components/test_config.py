import json

import pytest

from components import ConfigError, MemoryConfig
from sandbox.project import ProgramError
from tests.support.stacks import KEY, deploy

REGIONS = {"aws:region": "us-east-1", "aws-native:region": "us-east-1"}
ADOPTED = "arn:aws:bedrock-agentcore:us-east-1:123456789012:memory/Support-0123456789"


def read(regions=REGIONS, **values):
    texts = {f"p:{name}": value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
    return MemoryConfig.from_values(regions | texts, "p")


def problems(regions=REGIONS, **values):
    with pytest.raises(ConfigError) as caught:
        read(regions, **values)
    return caught.value.problems


def test_defaults():
    config = read()
    triggers = (config.message_trigger, config.token_trigger, config.idle_trigger_seconds, config.history_window)
    assert triggers == (10, 8000, 3000, 10)
    assert (config.event_expiry_days, config.payload_expiry_days, config.protect_data) == (30, 7, True)
    assert (config.processor_memory_mb, config.processor_timeout_seconds) == (512, 300)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"idleTriggerSeconds": 3600}, "idleTriggerSeconds is 3600; AgentCore allows 10 to 3000"),
        ({"messageTrigger": 0}, "messageTrigger is 0; AgentCore allows 1 to 50"),
        ({"messageTrigger": "ten"}, "messageTrigger is 'ten'; it must be a whole number"),
        ({"messageTrigger": 2.5}, "it must be a whole number"),
        ({"protectData": "maybe"}, "it must be true or false"),
        ({"mesageTrigger": 4}, "mesageTrigger is not a config key; the nearest is messageTrigger"),
        ({"message_trigger": 4}, "the nearest is messageTrigger"),
        ({"memoryName": "my-memory"}, "a letter, then up to 47"),
        ({"memoryName": "Memory\n"}, "a letter, then up to 47"),
        ({"modelId": "eu.amazon.nova-pro-v1:0"}, "another geography than us-east-1; use one that starts with us."),
        ({"kmsKeyArn": KEY.replace("us-east-1", "eu-west-1")}, "they must be in the same region"),
        ({"managedStrategies": ["Facts"]}, "names 'Facts'; choose from SessionSummary"),
        ({"namespaces": {"SemanticFacts": "/facts/"}}, "with both slashes and the actor"),
        ({"namespaces": {"SessionSummary": "/s/{actorId}/"}}, "it needs {sessionId}/"),
        ({"namespaces": {"SemanticFacts": "/custom/{actorId}/facts/"}}, "give each its own start"),
        ({"prompts": {"SemanticFacts": {"extraction": "absent.txt"}}}, "not a readable UTF-8 file"),
        ({"strategyModels": {"SessionSummary": "us.amazon.nova-pro-v1:0"}}, "takes a model only with a prompt"),
        ({"extractor": "regex"}, "rules, classifier, bedrock, openai or module:callable"),
        ({"extractor": "classifier", "processorMemoryMb": 256}, "classifier needs at least 512"),
        ({"extractor": "absent:extract"}, "there is no module absent; put it in the project's folder"),
        ({"extractor": "json:absent"}, "importing it fails with AttributeError"),
        ({"extractor": "math:pi"}, "which is not callable"),
        ({"extractorEnvironment": {"MEMORY_ID": "x"}}, "reserved"),
        ({"extractorRequirements": ["--index-url x"]}, "write each like"),
        ({"extractorPermissions": [{"Action": "s3:GetObject"}]}, "without an Action or a Resource"),
        ({"vocabularyFile": "absent.toml"}, "cannot be used"),
        ({"batchSize": 50, "batchWindowSeconds": 0}, "needs a batchWindowSeconds of at least 1"),
        ({"profile": "cooking"}, "name coding, general or a TOML file"),
        ({"redactPatterns": ["EMP-\\d+", "("]}, "pattern 2 of redactPatterns is not a regular expression"),
        ({"redactPatterns": ["x*"]}, "matches empty text"),
        ({"extractor": "openai", "openaiModel": "m"}, "needs openaiUrl"),
        ({"extractor": "openai", "openaiUrl": "https://models.example.com/v1"}, "needs openaiModel"),
        ({"openaiUrl": "models.example.com"}, "a URL"),
        ({"managedRecordExpiryDays": 30}, "allows 31 to"),
        ({"importMemoryArn": ADOPTED}, "memoryName is not set; another name would replace it"),
        ({"importMemoryArn": ADOPTED, "memoryName": "support"}, "set memoryName to 'Support'"),
        ({"indexedKeys": {"priority": "INT"}}, "it must be STRING or STRINGLIST or NUMBER"),
        ({"indexedKeys": {"confidence": "STRING"}}, "it must be NUMBER"),
        ({"indexedKeys": dict.fromkeys("abcdefghijk", "STRING")}, "has 11 keys; AgentCore allows 10"),
        ({"groups": {"team": "admin"}}, "choose from read, write"),
        ({"groups": {"org/repo": "read"}, "flatActorIds": True}, "holds no slash"),
        ({"tags": {"team": "a,b"}}, "allows only letters"),
    ],
)
def test_a_bad_value_is_refused_in_words(values, words):
    [problem] = problems(**values)
    assert words in problem


def test_two_regions_are_refused():
    [problem] = problems(REGIONS | {"aws-native:region": "eu-west-1"})
    assert problem == "aws:region is us-east-1 and aws-native:region is eu-west-1; set both to the same region"


def test_a_role_for_one_provider_alone_is_refused():
    role = {"roleArn": "arn:aws:iam::999999999999:role/deployer"}
    classic, native = {"aws:assumeRoles": json.dumps([role])}, {"aws-native:assumeRole": json.dumps(role)}
    assert "aws assumes a role in 999999999999 and aws-native in no account" in problems(REGIONS | classic)[0]
    assert "in no account and aws-native in 999999999999" in problems(REGIONS | native)[0]
    assert read(REGIONS | classic | native) == read()


def test_secrets_stay_out_of_a_printed_config_and_of_the_learning_output():
    config = read(openaiApiKey="hunter2", extractorEnvironment={"TOKEN": "hunter2"})
    assert "hunter2" not in f"{config} {config.learning}"


def test_a_secret_in_a_bad_map_is_not_echoed():
    assert "hunter2" not in problems(extractorEnvironment=["hunter2"])[0]


@pytest.mark.parametrize("text", ["true", "True", "TRUE"])
def test_truth_in_any_case(text):
    assert read(protectData=text).protect_data is True


def test_the_default_name_is_made_valid():
    assert read().name_for("eu-prod.2") == "AgentMemory_eu_prod_2"
    assert len(read().name_for("x" * 100)) == 48


def test_a_config_made_in_python_checks_itself():
    with pytest.raises(ConfigError, match="historyWindow is 51; AgentCore allows 0 to 50"):
        MemoryConfig(history_window=51)


@pytest.mark.slow
def test_a_preview_reports_every_problem_at_once():
    with pytest.raises(ProgramError) as caught:
        deploy(preview=True, idleTriggerSeconds=3600, tokenTriger=5, extractor="absent:extract")
    first, *rest = str(caught.value).splitlines()
    assert first == "Pulumi.dev.yaml needs changes:"
    assert sorted(line.split()[0] for line in rest) == ["extractor", "idleTriggerSeconds", "tokenTriger"]


@pytest.mark.parametrize(
    ("values", "refused"),
    [
        ({"managedStrategies": []}, False),
        ({"managedStrategies": ["SessionSummary", "SemanticFacts"], "builtInStrategies": ["SemanticFacts"]}, False),
        (
            {"managedStrategies": ["SemanticFacts"], "strategyModels": {"SemanticFacts": "eu.amazon.nova-pro-v1:0"}},
            False,
        ),
        ({"managedStrategies": ["SemanticFacts"]}, True),
        ({"managedStrategies": [], "extractor": "bedrock"}, True),
    ],
)
def test_the_default_models_geography_matters_only_where_it_is_called(values, refused):
    europe = dict.fromkeys(REGIONS, "eu-west-1")
    assert "another geography" in problems(europe, **values)[0] if refused else read(europe, **values)


@pytest.mark.parametrize(
    ("grant", "words"),
    [
        ({"access": ["read-records"]}, "missing required field `role`"),
        ({"role": "r", "access": ["read"]}, "grants.g.access names read; choose from write-events"),
        ({"role": "r", "access": ["read-records"], "actor_tag": "id"}, "grants.g has actor_tag; a grant has role"),
        ({"role": "r", "access": ["erase"], "actor": "ann"}, "grants.g: ERASE and OPERATE reach every actor"),
    ],
)
def test_a_grant_is_checked(grant, words):
    [problem] = problems(grants={"g": grant})
    assert words in problem
