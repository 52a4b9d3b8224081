"""Commands that learn from the past: from files, and from the Memory's own events."""

import contextlib
import dataclasses
import functools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import MofNCompleteColumn, Progress

from agentcore_memory.errors import BadInput, Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.reading.wording import count, scope_words, statement
from agentcore_memory.schemas.times import DAY_MS, is_undated, moment
from memctl.commands.options import Data, Json, NoWait, OutputsFile, StackName, actor_id, connect, require_known
from memctl.operations import backfilling, prices, readers
from memctl.operations.bulk import Sender
from memctl.operations.heard import Heard
from memctl.operations.importing import Import, Tally
from memctl.operations.jsonl import SHOWN_PROBLEMS
from memctl.output import console
from memctl.output.console import tell
from processor.admin import conversations
from processor.admin.stack import Stack
from processor.settings import UNREAD, Learning

Files = Annotated[
    list[Path], typer.Argument(help="Files or folders; - is standard input.", allow_dash=True, show_default=False)
]
Whose = Annotated[str | None, typer.Option("--actor", help="Whose all of it is.", callback=actor_id)]
STOCK_WINDOW = 10
SHOWN_ACTORS = 20
_ZONE_SECONDS = 15 * 3600
"""A local time that is read as UTC can be this far ahead."""


