"""`AgentMemory` from YAML and from TypeScript."""

import json
import shutil
import subprocess
import sys

import grpc
import uv
from pulumi.runtime.proto import provider_pb2, provider_pb2_grpc

from agentcore_memory import Stack
from components import MemoryConfig, package
from components.config.schema import keys_of
from sandbox.project import STOCK
from tests.support.engine import Rehearsal
from tests.support.iam import Policy
from tests.support.processes import memctl, required, run
from tests.support.stacks import edit


def example(name, tmp_path):
    return Rehearsal(shutil.copytree(STOCK / "examples" / name, tmp_path / name), tmp_path / "data")


def test_every_config_key_is_a_typed_and_described_argument():
    schema = package.schema()
    arguments = schema["resources"][package.TOKEN]["inputProperties"]
    assert list(arguments) == [key.name for key in keys_of(MemoryConfig)]
    assert arguments["messageTrigger"]["type"] == "integer"
    assert arguments["messageTrigger"]["description"].endswith("Allowed: 1 to 50. Default: 10.")
    assert [name for name, spec in arguments.items() if not spec.get("plain")] == [
        *("openaiApiKey", "kmsKeyArn", "graphId", "streamArn", "alarmTopicArn")
    ]
    assert schema["types"]["agentcore-memory:index:Grant"]["required"] == ["access", "role"]


def test_yaml_deploys_with_a_grant_and_the_same_checks_and_guard(tmp_path):
    pulumi = example("yaml_program", tmp_path)
    program = pulumi.project / "Pulumi.yaml"
    pulumi("up", "--yes")
    deployed = pulumi.deployed()
    grant = deployed.one("iam/RolePolicy", "grant-agent")
    assert grant.inputs["role"] == deployed.one("iam/Role", "agent").state["name"]
    assert "bedrock-agentcore:CreateEvent" in Policy(grant).actions
    assert not pulumi.steps()
    memctl("verify", "--data", pulumi.data)

    edit(program, "[SessionSummary, SemanticFacts]", "[SessionSummary]")
    assert "set allowDataLoss: [SemanticFacts]" in pulumi.refused()
    edit(program, "messageTrigger: 6", "messageTrigger: 60\n      tokenTrigger: 5")
    refusal = pulumi.refused()
    assert "messageTrigger is 60; AgentCore allows 1 to 50 tokenTrigger is 5" in refusal


def test_two_in_one_program_keep_their_own_guards_and_secrets(tmp_path):
    pulumi = example("yaml_program", tmp_path)
    second = """  sales:
    type: agentcore-memory:index:AgentMemory
    properties:
      openaiApiKey: {"fn::secret": sk-first}
      extractorEnvironment: {TOKEN: {"fn::secret": sk-second}}
      managedStrategies: [SessionSummary]
outputs:"""
    edit(pulumi.project / "Pulumi.yaml", "outputs:", second)
    pulumi("up", "--yes")
    assert set(pulumi.memories()) == {"AgentMemory_dev_support", "AgentMemory_dev_sales"}
    assert pulumi.deployed().one("lambda/Function", "sales-processor").variables["TOKEN"] == "sk-second"
    assert "sk-" not in pulumi("stack", "export").stdout.replace("task-", "")
    assert "sales, support" in memctl("verify", "--data", pulumi.data, status=2).stderr
    memctl("pulumi", "--data", pulumi.data, "--component", "sales", "stack", "ls", cwd=pulumi.project)
    assert "SemanticFacts" not in memctl("verify", "--data", pulumi.data).stdout
    edit(pulumi.project / "Pulumi.yaml", "managedStrategies: [SessionSummary]\n", "managedStrategies: []\n")
    assert "set allowDataLoss: [SessionSummary]" in pulumi.refused()


def test_typescript_deploys_with_an_sdk_that_is_generated_from_the_schema(tmp_path):
    pulumi = example("typescript_program", tmp_path)
    npm, here = required(shutil.which("npm"), "npm"), pulumi.project
    generate = required(shutil.which("nodejs-sdk"), "the SDK generator that .ci/pulumi builds")
    run(generate, here / "sdks/memory", given=package.Package().schema)
    run(npm, "install", "--no-audit", "--no-fund", "--prefer-offline", "./sdks/memory", cwd=here)
    compiler = [here / "node_modules/.bin/tsc", "--noEmit"]
    run(*compiler, cwd=here)

    pulumi.set(messageTrigger=3)
    pulumi("up", "--yes")
    assert "aws:PrincipalTag/actorId" in pulumi.deployed().one("iam/RolePolicy", "grant-oneUser").inputs["policy"]
    memctl("verify", "--data", pulumi.data)
    exported = json.loads(pulumi("stack", "output", "--json").stdout)
    assert Stack(exported).outputs.message_trigger == 3

    edit(here / "index.ts", '"ValidatedPreferences"', '"Preferences"')
    assert "is not assignable" in run(*compiler, cwd=here, status=2).stdout


def test_the_folder_installs_and_serves_as_pulumi_would_run_it(tmp_path):
    run(uv.find_uv_bin(), "venv", "--python", sys.executable, tmp_path / "venv")
    python, folder = tmp_path / "venv/bin/python", STOCK / "package"
    run(uv.find_uv_bin(), "pip", "install", "--python", python, "-r", "requirements.txt", cwd=folder)
    with subprocess.Popen([python, folder, "127.0.0.1:9"], stdout=subprocess.PIPE, cwd=tmp_path) as served:
        try:
            with grpc.insecure_channel(f"127.0.0.1:{int(served.stdout.readline())}") as channel:
                reply = provider_pb2_grpc.ResourceProviderStub(channel).GetSchema(provider_pb2.GetSchemaRequest())
        finally:
            served.kill()
    assert reply.schema == package.Package().schema
