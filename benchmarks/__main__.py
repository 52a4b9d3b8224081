"""The main table of docs/benchmarks.md: `python -m benchmarks`."""

import os
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

import simulation
from benchmarks import baseline, counts, plot, recall, speed
from components import bundle
from memctl.output.console import tell
from processor.known import RECENT_TOPICS
from sandbox.deployment import Deployment, run_program
from sandbox.local import Sandbox
from sandbox.runtime import THIS_MACHINE, Image
from simulation.script import Script

PROCESSORS: dict[str, Callable[[Sandbox], None]] = {"This processor": lambda _: None, "Baseline": baseline.install}


class Scale(NamedTuple):
    sizes: tuple[int, ...]
    recalled: tuple[int, ...]
    seeds: int
    cold_starts: int
    characters: int
    lines: int


FULL = Scale((20, 100, 1000, 10_000), (100, 1000, 10_000), 40, 21, speed.LARGEST_TEXT, 10_000)
QUICK = Scale((100, 150), (100,), 1, 1, 1000, 100)


class Row(NamedTuple):
    measure: str
    target: str
    ours: str
    baseline: str
    met: bool


def main(
    plot_file: Annotated[Path, typer.Option("--plot", help="Where the plot goes.")] = Path("docs/benchmark.png"),
    quick: Annotated[bool, typer.Option("--quick", help="Tiny sizes, which only show that it runs.")] = False,
) -> None:
    """Measure the processor beside the baseline. Exit status 1 if a target is missed."""
    scale, dev = QUICK if quick else FULL, run_program()
    tell("Counting calls")
    by_size = {name: counts.by_size(dev, scale.sizes, prepare) for name, prepare in PROCESSORS.items()}
    batched = [counts.batched(dev, prepare) for prepare in PROCESSORS.values()]
    prompt = counts.prompts(run_program(config={"extractor": "bedrock"}))
    rows = [*_counted(by_size["This processor"], by_size["Baseline"], batched, prompt), *_recalled(dev, scale.recalled)]
    tell("Timing the bundle")
    if not (python := bundle.runtime_python()):
        raise SystemExit(f"the bundle runs on Python {bundle.PYTHON}; run `uv python install {bundle.PYTHON}`")
    with Sandbox(dev, real_time=True) as sandbox, Image.of(bundle.build({}, platform=THIS_MACHINE), python) as image:
        rows += _timed(image, sandbox, scale)
    tell("Playing faults")
    rows.append(_under_faults(scale.seeds))

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    _print(["Measure", "Target", *PROCESSORS, "Met"], [[*row[:4], "yes" if row.met else "NO"] for row in rows])
    usage = by_size["This processor"][RECENT_TOPICS]
    print(f"\nA job takes {usage.read_units:g} read units and {usage.write_units:g} write units of the ledger,")
    print(f"and {usage.other_calls:g} calls besides AgentCore's.")
    plot.draw(by_size, plot_file)
    tell(f"Wrote {plot_file}")
    raise typer.Exit(int(not quick and not all(row.met for row in rows)))


def _counted(
    ours: dict[int, counts.Usage], usual: dict[int, counts.Usage], batched: list[counts.Usage], prompt: counts.Prompt
) -> Iterator[Row]:
    calls, usual_calls = ([f"{usage.agentcore_calls:g}" for usage in one.values()] for one in (ours, usual))
    flat = len(set(calls)) == 1 and float(calls[0]) <= 2
    sizes = " / ".join(f"{size:,}" for size in ours)
    yield Row(f"AgentCore calls a job, at {sizes} records", "2, flat", " / ".join(calls), " / ".join(usual_calls), flat)
    shared, alone = (usage.agentcore_calls for usage in batched)
    yield Row("The same in full SQS batches", "0.3", f"{shared:g}", f"{alone:g}", shared <= 0.3)
    small, large = RECENT_TOPICS, max(size for size in ours if size <= 1000)
    growth = ours[large].ledger_bytes_read / ours[small].ledger_bytes_read
    yield _ratio(f"Ledger bytes read a job, at {large:,} records against {small}", growth, 1.5)
    found = f"{prompt.calls_a_job:g} / {prompt.calls_for_nothing_new}"
    met = prompt.calls_a_job <= 1 and not prompt.calls_for_nothing_new
    yield Row("Model calls a job / where the user said nothing new", "1 / 0", found, "", met)
    found = f"{prompt.instruction_characters:,} + {prompt.known_characters:,}"
    yield Row("Prompt characters besides the window: instructions + 100 known keys", "", found, "", True)


