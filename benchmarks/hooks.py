"""Two weeks of a coding agent's hooks, and a prompt hook's time: `python -m benchmarks.hooks [FILE]`.

FILE has sessions in two repositories and then questions, as `benchmarks/history/weeks_read.jsonl` does.
"""

import contextlib
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from agentcore_memory.reading.block import BYTES_A_TOKEN
from benchmarks import recall
from memctl.commands.hooking import ask
from memctl.commands.launch import launched
from memctl.operations.desk import SOCKET, Desk, Event, Target
from sandbox.local import Sandbox

DAY = 86_400
PAIRS = 15
ANSWERS, PASSAGES = 1000, 250 * 20
"""A year of twenty passages on each working day."""


def main(
    file: Annotated[Path | None, typer.Argument()] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="Stack config, as KEY=VALUE.")] = None,
    misses: Annotated[bool, typer.Option(help="Show them. A file whose misses you have read is no test.")] = False,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with launched(None, settings or (), real_time=True, data=root / "data") as sandbox, _served(sandbox):
            if file:
                _weeks(root, sandbox, [json.loads(line) for line in file.read_bytes().splitlines()], misses)
            else:
                print(f"A warm prompt hook takes {_against_boto3(root, sandbox):.2f}x the time of importing boto3.")


def _weeks(root: Path, sandbox: Sandbox, rows: list[dict[str, Any]], misses: bool) -> None:
    day, counts, sizes = 1, Counter[str](), {kind: list[int]() for kind in ("start", "question", "idle")}
    for number, row in enumerate(sorted((row for row in rows if row["kind"] == "session"), key=lambda row: row["day"])):
        sandbox.skip((row["day"] - day) * DAY + 600)
        day, session = row["day"], _Agent(root, row["repo"], f"day-{number}")
        session("SessionStart", source="startup")
        for prompt, reply in row["turns"]:
            session("UserPromptSubmit", prompt=prompt)
            session("Stop", last_assistant_message=reply)
        session("SessionEnd")
        _Agent(root, "elsewhere", "next")("SessionStart", source="startup")  # so that all is sent before the day ends
    asked = [row for row in rows if row["kind"] != "session"]
    for row in asked:
        for repo in {row["repo"] for row in asked} if row["kind"] == "question" else [row["repo"]]:
            start, added = _Agent(root, repo, "asking").looks(row["prompt"])
            found = any(words.lower() in (start + added).lower() for words in row.get("evidence", ()))
            if repo != row["repo"]:
                counts["also in the other repository"] += found
            else:
                counts.update({row.get("about", "idle prompts"): 1, f"{row.get('about')} found": found})
                sizes["start"].append(len(start.encode()) // BYTES_A_TOKEN)
                sizes[row["kind"]].append(len(added.encode()) // BYTES_A_TOKEN)
            if misses and (found != (repo == row["repo"]) if "evidence" in row else added):
                print(repo, row, added if repo == row["repo"] else start + added, sep="\n", end="\n\n")
    kinds = dict.fromkeys(row["about"] for row in asked if "about" in row)
    print("Came back:", ", ".join(f"{kind} {counts[f'{kind} found']} of {counts[kind]}" for kind in kinds))
    print("Also in the other repository:", counts["also in the other repository"])
    for kind, tokens in sizes.items():
        print(f"Tokens, {kind}: mean {statistics.mean(tokens):.0f}, none in {tokens.count(0)} of {len(tokens)}")


def _against_boto3(root: Path, sandbox: Sandbox) -> float:
    recall.fill(sandbox, "ann", ANSWERS, PASSAGES)
    session, ratios = _Agent(root, "api", "timed"), []
    session("SessionStart", source="startup")
    for turn in range(PAIRS):
        began = time.perf_counter()
        given = session("UserPromptSubmit", prompt=f"Why did service{turn} go down, and on which port?")
        between = time.perf_counter()
        if f"service{turn}.port" not in given:
            raise AssertionError("the hook did not give the answer")
        time.sleep(1)  # as the agent works, the prompt is stored
        after = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import boto3"], check=True)
        ratios.append((between - began) / (time.perf_counter() - after))
    return statistics.median(ratios)


class _Agent:
    def __init__(self, root: Path, repo: str, session: str) -> None:
        self._root, self._repo, self._session = root, repo, session
        (root / repo).mkdir(exist_ok=True)

    def __call__(self, name: str, **fields: str) -> str:
        event = {"hook_event_name": name, "session_id": self._session, "cwd": str(self._root / self._repo)} | fields
        command = [sys.executable, "-m", "memctl", "hook", "--actor=ann", f"--data={self._root / 'data'}"]
        printed = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True, check=True).stdout
        if "systemMessage" in (reply := json.loads(printed or "{}")):
            raise AssertionError(reply["systemMessage"])
        return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def looks(self, prompt: str) -> tuple[str, str]:
        """The relay is asked without the hook, which would store the question and so change the next one's past."""
        target, asked = Target("ann", [], str(self._root / "data")), []
        for name, text in (("SessionStart", "clear"), ("UserPromptSubmit", prompt)):
            with contextlib.chdir(Desk.of(target).path), socket.socket(socket.AF_UNIX) as line:
                line.connect(SOCKET)
                asked.append(ask(line, Event(name, self._session, self._repo, text, time.time()), [])["context"])
        return asked[0], asked[1]


@contextlib.contextmanager
def _served(sandbox: Sandbox) -> Iterator[None]:
    done = threading.Event()
    (thread := threading.Thread(target=sandbox.serve, args=(done.is_set,))).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


if __name__ == "__main__":
    typer.run(main)
