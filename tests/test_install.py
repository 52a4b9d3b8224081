"""Installed outside the checkout. These tests need a package index, or uv's cache of one."""

import os
import shutil
import sys
import tomllib

import pytest
import uv

from sandbox.project import STOCK
from tests.support.processes import rows, run
from tests.support.stacks import edit

UV = uv.find_uv_bin()
SAID = '{"text": "Use tabs for Go."}'


def install(source, folder):
    run(UV, "venv", "--python", sys.executable, folder / "venv")
    run(UV, "pip", "install", "--python", folder / "venv", source)
    return folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "memctl"


def origin(project):
    return tomllib.loads((project / "pyproject.toml").read_text())["tool"]["uv"]["sources"]["agentcore-memory"]


def test_from_a_wheel(tmp_path):
    run(UV, "build", "--out-dir", tmp_path, STOCK)
    [wheel] = tmp_path.glob("*.whl")
    memctl, project = install(wheel, tmp_path), tmp_path / "project"
    assert "after 10 messages" in run(memctl, "demo", cwd=tmp_path).stdout
    assert rows(run(memctl, "run", "-", "--json", given=SAID, cwd=tmp_path))[0]["content"]["value"] == "tabs"
    run(memctl, "eval", "--check", cwd=tmp_path)

    run(memctl, "init", project)
    assert (project / origin(project)["path"]).read_bytes() == wheel.read_bytes()
    edit(project / "Pulumi.dev.yaml", "messageTrigger: 10", "messageTrigger: 4")
    in_the_project = run(
        UV, "run", "--python", sys.executable, "memctl", "demo", cwd=project, env={"VIRTUAL_ENV": None}
    )
    assert "after 4 messages" in in_the_project.stdout
    assert "already has" in run(memctl, "init", project, status=2).stderr


@pytest.mark.skipif(not (shutil.which("git") and (STOCK / ".git").exists()), reason="this is no git checkout")
def test_from_a_git_url(tmp_path):
    memctl = install(f"git+{STOCK.as_uri()}", tmp_path)
    assert rows(run(memctl, "run", "-", "--json", given=SAID, cwd=tmp_path))[0]["content"]["value"] == "tabs"
    run(memctl, "init", tmp_path / "project")
    assert origin(tmp_path / "project")["rev"] == run("git", "rev-parse", "HEAD", cwd=STOCK).stdout.strip()
