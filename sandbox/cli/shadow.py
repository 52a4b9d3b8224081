"""A copy of a project's settings, for the Pulumi CLI to change. The program stays where it is."""

import re
import sysconfig
from pathlib import Path
from typing import Any

import yaml

from sandbox.cli.language import RUNTIMES
from sandbox.project import Project, without_secrets

PACKAGE = "agentcore-memory"


class Shadow:
    def __init__(self, project: Project, root: Path) -> None:
        self._project, self.root = project, root

    def write(self, language_address: str) -> None:
        """No backend, plugin or package of the project's is kept. Ours is the one that is installed beside memctl."""
        project = self._project
        self.root.mkdir(parents=True, exist_ok=True)
        inline = {"name": "client", "options": {"address": language_address}}
        settings = {
            "name": project.name,
            "runtime": inline if project.runtime["name"] in RUNTIMES else project.runtime,
            "main": str(project.main.resolve()),
            "config": project.read("Pulumi.yaml").get("config") or {},
            "plugins": {"providers": [{"name": PACKAGE, "path": sysconfig.get_path("scripts")}]},
        }
        _save(self.root / "Pulumi.yaml", settings)
        for stack in project.stacks:
            self._merge(f"Pulumi.{stack}.yaml")

    def resource_types(self) -> set[str]:
        """Those of AWS that a YAML program names. Its language host asks for their schema."""
        files = self._project.main.glob("*.y*ml") if self._project.runtime["name"] == "yaml" else ()
        return {found for file in files for found in re.findall(r"aws(?:-native)?:[\w/]+:[A-Z]\w+", file.read_text())}

    def _merge(self, name: str) -> None:
        """Of a `pulumi config set` here and an edit of the project's file, the later one holds."""
        file, last_seen = self.root / name, self.root / f".{name}"
        own, before = _load(file), _load(last_seen)
        now = {self._project.full_key(key): without_secrets(v) for key, v in self._project.keys(name).items()}
        config = {key: v for key, v in (own.get("config") or {}).items() if key in now or key not in before}
        config |= {key: value for key, value in now.items() if before.get(key) != value or not own}
        _save(file, own | {"config": config})
        _save(last_seen, now)


def _load(file: Path) -> dict[str, Any]:
    return (yaml.safe_load(file.read_bytes()) if file.exists() else None) or {}


def _save(file: Path, content: dict[str, Any]) -> None:
    file.write_text(yaml.safe_dump(content), encoding="utf-8")
