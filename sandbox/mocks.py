"""Pulumi's engine and providers, as mocks. `deployment.run_program` runs this as a script."""

import asyncio
import logging
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import msgspec
import pulumi
from pulumi.runtime import mocks, rpc
from pulumi.runtime.stack import run_pulumi_func

from sandbox.deployment import Deployment, Request, Resource
from sandbox.stand_ins import Cloud, Place, Properties, Refusal


def _plain(value: Any) -> Any:
    value = rpc.unwrap_rpc_secret(value)
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    if isinstance(value, pulumi.FileArchive):
        return str(Path(value.path).resolve())
    if isinstance(value, float) and value.is_integer():
        return int(value)  # every number crosses the wire as a double
    return value if isinstance(value, str | int | float) else None


class Providers(mocks.Mocks):
    def __init__(self, region: str, preview: bool) -> None:
        self._preview = preview
        self._places = {"": Place.of({"region": region})}
        """By the name of an explicit provider."""
        self._memories: dict[str, Properties] = {}

    def new_resource(self, args: mocks.MockResourceArgs) -> tuple[str | None, dict[Any, Any]]:
        if args.typ.startswith("pulumi:providers:"):
            self._places[args.name] = Place.of(args.inputs)
            return args.name, args.inputs
        if self._preview or not args.custom:
            return None, args.inputs
        try:
            return self._cloud(args.provider).of(args.typ).create(args.name, args.inputs)
        except Refusal as refusal:
            raise pulumi.RunError(str(refusal)) from None

    def call(self, args: mocks.MockCallArgs) -> tuple[dict[Any, Any], list[tuple[str, str]] | None]:
        try:
            return self._cloud(args.provider).invoke(args.token, args.args), []
        except Refusal:  # mocks keep no state, so a Memory that is adopted has nothing of its own
            return {}, []

    def _cloud(self, provider: str | None) -> Cloud:
        return Cloud(self._places.get((provider or "").rpartition("::")[2], self._places[""]), self._memories)


class Recorder(mocks.MockMonitor):
    """Options reach the monitor, but not `new_resource`."""

    def __init__(self, providers: Providers) -> None:
        super().__init__(providers)
        self.registered: list[Resource] = []

    def RegisterResource(self, request: Any) -> Any:
        reply = super().RegisterResource(request)  # type: ignore[no-untyped-call]
        if request.type != "pulumi:pulumi:Stack":
            inputs = rpc.deserialize_properties(request.object)
            self.registered.append(
                Resource(
                    urn=reply.urn,
                    type=request.type,
                    name=request.name,
                    inputs=_plain(inputs),
                    state=_plain(self.resources[reply.urn].state),
                    protect=request.protect,
                    retain_on_delete=request.retainOnDelete,
                    delete_before_replace=request.deleteBeforeReplace if request.deleteBeforeReplaceDefined else None,
                    import_id=request.importId,
                    depends_on=sorted(request.dependencies),
                    hooks={field.name: list(names) for field, names in request.hooks.ListFields()},
                    secrets=[name for name, value in inputs.items() if rpc.is_rpc_secret(value)],
                    parent=request.parent,
                )
            )
        return reply

    def RegisterResourceOutputs(self, request: Any) -> Any:
        for resource in self.registered:
            if resource.urn == request.urn:
                resource.state = _plain(rpc.deserialize_properties(request.outputs))
        return super().RegisterResourceOutputs(request)  # type: ignore[no-untyped-call]


async def _deploy(request: Request) -> Deployment:
    providers = Providers(request.config.get("aws:region", "us-east-1"), request.preview)
    recorder = Recorder(providers)
    pulumi.runtime.set_all_config(request.config)
    pulumi.runtime.set_mocks(providers, request.project, request.stack, preview=request.preview, monitor=recorder)
    outputs: dict[str, Any] = {}

    def program() -> None:
        sys.path.insert(0, str(Path.cwd()))
        runpy.run_path(request.program, run_name="__main__")
        stack: Any = pulumi.runtime.get_root_resource()
        pulumi.Output.from_input(stack.outputs).apply(outputs.update)

    await run_pulumi_func(program)
    return Deployment(sorted(recorder.registered, key=lambda resource: resource.urn), _plain(outputs))


def main() -> None:
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)  # it repeats a failure for every pending output
    try:
        deployment = asyncio.run(_deploy(msgspec.json.decode(sys.stdin.buffer.read(), type=Request)))
    except pulumi.RunError as error:
        sys.exit(str(error))
    except Exception as error:
        sys.exit("The Pulumi program failed: " + "".join(traceback.format_exception_only(error)) + _last_frame(error))
    Path(sys.argv[1]).write_bytes(msgspec.json.encode(deployment))


def _last_frame(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if "site-packages" not in f.filename), frames[-1])
    return f"  at {frame.filename}, line {frame.lineno}"


if __name__ == "__main__":
    main()
