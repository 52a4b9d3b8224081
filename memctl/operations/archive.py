"""Restoring the file that `export` writes: one JSON object a line, between a header and a closing line."""

import contextlib
import itertools
import json
import uuid
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

from agentcore_memory.errors import BadInput
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.namespaces import ACTOR_ID, EDGES, PROCESSOR
from agentcore_memory.schemas.times import CLOCK_SKEW_MS, moment
from memctl.operations.inbox import wait_for
from processor.admin import Admin
from processor.admin.exporting import EXPORT_FORMAT, Row
from processor.admin.stack import Stack
from processor.errors import InvalidFinding

MAX_LINE_BYTES = 64 * 2**20
OBSERVATIONS_AN_ENTRY = 500
ENTRIES_IN_FLIGHT = 5
_RESTORED = ("key", "passage")


def check(path: Path) -> int:
    """Reads it all, so that nothing is restored from a file that is cut off or damaged. Returns its latest time."""
    return max(
        (seen["earliest"] for row in _rows(path) if row["kind"] in _RESTORED for seen in row["observations"]), default=0
    )


def catch_up(stack: Stack, latest: int) -> None:
    """A sandbox's clock runs ahead, and what is dated in the future could be neither corrected nor erased."""
    ahead = latest / 1000 - stack.now()
    if ahead > CLOCK_SKEW_MS / 1000 and not stack.outputs.endpoint:
        raise BadInput(f"the export is from a clock that ran ahead, to {moment(latest)}; restore it after that time")
    if ahead > 0:
        stack.wait(ahead)


def restore(stack: Stack, path: Path, tally: Counter[str]) -> list[str]:
    """Returns the keys of the last entries, which may not be done yet."""
    label, pending = uuid.uuid4().hex, deque[tuple[str, str]]()
    for actor, observations in _batches(stack, path, tally):
        while len(pending) >= ENTRIES_IN_FLIGHT or actor in dict(pending):  # an actor has one writer at a time
            wait_for(stack, [pending.popleft()[1]])
        entry = inbox.Observations(observations=observations, label=label)
        pending.append((actor, stack.send(inbox.Address("operator", actor), entry)))
    return [key for _, key in pending]


def _batches(stack: Stack, path: Path, tally: Counter[str]) -> Iterator[tuple[str, list[Row]]]:
    for actor, rows in itertools.groupby(_rows(path), key=lambda row: row["actor"]):
        erased_at, batch = stack.admin.erased_at(actor), list[Row]()
        tally["actors"] += 1
        for row in rows:
            if row["kind"] == "key":
                batch += (kept := Admin.restorable(row["observations"], erased_at))
                tally["keys" if kept else "erased_keys"] += 1
            elif row["kind"] == "passage":
                days = stack.outputs.passage_retention_days
                batch += (kept := Admin.restorable(row["observations"], erased_at) if days else [])
                tally["passages" if kept else "passages_left_out"] += 1
            elif row.get("strategy") not in (PROCESSOR, EDGES):
                tally["events_left_out" if row["kind"] == "event" else "managed_records_left_out"] += 1
            if len(batch) >= OBSERVATIONS_AN_ENTRY:
                yield actor, batch
                batch = []
        if batch:
            yield actor, batch


def _rows(path: Path) -> Iterator[Row]:
    """Those between the header and the closing line."""
    closed = False
    for count, (number, row) in enumerate(_lines(path), 1):
        if count == 1:
            _check_header(path, row)
        elif closed:
            raise BadInput(f"{path}, line {number}: the export has ended before this; restore one export at a time")
        elif closed := row.get("kind") == "end":
            if row.get("lines") != count:
                raise BadInput(f"{path} has {count:,} lines, and was written with {row.get('lines')}; export it again")
        elif problem := _problem(row):
            raise BadInput(f"{path}, line {number}: {problem}; export it again")
        else:
            yield row
    if not closed:
        raise BadInput(f"{path} is cut off: it has no closing line; export it again")


def _check_header(path: Path, row: Row) -> None:
    if row.get("kind") != "export":
        raise BadInput(
            f"{path} is not from `memctl export`; for conversations and lists of memories, use `memctl import`"
        )
    if row.get("format") != EXPORT_FORMAT:
        raise BadInput(f"{path} has format {row.get('format')!r} and this release reads {EXPORT_FORMAT}; upgrade it")


def _problem(row: Row) -> str | None:
    if row.get("kind") not in (*_RESTORED, "record", "event") or not ACTOR_ID.fullmatch(str(row.get("actor", ""))):
        return "it is not an actor's key, passage, record or event"
    try:
        Admin.restorable(row.get("observations", {}) if row["kind"] in _RESTORED else [])
    except InvalidFinding as error:
        return str(error)
    return None


def _lines(path: Path) -> Iterator[tuple[int, Row]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), ""), 1):
                if line.strip():
                    yield number, _object(line, f"{path}, line {number}")
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8; save the file with that encoding") from None


def _object(line: str, where: str) -> Row:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            return row
    raise BadInput(f"{where}: it is not a whole JSON object, so the file is cut off or damaged; export it again")
