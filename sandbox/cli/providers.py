"""The stand-ins, behind Pulumi's provider protocol."""

import contextlib
import importlib
import json
import re
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import empty_pb2, json_format, struct_pb2
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

from sandbox.folder import replace_file
from sandbox.stand_ins import Cloud, Place, Properties, Refusal


class Provider(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, package: str, file: Path, types: Collection[str]) -> None:
        """`file` keeps the Memories. `types` are those that a schema must have."""
        self._package, self._file, self._types = package, file, types
        self._places: dict[str, Place] = {}
        """By connection, of which each provider in a program has its own."""
        self._memories = json.loads(file.read_bytes()) if file.exists() else {}
        self._lock = threading.Lock()

    def Attach(self, request: Any, context: Any) -> Any:
        return empty_pb2.Empty()

    Cancel = Attach

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version="9999.0.0")  # or the engine warns that an SDK is newer

    def GetSchema(self, request: Any, context: Any) -> Any:
        return provider_pb2.GetSchemaResponse(schema=json.dumps(_schema(self._package, self._types)))

    def Configure(self, request: Any, context: Any) -> Any:
        """Without `acceptSecrets` the engine keeps track of them, and without `supportsPreview` it forgets ids."""
        self._places[context.peer()] = Place.of(_read(request.args))
        return provider_pb2.ConfigureResponse(supportsPreview=True)

    def Invoke(self, request: Any, context: Any) -> Any:
        with self._cloud(context) as cloud:
            reply: dict[str, Any] = {"return": _write(cloud.invoke(request.tok, _read(request.args)))}
        return provider_pb2.InvokeResponse(**reply)

    def Check(self, request: Any, context: Any) -> Any:
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request: Any, context: Any) -> Any:
        old, new = _read(request.old_inputs), _read(request.news)
        changed = sorted(name for name in old | new if old.get(name) != new.get(name))
        with self._cloud(context) as cloud:
            kind = cloud.of(request.type)
        return provider_pb2.DiffResponse(
            changes=provider_pb2.DiffResponse.DIFF_SOME if changed else provider_pb2.DiffResponse.DIFF_NONE,
            diffs=changed,
            replaces=[name for name in changed if name in kind.replacing],
            deleteBeforeReplace=kind.deletes_first,
        )

    def Create(self, request: Any, context: Any) -> Any:
        if request.preview:
            return provider_pb2.CreateResponse(properties=request.properties)
        with self._cloud(context) as cloud:
            id_, outputs = cloud.of(request.type).create(request.name, _read(request.properties))
        return provider_pb2.CreateResponse(id=id_, properties=_write(outputs))

    def Read(self, request: Any, context: Any) -> Any:
        with self._cloud(context) as cloud:
            found = cloud.of(request.type).read(request.id, _read(request.inputs), _read(request.properties))
        if not found:
            return provider_pb2.ReadResponse()
        # Inputs that have not changed are left to the engine, which sent them without their archives.
        inputs = None if request.properties and found[0] == _read(request.inputs) else _write(found[0])
        return provider_pb2.ReadResponse(id=request.id, inputs=inputs, properties=_write(found[1]))

    def Update(self, request: Any, context: Any) -> Any:
        with self._cloud(context) as cloud:
            new = cloud.of(request.type).update(request.id, request.name, _read(request.news), preview=request.preview)
        return provider_pb2.UpdateResponse(properties=_write(new))

    def Delete(self, request: Any, context: Any) -> Any:
        with self._cloud(context) as cloud:
            cloud.of(request.type).delete(request.id, _read(request.properties))
        return empty_pb2.Empty()

    @contextlib.contextmanager
    def _cloud(self, context: Any) -> Iterator[Cloud]:
        with self._lock:
            before = dict(self._memories)
            try:
                yield Cloud(self._places[context.peer()], self._memories)
            except Refusal as refusal:
                context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(refusal))
            if self._memories != before:
                replace_file(self._file, json.dumps(self._memories).encode())


def _read(properties: struct_pb2.Struct) -> Properties:
    return json_format.MessageToDict(properties)


def _write(properties: Properties) -> struct_pb2.Struct:
    return json_format.ParseDict(properties, struct_pb2.Struct())


def _schema(package: str, types: Collection[str]) -> dict[str, Any]:
    """The names of each type's properties, from its class in the Python SDK. Any value fits them."""
    resources = {}
    for _, module, kind in (type_.split(":") for type_ in types if type_.startswith(f"{package}:")):
        service = module.partition("/")[0]
        with contextlib.suppress(ImportError, AttributeError):  # the language host says that there is no such type
            sdk = importlib.import_module(f"pulumi_{package.replace('-', '_')}.{service.replace('lambda', 'lambda_')}")
            names = (name for name, member in vars(getattr(sdk, kind)).items() if isinstance(member, property))
            camel = (re.sub("_(.?)", lambda found: found[1].upper(), name) for name in names)
            properties = {name: {"$ref": "pulumi.json#/Any"} for name in camel}
            place = f"{service}/{kind[0].lower()}{kind[1:]}" if package == "aws" else service
            resources[f"{package}:{place}:{kind}"] = {"inputProperties": properties, "properties": properties}
    return {"name": package, "meta": {"moduleFormat": "(.*?)(?:/[^/]*)?$"}, "resources": resources}
