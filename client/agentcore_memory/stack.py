"""A deployed stack or a running sandbox: its outputs, and clients for it."""

import copy
import functools
import json
import os
import re
import subprocess
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import boto3
import msgspec
from botocore.config import Config
from botocore.exceptions import ClientError

from agentcore_memory.errors import BadInput, Failure, Unreachable, code_of, is_denied
from agentcore_memory.schemas import events, inbox, receipts
from agentcore_memory.schemas.outputs import FOLDER_HEADER, Outputs, folder_id
from agentcore_memory.store import RecordReader

_PATIENT = Config(connect_timeout=5, retries={"mode": "standard", "total_max_attempts": 6})
_HASTY = Config(connect_timeout=2, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 2})
_SANDBOX = Config(inject_host_prefix=False, proxies={})
_LOOPBACK = re.compile(r"http://(?:127\.0\.0\.1|localhost):\d{1,5}")


class Stack:
    """Make one and keep it: it holds the connections."""

    def __init__(self, outputs: Mapping[str, Any], session: boto3.Session | None = None) -> None:
        try:
            self.outputs = msgspec.convert(_unnested(outputs), Outputs, strict=False)
        except msgspec.ValidationError as error:
            raise BadInput(
                f"these are not the outputs of an agentcore-memory stack ({error}); has it been deployed?"
            ) from None
        if self.outputs.endpoint and not _LOOPBACK.fullmatch(self.outputs.endpoint):
            raise BadInput("endpoint is only for a sandbox, such as http://127.0.0.1:4566; for AWS, leave it out")
        self._session = session
        self._clients: dict[tuple[str, Config], Any] = {}
        self._lock = threading.Lock()
        self._config, self._ahead = _PATIENT, [0.0]

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """A file that `pulumi stack output --json` or `memctl sandbox --json` wrote."""
        try:
            outputs, folder = json.loads(Path(path).read_bytes()), Path(path).resolve().parent
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError):
            raise BadInput(
                f"{path} is not JSON; write it with `pulumi stack output --json` or `memctl sandbox --json`"
            ) from None
        if isinstance(outputs, dict) and Path(path).name == "outputs.json" and (folder / "sandbox.json").exists():
            outputs["folderId"] = folder_id(folder)  # in a copy of a data folder, the file still names the original
        return cls(outputs)

    @classmethod
    def from_pulumi(cls, name: str | None = None) -> Self:
        """Asks the Pulumi CLI. Without a name, for the selected stack."""
        command = ["pulumi", "stack", "output", "--json", "--non-interactive", *([f"--stack={name}"] if name else [])]
        try:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        except FileNotFoundError:
            raise BadInput("the Pulumi CLI is not installed, so name a file of outputs with --outputs FILE") from None
        if done.returncode:
            complaint = " ".join(done.stderr.split()).removeprefix("error: ")
            raise BadInput(f"Pulumi has no outputs for that stack ({complaint}); see `pulumi stack ls`")
        return cls(json.loads(done.stdout))

    def client(self, service: str, config: Config | None = None) -> Any:
        """A sandbox gets dummy credentials, and the user's own are never looked up for it."""
        config = config or self._config
        with self._lock:
            if (service, config) not in self._clients:
                options: dict[str, Any] = {"region_name": self.outputs.region, "config": config}
                if endpoint := self.outputs.endpoint:
                    options |= dict.fromkeys(("aws_access_key_id", "aws_secret_access_key"), "sandbox")
                    options |= {"endpoint_url": endpoint, "config": config.merge(_SANDBOX)}
                self._session = self._session or boto3.Session()
                self._clients[service, config] = self._session.client(service, **options)  # type: ignore[call-overload]
                hooks = self._clients[service, config].meta.events
                hooks.register("before-parse", _refuse_a_page)
                hooks.register("before-sign", lambda request, **_: self._name_the_folder(request.headers))
            return self._clients[service, config]

    @functools.cached_property
    def records(self) -> RecordReader:
        return RecordReader(self.client("bedrock-agentcore"), self.outputs.memory_id)

    @functools.cached_property
    def hasty(self) -> Self:
        """The same stack, for a caller who would rather go without it than wait for it."""
        twin = copy.copy(self)
        twin._config = _HASTY
        twin.records = RecordReader(twin.client("bedrock-agentcore"), self.outputs.memory_id)
        return twin

    def send(self, to: inbox.Address, entry: inbox.Entry) -> str:
        """Puts an entry in the inbox, and returns its key. The processor deletes it when it is done."""
        if self.outputs.format < 2:
            raise Failure("this stack has no inbox yet; run `pulumi up` with this release, and read its outputs again")
        key, body = inbox.encode(to, self.as_understood(entry))
        self.client("s3").put_object(Bucket=self.outputs.bucket_name, Key=key, Body=body)
        return key

    def add_event(self, actor: str, session: str, said: Sequence[inbox.Message], token: str) -> None:
        """Once, however often it is called with the same token."""
        self.client("bedrock-agentcore").create_event(
            memoryId=self.outputs.memory_id,
            actorId=actor,
            sessionId=session,
            eventTimestamp=datetime.fromtimestamp(said[-1].at / 1000, UTC),
            payload=events.payload(said),
            clientToken=token,
        )

    def as_understood(self, entry: inbox.Entry) -> inbox.Entry:
        """Without the fields that the processor of an earlier release would refuse."""
        if self.outputs.receipts or isinstance(entry, inbox.Observations):
            return entry
        replace = msgspec.structs.replace
        if isinstance(entry, inbox.Conversation):
            said, before = ([replace(one, project="") for one in part] for part in (entry.messages, entry.history))
            return replace(entry, messages=said, history=before)
        if isinstance(entry, inbox.Retract):
            return replace(entry, receipt=False, project="")
        if entry.replaces:
            raise Failure("this stack does not know `replaces` yet; run `pulumi up` with this release, or retract")
        return replace(entry, receipt=False, imported=False, project="")

    def is_pending(self, key: str) -> bool:
        """A listing, since IAM can bind that to a prefix and S3 tells "not found" only to those who may list."""
        return bool(self.client("s3").list_objects_v2(Bucket=self.outputs.bucket_name, Prefix=key)["KeyCount"])

    def receipt(self, key: str) -> receipts.Outcome | None:
        """Of an entry that is done. To a role that may not list receipts, S3 denies one that is missing."""
        try:
            found = self.client("s3").get_object(Bucket=self.outputs.bucket_name, Key=receipts.key_for(key))
        except ClientError as error:
            if is_denied(error) or code_of(error) == "NoSuchKey":
                return None
            raise
        return msgspec.json.decode(found["Body"].read(), type=receipts.Outcome)

    def still_pending(self, keys: list[str], seconds: float) -> list[str]:
        """Waits up to `seconds` for the processor to finish these entries, and returns those that it has not."""
        deadline = self.now() + seconds
        while (keys := list(filter(self.is_pending, keys))) and self.now() < deadline:
            self.wait(0.5)
        return keys

    def now(self) -> float:
        if self.outputs.endpoint:
            try:
                return self._clock()
            except Unreachable:
                if self._config is not _HASTY:
                    raise
        return time.time() + self._ahead[0]

    def wait(self, seconds: float) -> None:
        """A sandbox's clock is moved instead."""
        if self.outputs.endpoint:
            self._clock({"seconds": seconds})
        else:
            time.sleep(seconds)

    def settle(self) -> None:
        """Moves a sandbox's clock until all that was said has been processed."""
        self._clock({})

    def _name_the_folder(self, headers: Any) -> None:
        """Any sandbox can come to have a port, and a copy of a folder has the Memory's id too."""
        if self.outputs.folder_id and FOLDER_HEADER not in headers:
            headers[FOLDER_HEADER] = self.outputs.folder_id

    def _clock(self, change: dict[str, float] | None = None) -> float:
        self._name_the_folder(headers := {"Content-Type": "application/json"})
        body = None if change is None else json.dumps(change).encode()
        request = urllib.request.Request(f"{self.outputs.endpoint}/_sandbox/", body, headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=1 if self._config is _HASTY and not body else 600) as reply:
                now = float(json.load(reply)["now"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            if isinstance(error, urllib.error.HTTPError) and "x-amzn-ErrorType" in error.headers:
                raise (Unreachable if error.code >= 500 else Failure)(json.load(error)["message"]) from None
            fix = "start one with `memctl sandbox`, and with its --data if it had a folder"
            raise Unreachable(f"no sandbox answers at {self.outputs.endpoint}; {fix}") from None
        self._ahead[0] = now - time.time()
        return now


def _refuse_a_page(operation_model: Any, response_dict: dict[str, Any], **_: Any) -> None:
    """botocore would read it as a reply with no fields."""
    if response_dict["status_code"] < 500 and "text/html" in response_dict["headers"].get("content-type", ""):
        raise Unreachable(f"{operation_model.name} was answered with a web page; check the endpoint, and any proxy")


def _unnested(outputs: Any) -> Any:
    """A program may export all of a memory's outputs under one name."""
    if not isinstance(outputs, Mapping) or "namespaces" in outputs:
        return outputs
    inner = {name: value for name, value in outputs.items() if isinstance(value, Mapping) and "namespaces" in value}
    if len(inner) > 1:
        raise BadInput(
            f"this stack has the memories {', '.join(inner)}; save one with `pulumi stack output NAME --json`, "
            "and name that file"
        )
    return next(iter(inner.values()), outputs)
