"""Random talk, statements and erasures through the real handler with every fault on, checked against a simple model."""

import contextlib
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import time_machine
from moto.moto_api._internal import mock_random

from sandbox.deployment import Deployment
from sandbox.faults import Faults
from sandbox.local import Sandbox
from simulation import stores
from simulation.model import Question
from simulation.script import Script

CONFIG = {"messageTrigger": 3}


class Verdict(NamedTuple):
    lost: int
    stale: int
    duplicated: int
    dead_letters: int
    traces: int = 0
    """Erased words that some store still held."""
    misreviewed: int = 0
    messages_lost: int = 0
    """From the passages."""
    messages_extra: int = 0


def judge(truth: dict[Question, str], sandbox: Sandbox) -> Verdict:
    said = Counter(answer for record in sandbox.records() for answer in _answers(record))
    return Verdict(
        lost=len(truth.keys() - {question for question, _ in said}),
        stale=sum(truth.get(question) != value for question, value in said),
        duplicated=sum(count - 1 for count in said.values()),
        dead_letters=sandbox.dead_letters(),
    )


def _answers(record: dict[str, Any]) -> Iterator[tuple[Question, str]]:
    content = record["content"]
    actor = record["namespace"].split("/", 2)[2].removesuffix("relationships/").removesuffix("/")
    if "source" in content:
        yield (actor, content["source"], content["target"]), content["relationship"]
    else:
        for language in content["applies_when"].get("languages", [""]):
            yield (
                (actor, content["key"], language),
                content["value"],
            )


@contextlib.contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """The date, ids and retry jitter all steer a run, so the seed fixes them too."""
    random.seed(seed)
    mock_random.seed(seed)
    with time_machine.travel(1_790_000_000, tick=False), mock.patch("uuid.uuid4", mock_random.uuid4):
        yield


def simulate(
    deployment: Deployment, seed: int, *, steering: bool = True, prepare: Callable[[Sandbox], None] = lambda _: None
) -> tuple[Verdict, Counter[str]]:
    """Returns the verdict, and how often each fault struck and each thing was done."""
    with (
        tempfile.TemporaryDirectory() as folder,
        _repeatable(seed),
        Sandbox(deployment, Faults.parse("all", seed), data=Path(folder) if seed % 2 else None) as sandbox,
    ):
        prepare(sandbox)
        script = Script(seed, sandbox, steering=steering)
        script.play(sessions=4)
        truth = script.model.answers(time.time())
        verdict = judge(truth, sandbox)._replace(traces=len(script.traces), misreviewed=script.misreviewed)
        said, held = script.model.messages, stores.numbers_in_passages(sandbox)
        verdict = verdict._replace(messages_lost=(said - held).total(), messages_extra=(held - said).total())
        return verdict, sandbox.faults.struck + script.acts + Counter(answers=len(truth))
