"""Commands that need no AWS account. They import the sandbox only when they run."""

import contextlib
import json
import shlex
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.progress import track

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.wording import count
from memctl.commands.importing import Files, Whose, tell_left_out
from memctl.commands.launch import launched, refusals
from memctl.commands.options import Component, Data, Json, OutputsFile, connect
from memctl.output import console
from memctl.output.console import say, tell

if TYPE_CHECKING:
    from sandbox.local import Sandbox

Config = Annotated[str | None, typer.Option("--stack", help="Whose config to use: Pulumi.<stack>.yaml, or else dev's.")]
Settings = Annotated[list[str] | None, typer.Option("--set", help="Override a config key, such as messageTrigger=4.")]
Faults = Annotated[str, typer.Option(help="Faults to turn on: all, or names with commas between, such as late,kill.")]
Seed = Annotated[int, typer.Option(help="Decides when faults strike.")]
Ranking = Annotated[
    Literal["words", "embeddings"] | None,
    typer.Option(case_sensitive=False, help="How retrieval ranks. Embeddings need a model, which is downloaded once."),
]
RealModel = Annotated[
    bool, typer.Option("--real-model", help="Let the bedrock extractor call Bedrock, at your own credentials' cost.")
]
LONG_FILE = 200


def demo(
    stack: Config = None, settings: Settings = None, real_model: RealModel = False, component: Component = None
) -> None:
    """Watch a conversation become memory.

    Example: memctl demo --set messageTrigger=4
    """
    from memctl.output.demo import show

    with launched(stack, settings or (), real_model=real_model, component=component) as local:
        show(local)
        _check(local)


def run(
    files: Files,
    actor: Whose = None,
    as_json: Json = False,
    stack: Config = None,
    settings: Settings = None,
    faults: Faults = "",
    seed: Seed = 0,
    real_model: RealModel = False,
    component: Component = None,
) -> None:
    """Play your own conversations through the sandbox, and print the records that they leave.

    Example: echo '{"text": "Use tabs for Go."}' | memctl run - --json
    """
    from memctl.operations import readers, transcript

    with (
        readers.read(files, readers.Options(actor=actor, rehearsal=True)) as messages,
        launched(stack, settings or (), faults, seed, real_model=real_model, component=component) as local,
    ):
        tell_left_out(messages)
        played = transcript.play(local, messages)
        for _ in track(played, "Playing", len(messages), console=console.err, disable=len(messages) < LONG_FILE):
            pass
        found = local.records()
        if as_json:
            console.print_json(found)
        elif found:
            rows = ((record["namespace"], *console.memory_cells(record["content"])) for record in found)
            console.print_table(["Namespace", "Memory", "Applies to", "Confidence"], rows)
        tell(f"{count(len(messages), 'message')} left {count(len(found), 'record')}.")
        _check(local)


def sandbox(
    as_json: Json = False,
    save: Annotated[Path | None, typer.Option(help="Also write the outputs, for the other commands, here.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 0,
    stack: Config = None,
    settings: Settings = None,
    faults: Faults = "",
    seed: Seed = 0,
    data: Data = None,
    ranking: Ranking = None,
    real_model: RealModel = False,
    component: Component = None,
    while_used: Annotated[bool, typer.Option(hidden=True, help="As `sharing.shared` starts it.")] = False,
) -> None:
    """Keep a sandbox running for your own agent. Without --data, its memory ends with it.

    Example: memctl sandbox --data ~/.memory
    """
    from sandbox.folder import DataFolder
    from sandbox.project import Project

    stop = threading.Event()
    with refusals(), contextlib.ExitStack() as last_out:
        # An agent may start this in any repository, whose code is not ours to run.
        folder = DataFolder(data) if data and while_used else None
        options: dict[str, Any] = {"data": data, "ranking": ranking, "real_model": real_model, "component": component}
        options["project"] = Project() if folder else None
        with launched(stack, settings or (), faults, seed, port=port, real_time=True, **options) as local:
            for name in (signal.SIGINT, signal.SIGTERM):
                signal.signal(name, lambda *_: stop.set())
            _introduce(local, save, as_json)
            local.on_job = lambda job: tell(f"{job.trigger} fired for {job.payload['actorId']}")
            local.on_log = lambda line: tell(line) if '"_aws"' not in line else None
            local.serve(until=lambda: stop.is_set() or bool(folder and folder.close_if_unused(last_out)))


def advance(
    seconds: Annotated[
        float | None, typer.Argument(min=0, max=31_536_000, help="Without it, until all is processed.")
    ] = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Move a running sandbox's clock, so that idle sessions are processed now.

    Example: memctl advance --outputs outputs.json
    """
    if not (outputs or data) or not (stack := connect(None, outputs, data)).outputs.endpoint:
        raise BadInput(
            "only a sandbox's clock can be moved; give --data, or --outputs the file that `memctl sandbox --save` wrote"
        )
    stack.settle() if seconds is None else stack.wait(seconds)


def init(
    folder: Annotated[Path, typer.Argument(help="Where the project goes.")],
    wheel: Annotated[Path | None, typer.Option(help="Depend on this wheel, not on where memctl came from.")] = None,
) -> None:
    """Write a Pulumi project that is ready for `pulumi up`.

    Example: memctl init my-memory
    """
    from memctl.operations.scaffold import write_project

    say(f"Wrote {', '.join(write_project(folder, wheel))} in {folder}.")
    say("There, try `memctl demo`. To deploy: `uv sync`, `pulumi stack init dev`, `pulumi up`.")


def _introduce(local: "Sandbox", save: Path | None, as_json: bool) -> None:
    variables = local.variables | {"MEMORY_ID": local.outputs["memoryId"], "API_URL": local.outputs["apiUrl"]}
    if save:
        save.write_text(json.dumps(local.outputs), encoding="utf-8")
    if file := save or (local.folder and local.folder.outputs):
        variables["MEMCTL_OUTPUTS"] = str(file.resolve())
    if as_json:
        console.print_json([local.outputs])
    else:
        print("\n".join(f"export {key}={shlex.quote(value)}" for key, value in variables.items()), flush=True)
    tell(f"Listening at {local.endpoint}; Ctrl-C stops it. The four managed strategies run only on AWS.")
    tell(f"The API and the page are at {local.outputs['apiUrl']}; `memctl token` gives a token.")
    tell("A session is processed when a trigger fires, or at once after `memctl advance`.")


def _check(local: "Sandbox") -> None:
    if dead := local.dead_letters():
        failures = (json.loads(line) for line in local.logs if '"cause"' in line)
        causes = dict.fromkeys(failure["cause"] for failure in failures)
        raise Failure("\n".join([f"{count(dead, 'job')} ended in the dead-letter queue:", *list(causes)[:10]]))
