import os
from pathlib import Path

import hypothesis
import pytest

from sandbox.credentials import isolated, sandbox_variables

FAST = (
    *(
        f"client/test_{name}.py"
        for name in ("actor_records", "events", "past", "people", "reading", "reminders", "telling")
    ),
    *(f"components/test_{name}.py" for name in ("config", "grants")),
    *(f"memctl/test_{name}.py" for name in ("bulk", "readers")),
    *(f"processor/test_{name}.py" for name in ("ends", "model", "own_words", "redaction", "rules")),
    *(f"processor/test_{name}.py" for name in ("frames", "profiles", "steering", "told", "truth", "withdrawals")),
)
"""Files, since importing the others alone would take half of the time."""

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="Only the pure tests, which start no sandbox or process.")


def pytest_configure(config):
    if config.getoption("--fast"):
        config.args = [str(Path(__file__).parent / name) for name in FAST]


def pytest_collection_modifyitems(config, items):
    if config.getoption("--fast"):
        items[:] = [item for item in items if "sandbox" not in item.fixturenames and "slow" not in item.keywords]


@pytest.fixture(autouse=True, scope="session")
def _no_account():
    """Nothing of the machine's AWS set-up reaches a test, and a client that names no endpoint stays on loopback."""
    environment = isolated(sandbox_variables("http://127.0.0.1:9", "us-east-1")) | {"COLUMNS": "160", "NO_COLOR": "1"}
    environment.pop("MEMCTL_OUTPUTS", None)
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture
def sandbox():
    from sandbox.local import Sandbox
    from tests.support.stacks import deploy

    with Sandbox(deploy()) as running:
        yield running


@pytest.fixture
def without_passages():
    from sandbox.local import Sandbox
    from tests.support.stacks import deploy

    with Sandbox(deploy(passageRetentionDays=None)) as running:
        yield running
