"""Peak memory of `memctl import` as its file grows. On Linux, run alone with `python -m benchmarks.importing`.

Each run is a process of its own that reads, checks, counts and sends. The stack is a stand-in that encodes each entry
and calls it done, since a sandbox would keep every record in the memory that is being measured.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast
from unittest import mock

from agentcore_memory.schemas import inbox
from memctl.operations import bulk, readers
from memctl.operations.importing import Import
from processor.admin.stack import Stack

SIZES = (10_000, 100_000)
SESSION = 20
START = 1_700_000_000


class Use(NamedTuple):
    megabytes: float
    cpu_seconds: float
    jobs: int


def _message(n: int) -> dict[str, Any]:
    return {"role": "assistant" if n % 2 else "user", "content": f"Message {n}. " + "Some words of it. " * 16}


def _own(size: int) -> Iterator[str]:
    """Every session is open at once, which is the worst order."""
    for n in range(size):
        session = n // 2 % (size // SESSION)
        yield (
            json.dumps(_message(n) | {"actor": f"a-{session % 50}", "session": f"s-{session}", "time": START + n})
            + "\n"
        )


def _one_list(size: int) -> Iterator[str]:
    yield '{"messages": ['
    yield from ("," * bool(n) + json.dumps(_message(n)) for n in range(size))
    yield "]}"


def _chatgpt(size: int) -> Iterator[str]:
    def node(n: int) -> dict[str, Any]:
        role, text = _message(n).values()
        message = {"id": str(n), "author": {"role": role}, "create_time": START + n, "content": {"parts": [text]}}
        return {"parent": str(n - 1) if n % SESSION else None, "message": message}

    for first in range(0, size, SESSION):
        mapping = {str(n): node(n) for n in range(first, first + SESSION)}
        tree = {"id": f"c-{first}", "mapping": mapping, "current_node": str(first + SESSION - 1)}
        yield ("," if first else "[") + json.dumps(tree)
    yield "]"


FILES: dict[str, Callable[[int], Iterator[str]]] = {
    "Our own lines, sessions interleaved": _own,
    "One `messages` list, on one line": _one_list,
    "ChatGPT's export": _chatgpt,
}


def measure() -> dict[str, list[Use]]:
    """For each kind of file, at each of SIZES."""
    return {name: [_in_a_process(write(size)) for size in SIZES] for name, write in FILES.items()}


def _in_a_process(text: Iterator[str]) -> Use:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "file")).open("w") as file:
            file.writelines(text)
        return Use(*json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.importing", str(path)])))


def _at_once(*_: object) -> None:
    """Not a Mock, which would keep every call."""


def _import(path: Path) -> Use:
    stack = SimpleNamespace(
        outputs=SimpleNamespace(endpoint="a stand-in"),
        admin=SimpleNamespace(finished=lambda *_: set()),
        send=lambda to, entry: inbox.encode(to, entry)[0],
    )
    sender, began = bulk.Sender(cast(Stack, stack)), time.process_time()
    with readers.read([path], readers.Options()) as spool, mock.patch.object(bulk, "wait_for", _at_once):
        importing = Import(spool, 10, lambda _: 0)
        jobs = sum(tally.jobs for tally in importing.tallies())
        sender.send(importing.work())
    assert sender.sent == jobs
    # Not getrusage, whose peak starts at the parent's.
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Use(int(kilobytes) / 1024, time.process_time() - began, jobs)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(_import(Path(sys.argv[1]))))
    else:
        for name, uses in measure().items():
            print(
                name,
                *(f"{use.megabytes:.0f} MB, {use.cpu_seconds:.1f} s, {use.jobs:,} jobs" for use in uses),
                sep=" | ",
            )
