"""`memctl eval`."""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import boto3
import msgspec
import typer
from botocore.exceptions import NoCredentialsError
from rich.progress import track

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.schemas.events import Cut
from memctl.commands.options import Json
from memctl.operations import evaluation
from memctl.operations.jsonl import read_lines
from memctl.output import console
from processor.errors import ProcessorError, explain
from processor.learning import Learner
from processor.profile import Profile
from processor.settings import BUILT_IN, Learning

OWN_CASES = Path(__file__).parent.parent / "cases.jsonl"


def evaluate(
    files: Annotated[list[Path] | None, typer.Argument(help="Labelled cases. Without any, the project's own.")] = None,
    extractor: Annotated[str, typer.Option(help=f"{', '.join(BUILT_IN)} or module:callable.")] = "rules",
    profile: Annotated[str, typer.Option(help="coding, general or a TOML file.")] = "coding",
    model: Annotated[str | None, typer.Option(help="The model of the bedrock or openai extractor.")] = None,
    openai_url: Annotated[
        str | None, typer.Option(help="The openai extractor's endpoint. Its key is $OPENAI_API_KEY.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Another config key, such as messageTrigger=4.")
    ] = None,
    vocabulary: Annotated[Path | None, typer.Option(help="A TOML file that extends the vocabulary.")] = None,
    min_confidence: Annotated[int, typer.Option(min=1, max=100, help="The threshold, in percent.")] = 70,
    ids_ending: Annotated[str, typer.Option(help="Only the cases whose id ends in this.")] = "",
    failures: Annotated[bool, typer.Option("--failures", help="Show the cases that fail.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with status 1 if any case fails.")] = False,
    as_json: Json = False,
) -> None:
    """Score an extractor on labelled cases, with the real merge rules.

    Example: memctl eval my-cases.jsonl --failures
    """
    sets = {file: read_lines(file, evaluation.read_case) for file in files or [OWN_CASES]}
    flags = {
        "extractor": extractor,
        "profile": profile,
        "model_id": model,
        "openai_model": model,
        "openai_url": openai_url,
        "openai_api_key": os.environ.get("OPENAI_API_KEY"),
        "vocabulary_file": vocabulary and str(vocabulary),
    }
    learning, triggers = _configured({name: value for name, value in flags.items() if value}, settings or [])
    learner, metrics = _learner(learning), Counter[str]()
    scores, failed = [], []
    for file, cases in sets.items():
        if not (chosen := [case for case in cases if case.id.endswith(ids_ending)]):
            raise BadInput(f"{file} has no cases" + (f" whose id ends in {ids_ending}" if ids_ending else ""))
        bar = track(chosen, file.name, console=console.err, transient=True, disable=not console.err.is_terminal)
        results = [_judge(case, learner, min_confidence / 100, metrics, triggers) for case in bar]
        scores.append((file.name, evaluation.tally(results)))
        failed += [result for result in results if not result.passed]
    tokens = {
        "calls": metrics["ModelCalls"],
        "input_tokens": metrics["ModelInputTokens"],
        "output_tokens": metrics["ModelOutputTokens"],
    }
    if as_json:
        console.print_json({"kind": "failure"} | _failure(result) for result in failed if failures)
        console.print_json(
            {"kind": "score", "file": name} | {m: {"count": n, "of": of} for m, (n, of) in tally.items()}
            for name, tally in scores
        )
        console.print_json([{"kind": "model"} | tokens] if tokens["calls"] else [])
    else:
        for result in failed if failures else ():
            _show(result)
        console.print_rows(
            [
                {"file": name} | {m: f"{n}/{of} ({n / of:.0%})" if of else "-" for m, (n, of) in tally.items()}
                for name, tally in scores
            ]
        )
        if tokens["calls"]:
            console.say("{calls:,} model calls, {input_tokens:,} tokens in and {output_tokens:,} out".format(**tokens))
    raise typer.Exit(int(check and bool(failed)))


def _configured(flags: dict[str, str], settings: list[str]) -> tuple[Learning, Cut]:
    keys = [*Learning.__struct_fields__, *Cut.__struct_fields__]
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or (key := re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()) not in keys:
            names = ", ".join(re.sub("_(.)", lambda letter: letter[1].upper(), key) for key in keys)
            raise BadInput(f"--set {name} is not KEY=VALUE with a key that decides what is learned: {names}")
        flags = flags | {key: value}
    try:
        learning = Learning.read({name.upper(): value for name, value in flags.items()})
        return learning, msgspec.convert(flags, Cut, strict=False)
    except msgspec.DecodeError as error:
        raise BadInput(f"--set has a value that cannot be used (a list is JSON): {error}") from None


def _learner(learning: Learning) -> Learner:
    if (name := learning.extractor) not in BUILT_IN and ":" not in name:
        raise BadInput(f"the extractor is {name!r}; it must be {', '.join(BUILT_IN)} or module:callable")
    if name == "bedrock" and not boto3.Session().get_credentials():
        raise NoCredentialsError
    sys.path.insert(0, str(Path.cwd()))  # as for the Pulumi program
    try:
        Profile.load(learning.profile, learning.vocabulary_file)
    except (OSError, ValueError) as error:
        files = " with ".join(filter(None, [f"the profile {learning.profile}", learning.vocabulary_file]))
        raise BadInput(f"{files} cannot be used: {error}") from None
    try:
        learner = Learner.of(learning)
    except (ImportError, AttributeError, OSError, ValueError) as error:
        raise BadInput(f"{name} cannot be used: {error}") from None
    if not callable(learner.extractor):
        raise BadInput(f"{name} is not callable; name a function that takes a Conversation")
    return learner


def _judge(
    case: evaluation.Case, learner: Learner, threshold: float, metrics: Counter[str], triggers: Cut
) -> evaluation.Result:
    try:
        return evaluation.judge(case, learner, threshold, metrics, triggers)
    except ProcessorError as error:  # not a miss, which would make a broken extractor look careful
        raise Failure(f"case {case.id} could not be scored: {explain(error)}") from None


def _failure(result: evaluation.Result) -> dict[str, Any]:
    missed = msgspec.to_builtins(result.missed)
    return {
        "id": result.case.id,
        "missed": missed,
        "stale": result.stale,
        "false_store": result.false_store,
        "records": result.records,
        "unasked": result.unasked,
    } | ({"error": result.error} if result.error else {})


def _show(result: evaluation.Result) -> None:
    console.say(result.case.id, "bold")
    if result.error:
        console.say(f"no usable answer: {result.error}", "red")
    for wanted in result.missed:
        console.say(
            f"missed: {' & '.join(wanted.all_of) or f'{wanted.source} {wanted.relationship} {wanted.target}'}", "red"
        )
    for terms in result.stale:
        console.say(f"stale: {' & '.join(terms)}", "red")
    if result.false_store or result.case.count not in (None, len(result.records)):
        console.say(f"expected {result.case.count or 0} records, found {len(result.records)}", "red")
    for content in result.records:
        console.say(f"stored{' unasked' * (content in result.unasked)}: {evaluation.words(content)}")
    console.say("")