def import_(
    files: Files,
    actor: Whose = None,
    undated: Annotated[str | None, typer.Option("--time", help="When what has no time was said.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check and count. It needs no stack.")] = False,
    relearn: Annotated[
        bool, typer.Option("--relearn", help="Replace what an earlier import of these conversations taught.")
    ] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
    name: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Learn from past conversations, at their own times, and from lists of memories.

    Example: memctl import ~/.claude/projects conversations.json --actor ann --dry-run
    """
    stack = None if dry_run and not (name or outputs or data) else _with_inbox(connect(name, outputs, data))
    now = stack.now() if stack else time.time()
    options = readers.Options(
        actor=actor, needs_actor=not dry_run, undated=_past(undated, now), latest=now + _ZONE_SECONDS
    )
    with contextlib.ExitStack() as cleanup:
        with console.err.status("Checking"):
            spool = cleanup.enter_context(readers.read(files, options))
        _tell_what_was_read(spool, dated=bool(undated))
        size, erased_at = (stack.outputs.message_trigger, stack.admin.erased_at) if stack else (STOCK_WINDOW, _never)
        replies = bool(stack and stack.outputs.passage_retention_days)
        importing = Import(spool, size, erased_at, replies, Heard(stack) if stack else None)
        total = _show(importing.tallies(), as_json, stack, now)
        if importing.skipped:
            tell(f"Left out: {count(len(importing.skipped), 'message')} that a hook has stored already.")
        if not total["actors"]:
            raise BadInput("there is nothing that a user said in it; docs/importing.md lists the formats that are read")
        if dry_run or not stack:
            _tell_cost(total)
            if spool.unnamed:
                tell("Some of it does not say whose it is, so the import will need --actor.", "yellow")
            tell(
                "Nothing was sent." if stack else "Nothing was sent. Name a stack to allow for its config and erasures."
            )
            return
        labelled = backfilling.label(stack, actor, *map(str, files)) if relearn else contextlib.nullcontext("")
        with labelled as label, _progress("Jobs", total["jobs"]) as advance:
            (sender := Sender(stack, advance)).send(importing.work(label), wait=not no_wait)
        _tell_sent(sender, no_wait)


def backfill(
    actor: Annotated[
        str | None, typer.Argument(help="Without one, everyone.", show_default=False, callback=actor_id)
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change, by running the extractor on this machine.")
    ] = False,
    no_wait: NoWait = False,
    as_json: Json = False,
    name: StackName = None,
    outputs: OutputsFile = None,
    data: Data = None,
) -> None:
    """Learn afresh from the events that the Memory still holds, in place of what they taught before.

    Example: memctl backfill ann --dry-run
    """
    stack = _with_inbox(connect(name, outputs, data))
    # From the Memory, since the ledger has not heard of an adopted one's actors.
    actors = [actor] if actor is not None else list(conversations.actors(stack))
    sessions = sum(len(ActorRecords(stack, one).sessions()) for one in actors)
    if actor and not sessions:
        require_known(ActorRecords(stack, actor))
    labelled = contextlib.nullcontext("preview") if dry_run else backfilling.label(stack, actor)
    sender = Sender(stack)
    with labelled as label, _progress("Sessions", sessions) as advance:
        work = backfilling.Backfill(stack, label, functools.partial(advance, 1))
        if dry_run:
            changes = _preview(work, actors)
        else:
            sender.send(((one, work.jobs(one)) for one in actors), wait=not no_wait)
    total = work.counts
    tell(f"The Memory holds {count(total['messages'], 'message')} in {count(total['sessions'], 'session')}.")
    tell("Imported conversations are not among them; `memctl import --relearn` reads those afresh.")
    if erased := total["before_erasure"]:
        tell(f"Left out: {count(erased, 'message')} from before an erasure, which can teach nothing.", "yellow")
    if dry_run:
        _show_changes(changes, as_json)
        _tell_cost(total)
        tell("Nothing was written.")
        return
    if as_json:
        console.print_json([{field: total[field] for field in ("sessions", "messages", "before_erasure", "jobs")}])
    _tell_sent(sender, no_wait)


def tell_left_out(spool: readers.Spool) -> None:
    for what, number in spool.left_out.items():
        tell(f"Left out: {what} ({number:,}).", "yellow")
    for place in spool.torn[:SHOWN_PROBLEMS]:
        tell(f"Torn: {place}.", "yellow")
    for name in spool.renamed:
        tell(f"The files name {name[:80]!r}, whom --actor replaces.", "yellow")


def _tell_what_was_read(spool: readers.Spool, *, dated: bool) -> None:
    if spool.formats:
        tell(f"Read: {', '.join(f'{format_} ({number:,})' for format_, number in spool.formats.items())}.")
    tell_left_out(spool)
    if spool.undated and not dated:
        tell(
            f"No time is given for {spool.undated:,} of them. Those stay undated, in the order given, "
            "and displace nothing that has a time; --time gives them one.",
            "yellow",
        )


def _show(tallies: Iterator[Tally], as_json: bool, stack: Stack | None, now: float) -> Counter[str]:
    """Returns the totals."""
    total: Counter[str] = Counter()
    rows: list[tuple[object, ...]] = []
    outputs = stack.outputs if stack else None
    periods = {"answer": outputs.answer_retention_days, "passage": outputs.passage_retention_days} if outputs else {}
    for tally in tallies:
        total.update(actors=1, jobs=tally.jobs, characters=tally.characters, not_english=tally.not_english)
        age = (now * 1000 - tally.first) / DAY_MS
        total.update(
            kind
            for kind, days in periods.items()
            if days and age > days and not (kind == "passage" and is_undated(moment(tally.first)))
        )
        first, last = moment(tally.first), moment(tally.last)
        if as_json:
            dollars = round(prices.model_use(tally.jobs, tally.characters).dollars, 4)
            console.print_json([dataclasses.asdict(tally) | {"first": first, "last": last, "model_dollars": dollars}])
        elif len(rows) < SHOWN_ACTORS:
            days = ("undated" if is_undated(day) else day[:10] for day in (first, last))
            rows.append((tally.actor, tally.sessions, tally.messages, tally.memories, *days, tally.jobs))
        if stack and tally.before_erasure:
            tell(
                f"{tally.actor} was erased at {moment(stack.admin.erased_at(tally.actor))}. What was said before then "
                f"teaches nothing, and is not sent: {tally.before_erasure:,} of {tally.messages + tally.memories:,}.",
                "yellow",
            )
    if rows:
        console.print_table(["Actor", "Sessions", "Messages", "Memories", "From", "To", "Jobs"], rows)
        if more := total["actors"] - len(rows):
            tell(f"And {count(more, 'more actor')}, whom --json lists.")
    if total["not_english"] and Learning(**stack.outputs.learning if stack else {}).reads_only_english:
        tell(f"{count(total['not_english'], 'message')} in another language than English. {UNREAD}", "yellow")
    for kind in filter(total.__getitem__, periods):
        tell(
            f"Some of it is older than {kind}RetentionDays ({periods[kind]}), so its {kind}s will not be kept.",
            "yellow",
        )
    return total


def _preview(work: backfilling.Backfill, actors: Sequence[str]) -> list[tuple[str, backfilling.Change]]:
    from processor.learning import Learner

    admin, learner = work.stack.admin, Learner.of(Learning(**work.stack.outputs.learning))
    return [
        (one, change) for one in actors for change in backfilling.changes(*admin.preview(one, learner, work.jobs(one)))
    ]


def _show_changes(changes: Sequence[tuple[str, backfilling.Change]], as_json: bool) -> None:
    def cells(change: backfilling.Change) -> tuple[str, ...]:
        either: dict[str, Any] = change.after or change.before or {}
        was = change.before["value"] if change.before and change.after else ""
        return change.kind, statement(either), scope_words(either["applies_when"]) if "key" in either else "", was

    if as_json:
        console.print_json({"actor": a, "change": c.kind, "before": c.before, "after": c.after} for a, c in changes)
    elif changes:
        console.print_table(["Actor", "Would be", "Memory", "Applies to", "Was"], ((a, *cells(c)) for a, c in changes))
    kinds = Counter(change.kind for _, change in changes)
    tell(f"{kinds['added']:,} would be added, {kinds['changed']:,} changed and {kinds['ended']:,} ended.")


def _tell_cost(total: Counter[str]) -> None:
    dollars = prices.in_words(prices.model_use(total["jobs"], total["characters"]).dollars)
    jobs = count(total["jobs"], "job")
    tell(f"That is {jobs}. Estimated cost with a model extractor: {dollars}, at {prices.PRICED_MODEL}'s list price.")


def _tell_sent(sender: Sender, no_wait: bool) -> None:
    before = f", and skipped {sender.done_before:,} done before" if sender.done_before else ""
    rest = "The last are still in the queue" if no_wait and sender.sent else "All are done"
    tell(f"Sent {count(sender.sent, 'job')}{before}. {rest}; see `memctl list` and `memctl review`.")


@contextlib.contextmanager
def _progress(unit: str, total: int) -> Iterator[Callable[[int], None]]:
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console.err) as progress:
        try:
            yield functools.partial(progress.advance, progress.add_task(unit, total=total))
        except KeyboardInterrupt:
            tell("Interrupted. Run the same command again to carry on; nothing will be doubled.", "yellow")
            raise


def _with_inbox(stack: Stack) -> Stack:
    """Before any long reading."""
    if stack.outputs.format < 2:
        raise Failure("this stack has no inbox yet; run `pulumi up` with this release, and read its outputs again")
    return stack


def _past(given: str | None, now: float) -> float | None:
    try:
        when = readers.read_time(given, "--time")
    except ValueError as error:
        raise BadInput(str(error)) from None
    if when and when > now + _ZONE_SECONDS:
        raise BadInput(f"--time is {given!r}, which is in the future")
    return when


def _never(_actor: str) -> int:
    return 0
