"""What the relay does with the memory: it sends the events that wait, and finds what to tell the agent."""

import json
import threading
import time
from pathlib import Path

import msgspec
from botocore.exceptions import ClientError

from agentcore_memory import Client, Session
from agentcore_memory.client import short_max_age
from agentcore_memory.errors import code_of, is_denied
from agentcore_memory.reading.view import OURS
from agentcore_memory.reminders import Reminders
from agentcore_memory.schemas import events, inbox
from agentcore_memory.schemas.namespaces import PASSAGES
from agentcore_memory.schemas.people import as_typed
from memctl.operations.desk import SECONDS, Desk, Event
from memctl.operations.readers.messages import session_id, whole
from processor.admin.stack import Stack

KEPT_SECONDS = 30 * 86_400
"""Of the notes on what a session was given, for when it is resumed."""
_ROLES: dict[str, inbox.Role] = {"UserPromptSubmit": "USER", "Stop": "ASSISTANT"}


class _Given(msgspec.Struct):
    marks: set[str] = set()
    compacted: float = 0


class Attendant:
    def __init__(self, stack: Stack, actor: str, desk: Desk) -> None:
        self._stack, self._actor, self._desk, self._client = stack, as_typed(actor), desk, Client(stack)
        self._asking = Client(stack.hasty)
        self._client.session(self._actor)  # refuses a bad id now
        self.open: set[str] = set()
        """The sessions that have not ended."""
        self._may_read_the_ledger = True
        self._flushed: list[str] = []
        for notes in desk.folder("given").iterdir():
            if notes.stat().st_mtime < time.time() - KEPT_SECONDS:
                notes.unlink()

    def context(self, event: Event, groups: list[str]) -> str:
        """A prompt also gets the opening, if the memory was not there at the session's start."""
        chat, file = self._session(event, groups), self._desk.folder("given") / f"{session_id(event.session)}.json"
        self.open.add(chat.id)
        given = msgspec.json.decode(file.read_bytes(), type=_Given) if file.exists() else _Given()
        if event.name == "SessionStart" and event.text != "resume":
            given = _Given(compacted=chat.stack.now())
            _save(file, given)
        reminders = Reminders(chat, given.marks, given.compacted)
        blocks = [reminders.opening()]
        if event.name == "UserPromptSubmit" and event.text.strip():
            blocks.append(reminders.on(whole(event.text)))
        if time.time() < event.at + SECONDS[event.name]:  # or else the hook has gone, and the agent got none of it
            _save(file, given)
        return "\n".join(filter(None, blocks))

    def send_waiting(self) -> bool:
        """In order, and each once. Whether there was anything."""
        files = self._desk.waiting()
        ahead = round(self._stack.now() - time.time(), 1) if files else 0  # a sandbox's clock
        erased_at = self._erased_at() if files else 0
        for file in files:
            event = _event_in(file)
            event = event if event and (event.at + ahead) * 1000 > erased_at else None
            if event and (role := _ROLES.get(event.name)):
                text, at = whole(event.text)[: events.MAX_TURN_CHARACTERS], round((event.at + ahead) * 1000)
                said = [inbox.Message(role, text, at, event.project)]
                try:
                    self._stack.add_event(self._actor, session_id(event.session), said, file.stem)
                except ClientError as error:
                    if code_of(error) != "ValidationException":
                        raise
                    file.rename(file.with_suffix(".refused"))  # or it would hold up all that follow
                self.open.add(session_id(event.session))
            elif event:
                self._flush(session_id(event.session))
            file.unlink(missing_ok=True)
        return bool(files)

    def wait_until_learned(self, seconds: float) -> None:
        """All sessions, since one that was killed has no end. A sandbox's clock is not moved for it."""
        for session in set(self.open):
            self._flush(session)
            self.open.add(session)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self._flushed:
            self._flushed = list(filter(self._stack.is_pending, self._flushed))
            time.sleep(0.1 * bool(self._flushed))

    def finish(self) -> None:
        self.send_waiting()
        self.wait_until_learned(10)

    def _erased_at(self) -> int:
        """What waited through an erasure is dropped. An agent's role may not ask, and then the processor ignores it."""
        if self._may_read_the_ledger:
            try:
                return self._stack.admin.erased_at(self._actor)
            except ClientError as error:
                if not is_denied(error):
                    raise
                self._may_read_the_ledger = False
        return 0

    def _flush(self, session: str) -> None:
        self._flushed += self._client.session(self._actor, session).hand_over()
        self.open.discard(session)

    def _session(self, event: Event, groups: list[str]) -> Session:
        outputs = self._stack.outputs
        past = [PASSAGES] * bool(outputs.passage_retention_days and not outputs.require_approval)
        return self._asking.session(
            self._actor,
            session_id(event.session),
            groups=groups,
            context={"projects": event.project},
            sources=[*OURS, *past] if outputs.endpoint else None,  # a sandbox runs no managed strategy
            max_age=0 if event.name == "SessionStart" else short_max_age(self._stack),
        )


def _event_in(file: Path) -> Event | None:
    """None for one that an erasure has just taken, or that a power cut left empty."""
    try:
        return Event(*json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _save(file: Path, given: _Given) -> None:
    (draft := file.with_suffix(f".{threading.get_ident()}")).write_bytes(msgspec.json.encode(given))
    draft.replace(file)
