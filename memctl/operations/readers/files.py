"""From files and folders to a checked spool. An object's shape, not its file's name, says which format it is in."""

import contextlib
import math
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas.inbox import MAX_MESSAGE_CHARACTERS
from agentcore_memory.schemas.namespaces import ACTOR_ID
from agentcore_memory.schemas.records import MAX_VALUE_CHARACTERS
from agentcore_memory.schemas.text import tidy
from memctl.operations.jsonl import Problems, Source, opened
from memctl.operations.readers import chatgpt, claude_code, codex, lists, memories
from memctl.operations.readers.messages import Fields, LeftOut, Message, actor_of, read_message, session_of, time_of
from memctl.operations.readers.spool import LONG_AGO, Spool

DEFAULT_ACTOR = "user"
_MEMORY_LISTS = ("memories", "results")
_LISTS = ("messages", "chat_messages", "conversations", *_MEMORY_LISTS)
_MAX_LISTS_IN_LISTS = 4
_IN_A_FOLDER = re.compile(r"(?i).*\.(?:jsonl|ndjson)|conversations(?:-\d+)?\.json")
_NOT_THE_USERS = {"subagents", "tool-results"}
_JSON = re.compile(r'\{|\[\s*(?:[\[\]{"]|$)')
_ACTOR_RULE = "AgentCore allows up to 255 ASCII letters, digits and _-/:"


@dataclass(frozen=True, kw_only=True)
class Options:
    actor: str | None = None
    """Whose all of it is, in place of any one id in the files."""
    needs_actor: bool = False
    """Refuses what names nobody, which is otherwise DEFAULT_ACTOR's."""
    undated: float | None = None
    """The time of files and conversations that give none."""
    latest: float = math.inf
    rehearsal: bool = False
    """For a sandbox that holds nothing else: a lone file's session is s-1, and with no time at all, it is now."""


@contextlib.contextmanager
def read(paths: Sequence[Path], options: Options) -> Iterator[Spool]:
    """Raises BadInput with every problem, before anything is yielded."""
    if options.actor is not None and not ACTOR_ID.fullmatch(options.actor):
        raise BadInput(f"--actor is {options.actor[:80]!r}; {_ACTOR_RULE}")
    with contextlib.closing(Spool()) as spool:
        files = {file.resolve(): file for path in paths for file in _files(path, spool)}.values()
        with Problems() as problems:
            reading = _Reading(spool, options, problems)
            for file in files:
                spool.begin("s-1" if options.rehearsal and len(files) == 1 else "")
                try:
                    with opened(file, problems) as source:
                        reading.file(source, plain=file.suffix.lower() in (".txt", ".md"))
                except BadInput as error:
                    problems.add(str(error))
        spool.renamed = reading.people - {options.actor}
        just_now = options.rehearsal and not spool.is_dated
        spool.finish(DEFAULT_ACTOR, options.undated or (time.time() - len(spool) if just_now else LONG_AGO))
        yield spool


def _files(path: Path, spool: Spool) -> Iterator[Path]:
    """Exports keep settings, feedback and tool output in other .json files, which must not pass for speech."""
    if path.suffix.lower() in (".zip", ".gz"):
        raise BadInput(f"{path} is an archive; unpack it, and name what was in it")
    if not path.is_dir():
        yield path
        return
    inside = (file for file in sorted(path.rglob("*")) if not _NOT_THE_USERS & set(file.relative_to(path).parts))
    found = False
    for file in (file for file in inside if file.is_file() and not file.name.startswith(".")):
        if _IN_A_FOLDER.fullmatch(file.name):
            found = True
            yield file
        elif file.suffix.lower() in (".json", ".txt", ".md"):
            spool.left_out[f"other {file.suffix.lower()} files in a folder, which are read only if you name them"] += 1
    if not found:
        raise BadInput(f"{path} holds no .jsonl file and no conversations.json; name the files to read")


@dataclass(frozen=True)
class _Within:
    """What the lists around a value say about it."""

    actor: str = ""
    depth: int = 0
    of_memories: bool = False
    may_be_plain: bool = False


