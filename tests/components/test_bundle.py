"""The real bundle. These tests need a package index, or uv's cache of one."""

import json
import sys
import tomllib
import zipfile
from pathlib import Path

import msgspec
import pytest
from packaging.requirements import Requirement

from components import bundle
from sandbox.jobs import payload, stage
from sandbox.local import Sandbox
from sandbox.project import STOCK
from sandbox.runtime import THIS_MACHINE, Image, Lambda
from tests.support.converse import Converse, answer, finding
from tests.support.memory import remembered
from tests.support.processes import required
from tests.support.stacks import GRAPH, deploy

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Lambda's runtime client needs Linux")


@pytest.fixture
def sandbox():
    required(bundle.runtime_python(), "Python 3.12")
    with Sandbox(deploy(graphId=GRAPH), real_time=True) as running:
        yield running


def test_it_is_small_holds_boto3_for_arm_and_is_the_same_when_built_again(tmp_path, monkeypatch):
    builds = []
    for cache in ("first", "second"):
        (tmp_path / cache).mkdir()
        monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, cache=cache, **__: tmp_path / cache)
        builds.append(bundle.build({}))
    assert builds[0].read_bytes() == builds[1].read_bytes()
    assert builds[0].stat().st_size <= 5_000_000
    names = zipfile.ZipFile(builds[0]).namelist()
    assert "boto3/__init__.py" in names
    assert {"aarch64" in name for name in names if name.endswith(".so")} == {True}


def test_a_changed_source_changes_it_and_hidden_files_stay_out(tmp_path, monkeypatch):
    monkeypatch.setenv(bundle.SOURCES_ONLY, "1")
    (tmp_path / ".env").write_text("SECRET=1")
    before = bundle.build({"mine": tmp_path})
    (tmp_path / "code.py").write_text("")
    after = bundle.build({"mine": tmp_path})
    assert before != after
    assert [name for name in zipfile.ZipFile(after).namelist() if name.startswith("mine")] == ["mine/code.py"]


def test_a_requirement_that_is_not_installed_is_named():
    with pytest.raises(bundle.BundleError, match="run `uv add absent-package`"):
        bundle.build({}, ["absent-package"])


@on_linux
def test_it_runs_alone_under_lambdas_runtime_client(sandbox):
    token = "AKIA" + "Q3EGUWT5ZKXM7PLD"  # makes it load detect-secrets
    with Image.of(bundle.build({}, platform=THIS_MACHINE), bundle.runtime_python()) as image:
        with Lambda(image, sandbox) as rules:
            rules.invoke(stage(sandbox, payload(sandbox, f"My key is {token}. service-a depends on service-b.")))
        logged = [json.loads(line) for line in rules.log.read_text().splitlines()]
        assert [entry["observations"] for entry in logged if entry.get("message") == "job done"] == [
            2
        ]  # an edge, a line
        assert [entry["Redactions"] for entry in logged if "_aws" in entry] == [1]

        Converse(sandbox, answer(finding("Tabs")))
        with Lambda(image, sandbox, EXTRACTOR="bedrock") as model:
            model.invoke(stage(sandbox, payload(sandbox, "Tabs it is.")))
        with Lambda(image, sandbox, "processor.graph_handler.handle", GRAPH_ID=GRAPH) as graph:
            graph.invoke('{"actor": "ann"}')
    assert remembered(sandbox) == ["service-a depends_on service-b", "tabs"]
    edges = {"graphIdentifier": GRAPH, "queryString": "MATCH ()-[r]->() RETURN r.kind AS kind"}
    assert sandbox.graph.execute_query(edges)["results"] == [{"kind": "depends_on"}]


@on_linux
def test_a_users_extractor_runs_with_its_requirement_and_fails_without(sandbox, tmp_path):
    plugin = tmp_path / "on_call.py"
    plugin.write_text("import yaml\n" + Path(STOCK, "examples/own_program/on_call.py").read_text())
    job = stage(sandbox, payload(sandbox, "I am on call until 3 March 2027."))

    def run_with(*requirements):
        archive = bundle.build({plugin.name: plugin}, requirements, platform=THIS_MACHINE)
        with (
            Image.of(archive, bundle.runtime_python()) as image,
            Lambda(image, sandbox, EXTRACTOR="on_call:extract") as function,
        ):
            function.invoke(job)

    with pytest.raises(RuntimeError, match="No module named 'yaml'"):
        run_with()
    run_with("pyyaml")
    assert remembered(sandbox) == ["until 2027-03-03"]


def test_the_pins_decide_whatever_is_installed_and_fit_the_projects_ranges(monkeypatch):
    pins = bundle.read_pins(bundle.PINS)
    monkeypatch.setattr("importlib.metadata.distribution", None)
    assert bundle.versions(["python-dateutil"], pins) == sorted(f"{name}=={version}" for name, version in pins.items())
    assert "://" not in bundle.PINS.read_text()
    wanted = map(Requirement, tomllib.loads((STOCK / "pyproject.toml").read_text())["project"]["dependencies"])
    assert {need.specifier.contains(pins[need.name]) for need in wanted if need.name in pins} == {True}


def test_a_requirement_that_a_pin_does_not_meet_gets_the_installed_version():
    assert bundle.versions(["msgspec>=0.19"], {"msgspec": "0.1"}) == [f"msgspec=={msgspec.__version__}"]
