"""`memctl pulumi`, as a user runs it."""

import json
import shutil
from collections import Counter

from sandbox.cli import state
from tests.support.processes import memctl, required

MEMORY = "bedrockagentcore/Memory"


class Rehearsal:
    def __init__(self, project, data, stack="dev", **env):
        required(shutil.which("pulumi"), "the Pulumi CLI (.ci/pulumi builds it)")
        self.project, self.data, self.stack, self.env = project, data, stack, env

    def __call__(self, *words, status=0):
        command = ["pulumi", "--data", self.data, *words, "--stack", self.stack]
        return memctl(*command, cwd=self.project, status=status, env=self.env)

    def set(self, **config):
        pairs = (f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in config.items())
        self("config", "set-all", *(word for pair in pairs for word in ("--plaintext", pair)))

    def up(self):
        self("up", "--yes", "--skip-preview")

    def refused(self, *words):
        """What it printed, on one line."""
        done = self(*words or ["preview"], status=None)
        assert done.returncode, done.stdout
        return " ".join((done.stdout + done.stderr).split())

    def steps(self):
        """What a preview would do to each resource, but for leaving it alone."""
        found = json.loads(self("preview", "--json").stdout)["steps"]
        return Counter(
            (step["op"], step["urn"].split("::")[2].rpartition(":")[2]) for step in found if step["op"] != "same"
        )

    def deployed(self):
        return state.read(json.loads(self("stack", "export", "--show-secrets").stdout))

    def memories(self):
        """What the stand-in for AgentCore holds, by name."""
        held = json.loads((self.data / "pulumi/memories.json").read_text())
        return {memory["name"]: memory for memory in held.values()}


def strategies(memory):
    return {one["name"]: one for entry in memory["memoryStrategies"] for one in entry.values() if "name" in one}