@dataclass
class _Reading:
    spool: Spool
    options: Options
    problems: Problems
    name: str = ""
    is_claude_code: bool = False
    rollout: codex.Rollout | None = None
    people: set[str] = field(default_factory=set)
    """The ids that the files give, when --actor is to replace them."""
    in_file: set[str] = field(default_factory=set)
    """The same for this file, with --actor itself for a line that gives none."""

    def file(self, source: Source, *, plain: bool) -> None:
        self.name, self.is_claude_code, self.rollout, self.in_file = source.name, False, None, set()
        if not source.start:
            self.spool.left_out["empty files"] += 1
        if plain and not _JSON.match(source.start):
            for line, memory in lists.read_list(source.lines()):
                with self.problems.at(f"{self.name}, line {line}"):
                    self._keep([memory], "memories", _Within())
            return
        is_a_document = source.start.startswith("[") or source.start.strip() == "{"
        if not is_a_document and (
            claude_code.is_a_session(source.name, source.start) or codex.is_a_session(source.name)
        ):
            source.torn = []
        exported = self._exported
        for number, (line, value) in enumerate(source.values(_LISTS)):
            if number == 0 and isinstance(value, list | Iterator):  # it stands for the file's lines
                self._items(value, line, "", _Within(may_be_plain=True))
            else:
                self._value(value, line, "", _Within())
            if source.torn is None and (self.is_claude_code or self.rollout or self._exported > exported):
                source.torn = []
        for line in source.torn or ():
            self.spool.left_out["torn lines, which their program did not finish"] += 1
            self.spool.torn.append(f"{self.name}, line {line}")

    @property
    def _exported(self) -> int:
        """How many messages came in another program's format."""
        return len(self.spool) - self.spool.formats["messages"]

    def _value(self, value: Any, line: int, place: str, within: _Within) -> None:
        with self.problems.at(f"{self.name}, line {line}{place}"):
            if isinstance(value, dict):
                self._object(Fields.of(value), line, place, within)
            elif isinstance(value, str) and within.may_be_plain:
                self._keep([memories.told(value)], "memories", within)
            elif isinstance(value, list | Iterator):
                self._conversation(Fields.of({"messages": value}), "messages", line, place, within)
            else:
                raise ValueError("not a JSON object; write one {...} on each line")

    def _object(self, fields: Fields, line: int, place: str, within: _Within) -> None:
        names = (name.replace("_", "") for name in _LISTS)
        listed = next((name for name in names if isinstance(fields.get(name), list | Iterator)), None)
        if codex.recognises(fields) or (self.rollout and "type" in fields):
            self.rollout = self.rollout or codex.Rollout()
            self._keep(self.rollout.read(fields), "Codex's messages", within)
        elif claude_code.recognises(fields) or (self.is_claude_code and "type" in fields):
            self.is_claude_code = True
            self._keep(claude_code.read(fields), "Claude Code's messages", within)
        elif chatgpt.recognises(fields):
            self.spool.begin()
            self._keep(chatgpt.read(fields), "ChatGPT's messages", within)
        elif listed and not fields.has_text:
            self._conversation(fields, listed, line, place, within)
        elif memories.recognises(fields) or within.of_memories:
            self._keep(memories.read(fields), "memories", within)
        else:
            self._keep([read_message(fields, within.actor)], "messages", within)

    def _conversation(self, fields: Fields, name: str, line: int, place: str, within: _Within) -> None:
        if within.depth == _MAX_LISTS_IN_LISTS:
            raise ValueError("its lists are nested too deeply")
        if name == "results" and fields.get("next"):
            self.spool.left_out["lists that have a next page, which you must fetch from mem0 too"] += 1
        self.spool.begin(session_of(fields, "id", "uuid"), self._checked(time_of(fields)))
        told = name in _MEMORY_LISTS
        self._items(fields[name], line, place, _Within(actor_of(fields) or within.actor, within.depth + 1, told, told))
        self.spool.begin()

    def _items(self, items: list[Any] | Iterator[Any], line: int, place: str, within: _Within) -> None:
        located = ((line, item) for item in items) if isinstance(items, list) else items
        for number, (own_line, item) in enumerate(located, 1):
            self._value(item, own_line, f"{place}, item {number}", within)

    def _keep(self, found: Iterable[Message | LeftOut], format_: str, within: _Within) -> None:
        for message in found:
            if isinstance(message, LeftOut):
                self.spool.left_out[message.what] += 1
            elif message.told and len(message.text) > MAX_VALUE_CHARACTERS:
                raise ValueError(
                    f"it has {len(message.text):,} characters, and a memory {MAX_VALUE_CHARACTERS:,} at most"
                )
            elif len(message.text) <= MAX_MESSAGE_CHARACTERS:
                if message.told and not tidy(message.text):
                    continue
                self._checked(message.time)
                self.spool.add(message._replace(actor=self._whose(message, within)), format_)
            elif format_ == "messages" and not within.depth:
                size = len(message.text)
                raise ValueError(f"its text has {size:,} characters; AgentCore allows {MAX_MESSAGE_CHARACTERS:,}")
            else:  # another program's export, which nobody should have to edit
                self.spool.left_out[f"messages of over {MAX_MESSAGE_CHARACTERS:,} characters"] += 1

    def _checked(self, moment: float | None) -> float | None:
        if moment and moment > self.options.latest:
            raise ValueError("its time is in the future, so it would displace newer statements; correct it")
        return moment

    def _whose(self, message: Message, within: _Within) -> str:
        named, given = message.actor or within.actor, self.options.actor
        speaks = message.role == "USER" and message.text.strip()
        if given and speaks:
            self.in_file.add(named or given)
            self.people |= {named} - {""}
            if len(several := max(self.in_file, self.people, key=len)) > 1:
                one, other, *_ = (repr(name[:80]) for name in sorted(several))
                raise BadInput(
                    f"{self.name}: --actor would make one person of {one} and {other}; "
                    "leave it out, and give each message its actor"
                )
        elif speaks and not named and self.options.needs_actor:
            raise BadInput(f"{self.name} does not say whose its messages are; add --actor")
        elif not given and named and not ACTOR_ID.fullmatch(named):
            raise ValueError(f"actor is {named[:80]!r}; {_ACTOR_RULE}. Change it, or for one person add --actor")
        return given or named
