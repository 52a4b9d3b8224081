"""What `classifier` costs beside `rules`, each in its real bundle: `python -m benchmarks.classifier`."""

import contextlib
import statistics
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from components import bundle
from processor.profile.encoder import ENCODER_IN_BUNDLE, MODELS, find_encoder
from sandbox.deployment import run_program
from sandbox.jobs import payload, stage
from sandbox.local import Sandbox
from sandbox.runtime import THIS_MACHINE, Image, Lambda

_TALK = (
    "The export fails when a row has no date. I cannot see why. Can you look at the parser?",
    "That worked. From now on use two spaces for TypeScript.",
    "Now the retry logic in the worker. It gives up too early, and the log says nothing.",
    "By the way, our staging database is rebuilt every Monday. Seed it again.",
    "Good. Never put customer names in a commit message. Open the pull request.",
)
_LONG = 40


class Costs(NamedTuple):
    cold_start: float
    job: float
    long_job: float
    peak_bytes: float


def main(rounds: Annotated[int, typer.Option(min=1, help="Each figure is the median of so many.")] = 5) -> None:
    """Times are only given as ratios, of two that were taken one after the other."""
    if not (python := bundle.runtime_python()):
        raise SystemExit(f"the bundle runs on Python {bundle.PYTHON}; run `uv python install {bundle.PYTHON}`")
    encoders = {"rules": None} | {name: find_encoder(name=name) for name in MODELS}
    with Sandbox(run_program(), real_time=True) as sandbox, contextlib.ExitStack() as opened:
        built = {name: bundle.build({}, encoder=folder, platform=THIS_MACHINE) for name, folder in encoders.items()}
        images = {name: opened.enter_context(Image.of(archive, python)) for name, archive in built.items()}
        runs = [[_costs(image, sandbox, name) for name, image in images.items()] for _ in range(rounds)]
    _row("Measure", (f"`{name}`" for name in encoders))
    print("|---" * (len(encoders) + 1) + "|")
    for at, name in enumerate(("Cold start", f"A job of {len(_TALK)} short messages", f"A job {_LONG} times as long")):
        ratios = zip(*([costs[at] / run[0][at] for costs in run] for run in runs), strict=True)
        _row(name, (f"{statistics.median(side):.1f}x" for side in ratios))
    peaks = [statistics.median(costs.peak_bytes for costs in side) for side in zip(*runs, strict=True)]
    sizes = zip(*(_sizes(bundle.build({}, encoder=folder)) for folder in encoders.values()), strict=True)
    for name, amounts in zip(("Peak memory", "Bundle, zipped", "Bundle, unzipped"), [peaks, *sizes], strict=True):
        _row(name, (f"{amount / 1e6:.0f} MB" for amount in amounts))


def _row(name: str, cells: Iterator[str]) -> None:
    print("|", " | ".join([name, *cells]), "|")


def _costs(image: Image, sandbox: Sandbox, model: str) -> Costs:
    learned = {"EXTRACTOR": "classifier", "CLASSIFIER_MODEL": model, "ENCODER_FOLDER": ENCODER_IN_BUNDLE}
    variables = learned if model in MODELS else {}
    texts = (_TALK, _TALK, [" ".join([text] * _LONG) for text in _TALK])
    first, usual, long = (stage(sandbox, payload(sandbox, *messages)) for messages in texts)
    began = time.perf_counter()
    with Lambda(image, sandbox, "", **variables) as function:

        def finished(job: str) -> float:
            function.invoke(job)
            return time.perf_counter()

        cold, second, third = map(finished, (first, usual, long))
        return Costs(cold - began, second - cold, third - second, function.peak_bytes())


def _sizes(archive: Path) -> Iterator[int]:
    yield archive.stat().st_size
    with zipfile.ZipFile(archive) as files:
        yield sum(file.file_size for file in files.infolist())


if __name__ == "__main__":
    typer.run(main)