def _recalled(deployment: Deployment, sizes: Sequence[int]) -> Iterator[Row]:
    found = recall.calls_a_turn(deployment, sizes)
    turns = [found["one group", size] for size in sizes]
    measure = f"AgentCore reads a turn of `recall`, at {' / '.join(f'{size:,}' for size in sizes)} records"
    reads, met = " / ".join(f"{turn.reads:.2f}" for turn in turns), all(turn.reads <= 2.5 for turn in turns)
    yield Row(measure, "2.5", reads, str(recall.RELEASED_CALLS), met)
    if len(turns) > 1:
        measure = f"The client's processor time for a recall, at {sizes[-1]:,} records against {sizes[-2]:,}"
        yield _ratio(measure, turns[-1].seconds / turns[-2].seconds, 1.5)


def _timed(image: Image, sandbox: Sandbox, scale: Scale) -> Iterator[Row]:
    yield _ratio("Cold start, against bare boto3", speed.cold_start(image, sandbox, scale.cold_starts), 1.5)
    zipped = bundle.build({}).stat().st_size / 1e6
    yield Row("Bundle, zipped", "5 MB", f"{zipped:.1f} MB", "", zipped <= 5)
    peak = speed.peak_bytes(image, sandbox, scale.characters) / 1e6
    yield Row("Peak memory on the largest payload", "256 MB", f"{peak:.0f} MB", "", peak < 256)
    yield _ratio("Processor time at ten times the payload", speed.payload_scaling(image, sandbox, scale.characters), 12)
    yield _ratio("Extraction time at ten times a hostile text, the worst", speed.hostile_scaling(scale.characters), 12)
    yield _ratio(
        f"`memctl run` at {scale.lines:,} lines against {scale.lines // 10:,}", speed.run_scaling(scale.lines), 12
    )


def _under_faults(seeds: int) -> Row:
    deployment, wrong = run_program(config=simulation.CONFIG), []
    _check_the_baseline(min(seeds, 4))
    for prepare in PROCESSORS.values():
        runs = [simulation.simulate(deployment, seed, steering=False, prepare=prepare) for seed in range(seeds)]
        wrong.append([sum(verdict[kind] for verdict, _ in runs) for kind in range(3)])
    answers = sum(struck["answers"] for _, struck in runs)
    ours, usual = (" / ".join(map(str, kinds)) for kinds in wrong)
    return Row(f"Lost / stale / duplicated under faults, of {answers} answers", "0", ours, usual, not any(wrong[0]))


def _check_the_baseline(seeds: int) -> None:
    """The comparison is fair only if the baseline is right where nothing goes wrong."""
    for seed in range(seeds):
        with Sandbox(run_program(config=simulation.CONFIG | {"batchSize": 1})) as sandbox:
            baseline.install(sandbox)
            script = Script(seed, sandbox, steering=False)
            script.play(sessions=1)
            if any(verdict := simulation.judge(script.model.answers(time.time()), sandbox)):
                raise SystemExit(f"without faults, the baseline gives {verdict} on seed {seed}")


def _ratio(measure: str, ratio: float, most: float) -> Row:
    return Row(measure, f"{most}x", f"{ratio:.2f}x" if ratio < 2 else f"{ratio:.1f}x", "", ratio <= most)


def _print(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, which the docs take unchanged."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    print()
    for row in (headings, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


if __name__ == "__main__":
    typer.run(main)
