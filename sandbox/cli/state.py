"""From a stack's state to the deployment that a data folder's sandbox runs."""

import json
import shutil
from pathlib import Path
from typing import Any

from sandbox.deployment import Deployment, Resource
from sandbox.folder import DataFolder
from sandbox.project import Project
from sandbox.stand_ins import MEMORY

_KIND = "4dabf18193072939515e22adb298388d"
"""The key by which Pulumi marks a secret, an asset or an archive."""


def hand_over(exported: dict[str, Any], folder: DataFolder, project: Project, stack: str) -> str:
    """Makes the stack the folder's own, unless another stack's memories lie there. Returns what to tell the user."""
    deployment, label = read(exported), folder.read()
    ids = {resource.state["memoryId"] for resource in deployment.resources if resource.type == MEMORY}
    its_own = folder.deployment.exists() and (label.project, label.stack) == (project.label, stack)
    if not (its_own or label.memory_id in ids or (ids and not label.memory_id)):
        if label.memory_id:
            return f"The sandbox on {folder.path} goes on with the Memory {label.memory_id}, whose data it holds."
        return "The stack has no Memory for a sandbox to run."
    code = folder.code
    code.mkdir(exist_ok=True)
    for function in deployment.all("lambda/Function"):  # out of the cache, which may be emptied
        if (archive := Path(function.inputs.get("code") or "")).is_file():
            shutil.copy(archive, code)
        function.state["code"] = archive.name
    folder.keep_deployment(deployment, project.label, stack)
    if not ids:
        return f"The stack has no Memory now. What its sandbox learned stays in {folder.path}, until you delete that."
    later = " Restart the sandbox that is running there." if folder.is_owned() else ""
    return f"Commands with --data {folder.path} now run this stack.{later}"


def read(exported: dict[str, Any]) -> Deployment:
    """From `pulumi stack export --show-secrets`."""
    entries = [entry for entry in exported["deployment"].get("resources") or () if not entry.get("delete")]
    resources = [
        Resource(
            urn=entry["urn"],
            type=entry["type"],
            name=entry["urn"].split("::", 3)[3],
            inputs=_plain(entry.get("inputs", {})),
            state=_plain(entry.get("outputs", {})),
            protect=entry.get("protect", False),
            retain_on_delete=entry.get("retainOnDelete", False),
            delete_before_replace=None,
            import_id=entry.get("importID", ""),
            depends_on=entry.get("dependencies", []),
            hooks=entry.get("resourceHooks", {}),
            secrets=[name for name, value in entry.get("inputs", {}).items() if '"plaintext"' in json.dumps(value)],
            parent=entry.get("parent", ""),
        )
        for entry in entries
    ]
    root = next((resource.state for resource in resources if resource.type == "pulumi:pulumi:Stack"), {})
    return Deployment([resource for resource in resources if not resource.type.startswith("pulumi:")], root)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if not isinstance(value, dict):
        return value
    if _KIND in value:
        return _plain(json.loads(value["plaintext"])) if "plaintext" in value else value.get("path")
    return {name: _plain(inner) for name, inner in value.items() if inner is not None}
