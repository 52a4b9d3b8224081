"""What a Pulumi program registered, under mocks or under the Pulumi CLI."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import msgspec

from sandbox.project import ProgramError, Project

ACCOUNT = "123456789012"
"""moto's account, so that the ARNs which the stand-ins make up are true there."""
IN_THE_SANDBOX = {"AGENTCORE_MEMORY_SANDBOX": "1", "AWS_EC2_METADATA_DISABLED": "true"}
"""A program's variables. Under the first, our components bundle only their sources and do not wait for IAM."""
_COMPONENT = "agentcore-memory:index:AgentMemory"


class Resource(msgspec.Struct, kw_only=True):
    urn: str
    type: str
    name: str
    inputs: dict[str, Any]
    state: dict[str, Any]
    """The inputs, and the outputs that a provider would add. For a component, the outputs that it registered."""
    protect: bool
    retain_on_delete: bool
    delete_before_replace: bool | None
    import_id: str
    depends_on: list[str]
    hooks: dict[str, list[str]]
    secrets: list[str]
    parent: str = ""

    @property
    def variables(self) -> dict[str, str]:
        """A function's environment."""
        return dict(self.state.get("environment", {}).get("variables", {}))


class Deployment(msgspec.Struct):
    resources: list[Resource]
    outputs: dict[str, Any]

    def all(self, kind: str) -> list[Resource]:
        """`kind` is a service and a class, such as `sqs/Queue`."""
        service, _, name = kind.partition("/")
        return [
            r for r in self.resources if r.type.split(":")[1].split("/")[0] == service and r.type.endswith(f":{name}")
        ]

    def one(self, kind: str, name_ends: str = "") -> Resource:
        found = [resource for resource in self.all(kind) if resource.name.endswith(name_ends)]
        if len(found) != 1:
            raise ProgramError(f"the program registers {len(found)} of {kind} {name_ends}".rstrip() + "; one is needed")
        return found[0]

    def with_arn(self, arn: str) -> Resource:
        for resource in self.resources:
            refers = "arn" in resource.inputs or resource.type.startswith("agentcore-memory:")
            if not refers and arn in (resource.state.get("arn"), resource.state.get("memoryArn")):
                return resource
        raise ProgramError(f"the program refers to {arn} and does not make it")

    def only(self, component: str | None = None) -> Self:
        """With the `AgentMemory` of this name, and its outputs, and no other. One that is alone needs no name."""
        every = {resource.name: resource for resource in self.resources if resource.type == _COMPONENT}
        if not (every or component):
            return self  # made of the parts
        if (name := component or next(iter(every))) not in every or (len(every) > 1 and not component):
            raise ProgramError(
                f"the program's AgentMemory components are {', '.join(sorted(every)) or 'none'}, and a sandbox "
                "runs one; name it with --component"
            )
        outputs, parents = every.pop(name).state, {resource.urn: resource.parent for resource in self.resources}
        others = {resource.urn for resource in every.values()}

        def belongs(urn: str) -> bool:
            return not urn or (urn not in others and belongs(parents.get(urn, "")))

        return type(self)([resource for resource in self.resources if belongs(resource.urn)], self.outputs | outputs)


class Request(msgspec.Struct):
    project: str
    stack: str
    config: dict[str, str]
    preview: bool
    program: str


def run_program(
    project: Project | None = None,
    stack: str = "dev",
    config: Mapping[str, object] | None = None,
    *,
    preview: bool = False,
) -> Deployment:
    """Under mocks, in a process of its own, since Pulumi's state is global. `config` overrides the stack's."""
    project = project or Project()
    program = project.program.resolve()
    request = Request(project.name, stack, project.config(stack, config), preview, str(program))
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result")
        done = subprocess.run(
            [sys.executable, "-P", "-m", "sandbox.mocks", str(result)],
            input=msgspec.json.encode(request),
            cwd=program.parent,
            env=os.environ | IN_THE_SANDBOX,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            raise ProgramError(done.stderr.decode(errors="replace").strip())
        return msgspec.json.decode(result.read_bytes(), type=Deployment)
