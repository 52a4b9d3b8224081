import os

import hypothesis
import pytest

from sandbox.credentials import isolated, sandbox_variables
from sandbox.local import Sandbox
from tests.support.stacks import deploy

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _no_account():
    """Nothing of the machine's AWS set-up reaches a test, and a client that names no endpoint stays on loopback."""
    environment = isolated(sandbox_variables("http://127.0.0.1:9", "us-east-1")) | {"COLUMNS": "160", "NO_COLOR": "1"}
    environment.pop("MEMCTL_OUTPUTS", None)
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture
def sandbox():
    with Sandbox(deploy()) as running:
        yield running
