"""Runs a Python or Node.js program for the Pulumi CLI, as the Automation API runs an inline one.

Pulumi's own language hosts would install packages into the project, and a CLI that was built from source may have none.
"""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pulumi.runtime.proto import language_pb2, language_pb2_grpc, plugin_pb2

from sandbox.project import Project

RUNTIMES = ("python", "nodejs")
_ALREADY_TOLD = 32
"""The exit status by which Pulumi's SDKs say that the error is in the log."""


class Language(language_pb2_grpc.LanguageRuntimeServicer):
    def __init__(self, project: Project, environment: Mapping[str, str]) -> None:
        self._project, self._environment = project, environment
        self._options = project.runtime.get("options") or {}

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo()

    def GetRequiredPackages(self, request: Any, context: Any) -> Any:
        return language_pb2.GetRequiredPackagesResponse()

    def Run(self, request: Any, context: Any) -> Any:
        folder = Path(request.info.program_directory)
        runner = self._python() if self._project.runtime["name"] == "python" else self._node(folder)
        if not runner:
            return language_pb2.RunResponse(
                error=f"Node.js or @pulumi/pulumi is missing; run `npm install` in {folder}"
            )
        options = {
            "monitor": request.monitor_address,
            "engine": request.args[0],
            "organization": request.organization,
            "project": request.project,
            "stack": request.stack,
            "parallel": request.parallel,
            "root-directory": self._project.root,
        }
        flags = [f"--{name}={value}" for name, value in options.items()] + ["--dry-run"] * request.dryRun
        variables = {
            "PULUMI_CONFIG": json.dumps(dict(request.config)),
            "PULUMI_CONFIG_SECRET_KEYS": json.dumps(list(request.configSecretKeys)),
            "PULUMI_NODEJS_TYPESCRIPT": json.dumps(self._options.get("typescript", True)),
            "PULUMI_NODEJS_TSCONFIG_PATH": self._options.get("tsconfig", "tsconfig.json"),
        }
        command = [*runner, *flags, request.info.entry_point]
        with subprocess.Popen(command, cwd=folder, env={**self._environment, **variables}) as program:
            context.add_callback(program.kill)  # if the CLI is gone
        if program.returncode in (0, _ALREADY_TOLD):
            return language_pb2.RunResponse(bail=bool(program.returncode))
        return language_pb2.RunResponse(error=f"the program ended with status {program.returncode}")

    def _python(self) -> list[str]:
        """That of the project's virtual environment, if it has been made."""
        own = self._project.root / self._options.get("virtualenv", ".venv")
        found = shutil.which("python", path=own / ("Scripts" if sys.platform == "win32" else "bin"))
        return [found or sys.executable, "-P", str(Path(__file__).with_name("program.py"))]

    def _node(self, folder: Path) -> list[str] | None:
        places = (above / "node_modules/@pulumi/pulumi/cmd/run" for above in (folder, *folder.parents))
        node, runner = shutil.which("node"), next(filter(Path.exists, places), None)
        return [node, *shlex.split(self._options.get("nodeargs", "")), str(runner)] if node and runner else None
