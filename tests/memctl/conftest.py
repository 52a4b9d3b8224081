import functools
import json

import pytest

from sandbox.local import Sandbox
from tests.support.processes import memctl
from tests.support.stacks import GRAPH, deploy


@pytest.fixture
def sandbox():
    with Sandbox(deploy(graphId=GRAPH), real_time=True) as running:
        yield running


@pytest.fixture
def outputs(sandbox, tmp_path):
    (tmp_path / "outputs.json").write_text(json.dumps(sandbox.outputs))
    return tmp_path / "outputs.json"


@pytest.fixture
def ctl(outputs):
    """memctl as a process, against this process's sandbox."""
    return functools.partial(memctl, env={"MEMCTL_OUTPUTS": str(outputs)}, cwd=outputs.parent)
