"""Files of JSON, read a piece at a time: one value a line, or one document of any size."""

import contextlib
import io
import itertools
import json
import pickle
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, TextIO, TypeAlias, TypeVar

import ijson

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas.text import without_half_characters

T = TypeVar("T")
MAX_CHARACTERS = 64 * 2**20
"""Of a line, or of an item of a document's list."""
MAX_DEPTH = 200
SHOWN_PROBLEMS = 10
_PIECE = 2**18
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

Values: TypeAlias = Iterator[tuple[int, Any]]
"""Each with the line that it starts on."""


class Problems:
    """A context manager, at whose end all that was found is raised together."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        self._count = 0

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._count and kind is None:
            more = self._count - len(self._shown)
            raise BadInput("\n".join(self._shown + [f"and {more:,} more bad lines"] * bool(more)))

    @contextlib.contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Notes a ValueError, and carries on."""
        try:
            yield
        except ValueError as error:
            self.add(f"{place}: {error}")

    def add(self, problem: str) -> None:
        self._count += 1
        if self._count <= SHOWN_PROBLEMS:
            self._shown.append(problem)


class Source:
    """A file's text, in pieces that end no later than their line."""

    def __init__(self, name: str, file: TextIO, problems: Problems) -> None:
        self.name, self._file, self._problems = name, file, problems
        self._line, self._ended, self._held = 0, True, 0
        self.torn: list[int] | None = None
        """Make it a list for a program's log of lines. One that is not JSON is then noted here, and is no problem."""
        self._pieces = self._read()
        self.start = next((piece for piece in self._pieces if piece.strip()), "").lstrip()
        """The first line that is not blank, or the beginning of a long one."""
        self._pieces = itertools.chain([self.start], self._pieces)

    def lines(self) -> Iterator[tuple[int, str]]:
        parts = []
        for piece in itertools.chain(self._pieces, ["\n"]):
            parts.append(piece)
            if piece.endswith("\n"):
                yield self._line, self._checked("".join(parts)).removeprefix("\ufeff").rstrip()
                parts, self._held = [], 0

    def values(self, lists: Collection[str] = ()) -> Values:
        """In a document, the outermost array comes as `Values`, as does one under a name that is in `lists`."""
        is_a_log = self.torn is not None
        self._checked(self.start)
        if self.start and not (is_a_log or self.start.startswith(("[", "{", "\ufeff"))):  # or every line is named too
            raise self._unreadable("not JSON; the file must begin with { or [, with no title, comment or fence above")
        if not is_a_log and self._is_document():
            yield from self._document(lists)
            return
        for line, text in self.lines():
            try:
                if text:
                    yield line, json.loads(text.lstrip())
            except json.JSONDecodeError as error:
                if self.torn is not None:
                    self.torn.append(line)
                    continue
                cause = f"not JSON ({error.msg} at column {error.colno}); write one whole object on each line"
                self._problems.add(f"{self.name}, line {line}: {cause}")
            except (RecursionError, ValueError):
                self._problems.add(f"{self.name}, line {line}: the JSON is nested too deeply, or a number is too long")

    def read(self, size: int) -> bytes:
        """For ijson."""
        return without_half_characters(self._checked(next(self._pieces, "")).encode()) if size else b""

    def _read(self) -> Iterator[str]:
        while piece := self._file.readline(_PIECE):
            self._line += self._ended
            # An escape stays in one piece, so that half a character can be told from a whole one.
            while "\\" in piece[-12:] and piece[-1] != "\n" and len(piece) <= MAX_CHARACTERS:
                if not (more := self._file.readline(len(piece) // 64 + 12)):
                    break
                piece += more
            self._ended = piece.endswith("\n")
            self._held += len(piece)
            if self._held > MAX_CHARACTERS:
                raise self._unreadable(f"one line or item is over the limit of {MAX_CHARACTERS:,} characters")
            yield piece

    def _checked(self, text: str) -> str:
        """A log may be torn in the middle of a character."""
        try:
            text.encode()
        except UnicodeEncodeError:
            if self.torn is None:
                raise self._unreadable("it is not UTF-8; save the file with that encoding") from None
        return text

    def _is_document(self) -> bool:
        """Whether the first line is only the beginning of a value."""
        start = self.start.rstrip()
        if not start.startswith(("[", "{")):
            return False
        if len(self.start) > _PIECE // 2:
            return True
        try:
            json.loads(start)
        except json.JSONDecodeError as error:
            return error.pos == len(start) and (start[0] == "[" or start[-1] in "[{,:")
        except (RecursionError, ValueError):
            pass
        return False

    def _document(self, lists: Collection[str]) -> Values:
        self._events = self._parse()
        for event, value in self._events:
            line = self._line
            if event == "start_array":
                yield line, self._items()
            elif event == "start_map":
                with contextlib.ExitStack() as cleanup:
                    yield line, dict(self._members(lists, cleanup))
            else:
                yield line, value
            self._held = 0

    def _parse(self) -> Iterator[tuple[str, Any]]:
        try:
            yield from ijson.basic_parse(self, multiple_values=True)
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            cause = str(error).partition("\n")[0].rpartition("error: ")[2].rstrip(".")  # the rest quotes the text
            cut = "the file is cut off" if "premature EOF" in cause else f"not JSON ({cause})"
            raise self._unreadable(f"{cut}; export it again, or mend it there") from None

    def _members(self, lists: Collection[str], cleanup: contextlib.ExitStack) -> Iterator[tuple[str, Any]]:
        """A long list waits on disk, since the fields that say whose it is may come after it."""
        for _, name in itertools.takewhile(lambda event: event[0] == "map_key", self._events):
            event, value = next(self._events)
            if event == "start_array" and name.strip().lower() in lists:
                waiting = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                count = sum(1 for item in self._items() if waiting.write(pickle.dumps(item)))
                waiting.seek(0)
                yield name, map(pickle.load, itertools.repeat(waiting, count))
            else:
                yield name, self._built(event, value)

    def _items(self) -> Values:
        for event, value in itertools.takewhile(lambda event: event[0] != "end_array", self._events):
            yield self._line, self._built(event, value)
            self._held = 0

    def _built(self, event: str, value: Any) -> Any:
        builder, depth = ijson.ObjectBuilder(), 0
        while True:
            builder.event(event, value)
            if not (depth := depth + _DEPTH_CHANGE.get(event, 0)):
                return builder.value
            if depth > MAX_DEPTH:
                raise self._unreadable(f"the JSON is nested too deeply; the limit is {MAX_DEPTH} levels")
            event, value = next(self._events)

    def _unreadable(self, cause: str) -> BadInput:
        return BadInput(f"{self.name}, line {self._line}: {cause}")


@contextlib.contextmanager
def opened(path: Path, problems: Problems) -> Iterator[Source]:
    """`-` is standard input."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        binary = sys.stdin.buffer if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from None
    with io.TextIOWrapper(binary, "utf-8-sig", "surrogateescape") as file:
        yield Source(name, file, problems)


def read_lines(path: Path, parse: Callable[[dict[str, Any]], T]) -> list[T]:
    """A small file of objects. `parse` raises ValueError for a bad one; all of those are reported together."""
    parsed = []
    with Problems() as problems, opened(path, problems) as source:
        for first_line, value in source.values():
            for line, fields in value if isinstance(value, Iterator) else [(first_line, value)]:
                with problems.at(f"{source.name}, line {line}"):
                    if not isinstance(fields, dict):
                        raise ValueError("not a JSON object; write one {...} on each line")
                    parsed.append(parse({name.strip().lower(): given for name, given in fields.items()}))
    return parsed
