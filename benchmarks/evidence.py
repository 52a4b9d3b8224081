"""How much of a question's evidence reaches the block, beside plain BM25: `python -m benchmarks.evidence FILE`.

A line of the file is a conversation: `id`, `messages` and `questions`, as in `benchmarks/history/`.
"""

import json
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import groupby
from pathlib import Path
from sqlite3 import connect
from typing import Annotated, Any

import typer

from agentcore_memory import Client
from agentcore_memory.reading.block import BYTES_A_TOKEN
from agentcore_memory.schemas import events, inbox
from memctl.commands.launch import launched
from memctl.operations.bulk import Sender
from processor.admin.stack import Stack

TOKENS, PIECE_WORDS, MARK_BYTES = 2000, 80, 25
Talk = dict[str, Any]


def main(
    file: Path,
    settings: Annotated[list[str] | None, typer.Option("--set", help="Stack config, as KEY=VALUE.")] = None,
    ranking: str = "words",
) -> None:
    talks = [json.loads(line) for line in file.read_bytes().splitlines()]
    with launched(None, settings or (), ranking=ranking, real_time=True) as sandbox:
        stack, began = Stack(sandbox.outputs), time.process_time()
        Sender(stack).send((talk["id"], _jobs(talk)) for talk in talks)
        rate = sum(len(talk["messages"]) for talk in talks) / (time.process_time() - began)
        print(f"Imported {rate:.0f} messages a second of processor time, the sandbox's included.")
        memory = Client(stack)
        _report("Recall", talks, lambda talk, asked: memory.session(talk["id"]).recall(asked, max_tokens=TOKENS))
    _report("Plain BM25", talks, _plain)


def _jobs(talk: Talk) -> Iterator[inbox.Conversation]:
    for session, said in groupby(talk["messages"], lambda message: message["session"]):
        times = ((m, round(datetime.fromisoformat(m["time"]).timestamp() * 1000)) for m in said)
        yield from events.windows(session, (inbox.Message(m["role"], m["text"], at) for m, at in times), replies=True)


def _plain(talk: Talk, asked: str) -> str:
    """The messages in pieces, the best first, with room for a date and a speaker on each."""
    every = (message["text"].split() for message in talk["messages"])
    pieces = [[" ".join(words[n : n + PIECE_WORDS])] for words in every for n in range(0, len(words), PIECE_WORDS)]
    with closing(connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE pieces USING fts5(text)")
        index.executemany("INSERT INTO pieces VALUES (?)", pieces)
        query = " OR ".join(f'"{word}"' for word in _words(asked))
        best = index.execute("SELECT text FROM pieces WHERE pieces MATCH ? ORDER BY rank", [query]).fetchall()
    return (
        "".join(text + " " * MARK_BYTES for (text,) in best).encode()[: TOKENS * BYTES_A_TOKEN].decode(errors="ignore")
    )


def _report(name: str, talks: list[Talk], block_for: Callable[[Talk, str], str]) -> None:
    found = defaultdict(list)
    for talk in talks:
        phrases = {message["id"]: _phrases(message["text"]) for message in talk["messages"]}
        spread = Counter(phrase for own in phrases.values() for phrase in own)
        for asked in talk["questions"]:
            shown = _phrases(block_for(talk, asked["question"]))
            telling = ({p for p in phrases[id_] if spread[p] < 4} or phrases[id_] for id_ in asked["evidence"])
            share = statistics.mean(len(own & shown) >= max(min(8, len(own) / 2), 1) for own in telling)
            found["all"].append(share)
            found[asked["kind"]].append(share)
    print(f"{name}:", ", ".join(f"{kind} {statistics.mean(shares):.0%}" for kind, shares in sorted(found.items())))


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = _words(text)
    return set(zip(*(words[skip:] for skip in range(5)), strict=False))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


if __name__ == "__main__":
    typer.run(main)
