"""Runs the user's Pulumi CLI on their project, with stand-in providers and a state that lies in a data folder."""

import contextlib
import json
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import platformdirs
from pulumi.runtime.proto.language_pb2_grpc import add_LanguageRuntimeServicer_to_server as _add_language
from pulumi.runtime.proto.provider_pb2_grpc import add_ResourceProviderServicer_to_server as _add_provider

from sandbox.cli import arguments, state
from sandbox.cli.language import Language
from sandbox.cli.providers import Provider
from sandbox.cli.shadow import Shadow
from sandbox.credentials import isolated, sandbox_variables
from sandbox.deployment import IN_THE_SANDBOX
from sandbox.folder import DataFolder
from sandbox.project import ProgramError, Project

_OFFLINE = (
    "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION",
    "PULUMI_DISABLE_REGISTRY_RESOLVE",
    "PULUMI_IGNORE_AMBIENT_PLUGINS",
    "PULUMI_SKIP_UPDATE_CHECK",
)
_NOWHERE = "http://127.0.0.1:9"
"""For a program that calls AWS by itself."""


def run_pulumi(folder: DataFolder, project: Project, given: Sequence[str], tell: Callable[[str], None]) -> int:
    """Returns the CLI's exit status. What the stack then holds is what the folder's sandbox runs."""
    if not (program := shutil.which("pulumi")):
        raise ProgramError("the Pulumi CLI is not on PATH; install it, or in a clone build it with .ci/pulumi")
    asked, shadow = arguments.read(given), Shadow(project, folder.pulumi / "projects" / project.name)
    environment = _environment(folder.pulumi)

    def ask(*words: str) -> str:
        command = [program, *words, "--non-interactive"]
        done = subprocess.run(command, cwd=shadow.root, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ProgramError(f"`pulumi {' '.join(words)}` failed: {done.stderr.strip().removeprefix('error: ')}")
        return done.stdout

    with folder.deploying(), contextlib.ExitStack() as servers:
        memories, types = folder.pulumi / "memories.json", shadow.resource_types()
        environment["PULUMI_DEBUG_PROVIDERS"] = ",".join(
            f"{package}:{servers.enter_context(_serving(_add_provider, Provider(package, memories, types)))}"
            for package in ("aws", "aws-native")
        )
        shadow.write(f"127.0.0.1:{servers.enter_context(_serving(_add_language, Language(project, environment)))}")
        stack = _open_stack(ask, asked.stack, project) if asked.needs_a_stack else None
        with subprocess.Popen([program, *given], cwd=shadow.root, env=environment) as cli, _uninterrupted():
            status = cli.wait()
        if stack and asked.changes_state:
            exported = json.loads(ask("stack", "export", "--show-secrets", "--stack", stack))
            tell(state.hand_over(exported, folder, project, stack))
    return status


def _environment(home: Path) -> dict[str, str]:
    (home / "state").mkdir(parents=True, exist_ok=True)
    machine = isolated(sandbox_variables(_NOWHERE, "us-east-1")).items()
    return {
        **{name: value for name, value in machine if not name.startswith("PULUMI_")},
        **IN_THE_SANDBOX,
        **dict.fromkeys(_OFFLINE, "true"),
        "PULUMI_HOME": str(home / "home"),
        "PULUMI_BACKEND_URL": (home / "state").as_uri(),
        "PULUMI_CONFIG_PASSPHRASE": "sandbox",
        "PYTHONPYCACHEPREFIX": str(platformdirs.user_cache_path("agentcore-memory") / "bytecode"),  # not in the project
    }


def _open_stack(ask: Callable[..., str], named: str | None, project: Project) -> str:
    """The one that is named, or else the selected one, or else dev. The first that is made is selected."""
    stacks = {stack["name"]: stack.get("current") for stack in json.loads(ask("stack", "ls", "--json"))}
    selected = next((name for name, current in stacks.items() if current), None)
    name = named or selected or ("dev" if "dev" in project.stacks else next(iter(project.stacks), "dev"))
    if not selected:
        ask("stack", "select", "--create", name)
    elif name not in stacks:
        ask("stack", "init", "--no-select", name)
    return name


@contextlib.contextmanager
def _serving(add: Callable[[Any, Any], None], servicer: object) -> Iterator[int]:
    """Yields its port, on loopback."""
    with ThreadPoolExecutor(8) as pool:
        add(servicer, server := grpc.server(pool))
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield port
        finally:
            server.stop(None)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C reaches the CLI too, which needs its providers until it has saved its state."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
