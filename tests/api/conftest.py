import functools
import json
import threading
import time

import httpx
import pytest

from memctl.operations.hosting import beside_a_sandbox
from memory_api.tokens import Caller, Trust
from sandbox.local import Sandbox
from tests.support.processes import memctl
from tests.support.stacks import API, deploy


@pytest.fixture
def sandbox():
    done = threading.Event()
    with Sandbox(deploy(**API), real_time=True, beside=lambda outputs: beside_a_sandbox(outputs, {})) as running:
        (working := threading.Thread(target=running.serve, args=(done.is_set,))).start()
        yield running
        done.set()
        working.join()


@pytest.fixture
def token(sandbox):
    def signed(subject, tenant="", role="person", groups=(), seconds=10**6):
        return Trust(**sandbox.outputs["apiTrust"]).token(Caller(subject, tenant, groups, role), time.time() + seconds)

    return signed


@pytest.fixture
def as_(sandbox, token):
    """An HTTP client with someone's token."""

    def client(*who, **more):
        headers = {"Authorization": f"Bearer {token(*who, **more)}"}
        return httpx.Client(base_url=sandbox.outputs["apiUrl"], headers=headers, timeout=60, trust_env=False)

    return client


@pytest.fixture
def ctl(sandbox, tmp_path):
    (file := tmp_path / "outputs.json").write_text(json.dumps(sandbox.outputs))
    return functools.partial(memctl, env={"MEMCTL_OUTPUTS": str(file)})
