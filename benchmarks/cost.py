"""Estimates of a month's bill and of the first quota met, for your volume: `python -m benchmarks.cost --help`.

They rest on measured counts, list prices and an assumed conversation. docs/cost.md shows the output.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import typer

from agentcore_memory.client import MAX_AGE_SECONDS
from components import MemoryConfig
from memctl.operations import prices
from processor.settings import TICK_MINUTES
from processor.truth.passages import ENOUGH_CHARACTERS

SETUPS: dict[str, dict[str, Any]] = {
    "Cheapest": {"extractor": "rules", "managed_strategies": []},
    "With passages": {"extractor": "rules", "managed_strategies": [], "passage_retention_days": 365},
    "Balanced": {"extractor": "bedrock", "managed_strategies": ["SessionSummary"]},
    "Stock": {"extractor": "bedrock"},
}
MONTH_SECONDS = 30 * 86_400
SUMMARY, EPISODES = "SessionSummary", "EngineeringEpisodes"

READ_UNITS, WRITE_UNITS = 109, 22
"""Of a job that teaches something, as `python -m benchmarks` measures them."""

# Assumed.
PASSAGE_UNITS = 3, 8
"""The read and write units of the ledger that a passage adds."""
OWN_RECORDS, SUMMARIES, OTHER_RECORDS = 0.5, 1, 2 / 3
"""What a conversation leaves: with the processor, the summary, and each other managed strategy."""
RULES_SECONDS, MODEL_SECONDS, TICK_SECONDS = 0.3, 3, 0.1
MANAGED_CALLS_A_JOB, MANAGED_PROMPT_CHARACTERS = 2, 6000
"""For each strategy with our prompts."""
SECONDS_A_TURN = 30
ALARMS, METRICS = 8, 20


class Volume(NamedTuple):
    conversations: int = 100_000
    turns: int = 10
    tokens_a_turn: int = 400
    groups: int = 1
    searches: int = 1
    months_kept: int = 1
    peak: int = 1
    tokens_a_minute: int = 1_000_000


class Load(NamedTuple):
    """Of one conversation."""

    events: int
    jobs: int
    job_seconds: float
    retrieves: int
    lists: int
    own_model: prices.ModelUse
    managed_model: prices.ModelUse
    record_dollars: float
    passages: float


def load(config: MemoryConfig, volume: Volume) -> Load:
    tokens, managed = volume.turns * volume.tokens_a_turn, config.managed_strategies
    jobs = min(math.ceil(max(2 * volume.turns / config.message_trigger, tokens / config.token_trigger)), volume.turns)
    characters, asks_model = tokens * prices.CHARACTERS_A_TOKEN, config.extractor == "bedrock"
    prompted = [name for name in managed if name not in (SUMMARY, *config.built_in_strategies)]
    calls = len(prompted) * MANAGED_CALLS_A_JOB
    # A session reads every source when its view is stale. It lists each owner's answers and edges, and searches the
    # rest. Passages are searched at every turn.
    views, owners = math.ceil(volume.turns * SECONDS_A_TURN / MAX_AGE_SECONDS), 1 + volume.groups
    searched_sources, keeps = len(managed) + (EPISODES in managed), bool(config.passage_retention_days)
    return Load(
        events=volume.turns,
        jobs=jobs,
        job_seconds=MODEL_SECONDS if asks_model else RULES_SECONDS,
        retrieves=views * searched_sources
        + volume.turns * volume.searches
        + keeps * (volume.turns if volume.searches else views),
        lists=views * owners * 2,
        passages=keeps * max(min(characters / ENOUGH_CHARACTERS, volume.turns), jobs),
        own_model=prices.model_use(asks_model * jobs, asks_model * characters),
        managed_model=prices.model_use(calls * jobs, calls * characters, MANAGED_PROMPT_CHARACTERS),
        record_dollars=OWN_RECORDS * prices.OWN_RECORD
        + sum(
            (SUMMARIES if name == SUMMARY else OTHER_RECORDS)
            * (prices.OWN_RECORD if name in prompted else prices.BUILT_IN_RECORD)
            for name in managed
        ),
    )


def bill(config: MemoryConfig, volume: Volume) -> dict[str, float]:
    """Dollars a month."""
    one, ticks = load(config, volume), MONTH_SECONDS / 60 / TICK_MINUTES
    each = {
        "Recall": (one.retrieves + one.lists) * prices.RETRIEVAL,
        "The extractor's model": one.own_model.dollars,
        "Managed strategies' model": one.managed_model.dollars,
        "Records": one.record_dollars * volume.months_kept,
        "Passages": one.passages * (prices.OWN_RECORD * volume.months_kept + requests(*PASSAGE_UNITS)),
        "Events": one.events * prices.EVENT,
        "Ledger": one.jobs * requests(READ_UNITS, WRITE_UNITS),
        "Lambda, S3, SNS and SQS": one.jobs * (_invocation(one.job_seconds) + prices.DELIVERY),
    }
    return {name: dollars * volume.conversations for name, dollars in each.items()} | {
        "The five-minute tick": ticks * (_invocation(TICK_SECONDS) + prices.READ_UNIT),
        "Alarms, metrics and the dashboard": ALARMS * prices.ALARM + METRICS * prices.METRIC + prices.DASHBOARD,
    }


def quotas(config: MemoryConfig, volume: Volume) -> dict[str, float]:
    """The conversations a month at which each is met in the busiest hour. Infinite for one that is not used."""
    one = load(config, volume)
    use_and_limit_a_second = {
        "Retrieve, 30 a second": (one.retrieves, 30),
        "List, 30 a second": (one.lists, 30),
        f"Bedrock, {volume.tokens_a_minute:,} tokens a minute": (
            sum(one.own_model) + sum(one.managed_model),
            volume.tokens_a_minute / 60,
        ),
        f"`maxConcurrency` of {config.max_concurrency}": (one.jobs * one.job_seconds, config.max_concurrency),
        "Batch calls, 20 a second, if no jobs share one": (2 * one.jobs, 20),
        "CreateEvent, 200 a second": (one.events, 200),
    }
    return {
        name: limit / use * MONTH_SECONDS / volume.peak if use else math.inf
        for name, (use, limit) in use_and_limit_a_second.items()
    }


def requests(read_units: float, write_units: float, lists: float = 0) -> float:
    """What calls on the ledger and on AgentCore cost, if a list is billed as a retrieval."""
    return read_units * prices.READ_UNIT + write_units * prices.WRITE_UNIT + lists * prices.RETRIEVAL


def report(volume: Volume) -> str:
    configs = [MemoryConfig(**settings) for settings in SETUPS.values()]
    bills, limits = [bill(c, volume) for c in configs], [quotas(c, volume) for c in configs]
    dollars = [[name, *(prices.in_words(b[name]) if b[name] else "" for b in bills)] for name in bills[0]]
    dollars.append(["**Total**", *(f"**{prices.in_words(sum(b.values()))}**" for b in bills)])
    met = [[name, *(_traffic(one[name], min(one.values())) for one in limits)] for name in limits[0]]
    a_second = (min(one.values()) * volume.peak * volume.turns / MONTH_SECONDS for one in limits)
    met.append(["The first, in turns a second", *(f"{_rounded(turns):,g}" for turns in a_second)])
    lines = [*_table(f"{volume.conversations:,} conversations a month", dollars), ""]
    return "\n".join([*lines, *_table("Quota, and the conversations a month that meet it", met)])


def main(
    conversations: Annotated[int, typer.Option(min=0, max=10**12, help="In a month.")] = Volume().conversations,
    turns: Annotated[
        int, typer.Option(min=1, max=10**6, help="In a conversation. Each is a recall, a request and a reply.")
    ] = Volume().turns,
    tokens_a_turn: Annotated[
        int, typer.Option(min=1, max=10**6, help="Request and reply together.")
    ] = Volume().tokens_a_turn,
    groups: Annotated[int, typer.Option(min=0, max=100, help="That a session reads.")] = Volume().groups,
    searches: Annotated[int, typer.Option(min=0, max=100, help="The session's option.")] = Volume().searches,
    months_kept: Annotated[
        int, typer.Option(min=1, max=1200, help="How many months of records have built up.")
    ] = Volume().months_kept,
    peak: Annotated[
        int, typer.Option(min=1, max=10**6, help="The busiest hour's traffic, over the average.")
    ] = Volume().peak,
    tokens_a_minute: Annotated[
        int, typer.Option(min=1, max=10**12, help="Your account's quota on Bedrock.")
    ] = Volume().tokens_a_minute,
) -> None:
    """Estimate a month's bill for each set-up of docs/cost.md, and the traffic at which it meets each quota."""
    print(report(Volume(conversations, turns, tokens_a_turn, groups, searches, months_kept, peak, tokens_a_minute)))


def _invocation(seconds: float) -> float:
    return prices.LAMBDA_REQUEST + seconds * prices.LAMBDA_SECOND


def _traffic(conversations: float, first: float) -> str:
    words = "" if conversations == math.inf else f"{_rounded(conversations):,.0f}"
    return f"**{words}**" if conversations == first else words


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _table(corner: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    for row in ([corner, *SETUPS], ["---"] * (len(SETUPS) + 1), *rows):
        yield f"| {' | '.join(row)} |"


if __name__ == "__main__":
    typer.run(main)
