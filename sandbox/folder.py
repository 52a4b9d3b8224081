"""A folder that keeps a sandbox's data, and the locks by which processes share it."""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from sandbox.deployment import Deployment
from sandbox.store import Store

FORMAT = 1
PATIENCE_SECONDS = 600
STOP_SECONDS = 10


class FolderError(Exception):
    """The folder cannot be used."""


class Label(msgspec.Struct, rename="camel"):
    format: int
    memory_id: str = ""
    port: int = 0
    folder_id: str = ""
    """Of the folder that had that port. In a copy, it is the original's."""
    project: str = ""
    """The Pulumi project that last ran on it; empty for the stock one."""
    stack: str = "dev"
    config: dict[str, Any] = {}
    """What was given with `--set`."""
    component: str = ""
    ranking: str = "words"
    real_model: bool = False
    passages: bool = False
    """False in a folder of an earlier release, which must not start to keep them because the stock stack does."""


class DataFolder:
    def __init__(self, path: Path) -> None:
        """Makes it, if it is missing or empty."""
        self.path = path.expanduser().resolve()
        self.id = hashlib.sha256(self.path.as_uri().encode()).hexdigest()[:16]
        """The client works it out in the same way, from where it finds `outputs.json`."""
        self.outputs, self.graph, self.log = (self.path / name for name in ("outputs.json", "graph.db", "sandbox.log"))
        self._label, self.pulumi = self.path / "sandbox.json", self.path / "pulumi"
        self.deployment, self.code = self.pulumi / "deployment.json", self.pulumi / "code"
        """What the Pulumi CLI last deployed here, if anything, and its functions' archives."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            if self._label.exists():
                self.read()
            elif any(not entry.name.startswith(".") for entry in self.path.iterdir()) and not self._label.exists():
                raise FolderError(f"{self.path} holds other files, and no sandbox.json; name a new or an empty folder")
            else:
                with self._lock("label", wait=PATIENCE_SECONDS):
                    if not self._label.exists():
                        replace_file(self._label, msgspec.json.encode(Label(FORMAT, passages=True)))
        except OSError as error:
            raise FolderError(f"cannot use {self.path} as a data folder: {error.strerror}") from None

    def read(self) -> Label:
        try:
            label = msgspec.convert(json.loads(self._label.read_bytes()), Label)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise FolderError(f"{self._label} is damaged ({error}); restore it from a backup") from None
        if label.format != FORMAT:
            raise FolderError(f"{self.path} has format {label.format} and this release reads {FORMAT}; upgrade it")
        return label

    def relabel(self, **fields: Any) -> None:
        with self._lock("label", wait=PATIENCE_SECONDS):
            replace_file(self._label, msgspec.json.encode(msgspec.structs.replace(self.read(), **fields)))

    def keep_setup(self, setup: Label) -> None:
        """So that the next start needs no options."""
        names = ("project", "stack", "config", "component", "ranking", "real_model")
        self.relabel(**{name: getattr(setup, name) for name in names})

    def keep_deployment(self, deployment: Deployment, project: str, stack: str) -> None:
        replace_file(self.deployment, msgspec.json.encode(deployment))
        self.relabel(project=project, stack=stack, config={})

    def read_deployment(self) -> Deployment:
        try:
            deployment = msgspec.json.decode(self.deployment.read_bytes(), type=Deployment)
        except msgspec.DecodeError as error:
            raise FolderError(f"{self.deployment} is damaged ({error}); run `memctl pulumi` with `up` again") from None
        for function in deployment.all("lambda/Function"):
            function.state["code"] = str(self.code / function.state["code"])
        return deployment

    def open_store(self) -> Store:
        (file := self.path / "store.db").touch(0o600)
        try:
            return Store(file)
        except sqlite3.DatabaseError as error:
            raise FolderError(f"cannot open {file} ({error}); restore it from a backup") from None

    def announce(self, outputs: Mapping[str, Any]) -> None:
        self.relabel(port=int(outputs["endpoint"].rpartition(":")[2]), folder_id=self.id)
        replace_file(self.outputs, json.dumps(outputs).encode())

    @contextlib.contextmanager
    def owned(self, memory_id: str) -> Iterator[None]:
        """By one sandbox at a time, and always for the same Memory."""
        with self._lock("owner", wait=0.5) as taken:  # is_owned holds it for a moment
            if not taken:
                raise FolderError(f"another sandbox is running on {self.path}; stop it, or use its {self.outputs.name}")
            if (held := self.read().memory_id) not in ("", memory_id):
                raise FolderError(
                    f"{self.path} holds the Memory {held}, and this program makes {memory_id};"
                    " use the project and --stack that made it, or another folder"
                )
            self.outputs.unlink(missing_ok=True)
            self.relabel(memory_id=memory_id)
            yield

    def is_owned(self) -> bool:
        with self._lock("owner", shared=True) as taken:
            return not taken

    def starting(self) -> contextlib.AbstractContextManager[bool]:
        """Those who would start a sandbox here take turns."""
        return self._lock("start", wait=PATIENCE_SECONDS)

    @contextlib.contextmanager
    def deploying(self) -> Iterator[None]:
        with self._lock("pulumi") as taken:
            if not taken:
                raise FolderError(f"another `memctl pulumi` is running on {self.path}; wait for it to end")
            yield

    def in_use(self) -> contextlib.AbstractContextManager[bool]:
        """Held by each user of a shared sandbox. It waits for one that is stopping."""
        return self._lock("users", shared=True, wait=PATIENCE_SECONDS)

    def close_if_unused(self, until: contextlib.ExitStack) -> bool:
        """True if there is no user. Then none can join before `until` ends."""
        with contextlib.ExitStack() as attempt:
            if unused := attempt.enter_context(self._lock("users")):
                until.push(attempt.pop_all())
        return unused

    def wait_until_stopped_or_used(self) -> None:
        """For one who started a shared sandbox and has left, so that the folder is at rest when their command ends."""
        deadline = time.monotonic() + STOP_SECONDS
        while self.is_owned() and time.monotonic() < deadline:
            with self._lock("users") as unused:
                pass
            with self._lock("users", shared=True) as open_to_users:
                if open_to_users and not unused:
                    return
            time.sleep(0.05)

    @contextlib.contextmanager
    def _lock(self, name: str, *, shared: bool = False, wait: float = 0) -> Iterator[bool]:
        """SQLite's, on an empty database: it works on every system, and ends with its process."""
        begin = "BEGIN; SELECT * FROM sqlite_master" if shared else "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE"
        with contextlib.ExitStack() as held:
            try:
                file = self.path / f".{name}.lock"
                held.enter_context(contextlib.closing(sqlite3.connect(file, wait))).executescript(begin)
                taken = True
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise FolderError(f"cannot lock {self.path}: {error}") from None
                taken = False
            yield taken


def replace_file(file: Path, content: bytes) -> None:
    """Whole or not at all."""
    (draft := file.with_name(f".{file.name}")).write_bytes(content)
    draft.replace(file)
