"""The private folder in which hooks leave their events for the relay, and the relay keeps its notes."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple, Self

SOCKET = "relay.sock"
SECONDS = {"SessionStart": 25, "UserPromptSubmit": 3, "Stop": 3, "SessionEnd": 0.7}
"""Each event's deadline. Codex gives a session's end one second."""
MOST_WAITING = 10_000


class Target(NamedTuple):
    """Whose memory, and where."""

    actor: str
    groups: list[str]
    data: str = ""
    outputs: str = ""
    stack: str = ""


class Event(NamedTuple):
    name: str
    session: str
    project: str
    text: str
    """The prompt, the reply, or what started the session."""
    at: float


class Desk(NamedTuple):
    path: Path

    @classmethod
    def of(cls, target: Target) -> Self:
        """In a data folder, so that all of its words are in one place."""
        if target.data:
            return cls(Path(target.data, ".hooks", _name(target.actor)))
        import platformdirs

        whose = _name(target.actor, target.outputs, target.stack, os.environ.get("AWS_PROFILE", ""))
        return cls(platformdirs.user_state_path("agentcore-memory") / "hooks" / whose)

    @classmethod
    def all_in(cls, data: Path) -> list[Self]:
        return [cls(note.parent) for note in data.glob(".hooks/*/actor")]

    @property
    def actor(self) -> str:
        """As its hook was given it."""
        return (self.path / "actor").read_text()

    def folder(self, name: str) -> Path:
        for path in (self.path.parent.parent, self.path, self.path / name):
            path.mkdir(0o700, parents=True, exist_ok=True)
        return path

    def leave(self, event: Event, actor: str) -> None:
        if len(list((waiting := self.folder("waiting")).iterdir())) >= MOST_WAITING:
            raise OSError(f"{MOST_WAITING:,} messages are waiting in {waiting} already, so this one was not kept")
        (self.path / "actor").write_text(actor)
        name = f"{time.time_ns():020}-{os.getpid()}"
        (draft := waiting / f".{name}").write_text(json.dumps(event))
        draft.replace(waiting / f"{name}.json")

    def waiting(self) -> list[Path]:
        """The oldest first."""
        return sorted(self.path.glob("waiting/*.json"))

    def clear(self) -> None:
        shutil.rmtree(self.path / "waiting", ignore_errors=True)


def _name(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
