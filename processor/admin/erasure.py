"""Forgetting a person, or one thing about them. Every step can be repeated, so a crashed run is simply run again."""

import functools
import math
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from botocore.exceptions import BotoCoreError, ClientError

from agentcore_memory.errors import Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas.scopes import Cell
from agentcore_memory.schemas.times import CLOCK_SKEW_MS
from processor.admin import conversations
from processor.admin.patience import persistently
from processor.admin.stack import Stack
from processor.ledger.requests import Erasure

LAG_SECONDS = 120
"""Users have seen lists lag writes by 87 seconds."""
MAX_PASSES = 5
GRAPH_SECONDS = 30


class Undecided(Failure):
    """Its message names the actor, so it is not for a log."""


def survey(owned: ActorRecords[Stack]) -> dict[str, int]:
    """How much is held of an actor."""
    stack, actor = owned.stack, owned.actor
    return {
        "records": len({held.record.id for held in owned.everything()} | stack.admin.record_ids(actor)),
        "events": sum(1 for _ in conversations.events(owned)),
        "payloads": len(conversations.payloads(stack, actor) + conversations.entries(stack, actor)),
        "keys": len(stack.admin.stories(actor, unpublished=True)),
    }


def out_of_reach(owned: ActorRecords[Stack]) -> list[str]:
    """What may hold the actor's words, and is not provably theirs. Ask before their sessions are gone."""
    shared = [f"the records of {name}, whose namespace is not one actor's" for name in owned.shared_strategies]
    return shared + [
        f"the events of {where}, which Strands may have written" for where in conversations.strands_state(owned)
    ]


def erase_key(owned: ActorRecords[Stack], topic: str, cells: Collection[Cell] | None, until: int = 0) -> None:
    live = conversations.live_sessions(owned, conversations.events(owned))
    owned.stack.admin.eraser.erase_key(owned.actor, topic, cells, live, until)
    _check_graph(owned.stack, owned.actor)


def erase_words(owned: ActorRecords[Stack], words: str) -> None:
    live = conversations.live_sessions(owned, conversations.events(owned))
    owned.stack.admin.eraser.erase_words(owned.actor, words, live)


def erase_actor(owned: ActorRecords[Stack], lag_seconds: float, tell: Callable[[str], None], until: int = 0) -> None:
    """`until` is an earlier attempt's time. What was said after it stays, but for the managed strategies' records."""
    stack, actor, end = owned.stack, owned.actor, until + CLOCK_SKEW_MS if until else math.inf
    payloads, entries = conversations.payloads(stack, actor, end), [] if until else conversations.entries(stack, actor)
    events = [event for event in conversations.events(owned) if event.at * 1000 <= end]
    erased_at = stack.admin.eraser.close_the_past(actor, conversations.live_sessions(owned, events), until)
    last_said = max([erased_at, *(event.at * 1000 for event in events)])
    tell("Deleting events and payloads")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(functools.partial(conversations.delete_event, stack, actor), events))
    _delete_payloads(stack, payloads + entries)
    tell("Deleting records")
    _delete_records(owned)
    for _ in range(MAX_PASSES):
        tell(f"Waiting {lag_seconds:g} seconds for records that lists do not show yet")
        stack.wait(lag_seconds)
        _delete_payloads(stack, conversations.payloads(stack, actor, begun_by=last_said))
        if not _delete_records(owned):
            break
    else:
        raise Failure("new records keep appearing; stop the actor's agent, and run this again")
    _check_graph(stack, actor)


def check_nothing_is_undecided(owned: ActorRecords[Stack]) -> None:
    if undecided := owned.undecided():
        ids = ", ".join(f"{record.id} in {record.namespace}" for record in undecided[:10])
        raise Undecided(f"all else is erased, but these could be another actor's; look, and forget them by id: {ids}")


def ask(stack: Stack, id_: str, actor: str, topic: str = "") -> tuple[str, bool]:
    """For `carry_out`. Returns its id, or that of one for the same thing that waits, and whether it is new."""
    requests = stack.admin.requests
    if requests.is_done(actor, id_) is not None:
        return id_, False
    for other in requests.waiting():
        if (other.actor, other.topic) == (actor, topic):
            return other.id, False
    requests.ask(Erasure(id_, actor, topic, stack.now()))
    return id_, True


def carry_out(stack: Stack, lease_seconds: int, has_time: Callable[[], bool] = lambda: True) -> None:
    """The erasures that were asked for. One that fails does not hold up the others, and is raised at the end."""
    failure: Exception | None = None
    for asked in stack.admin.requests.taken(lease_seconds):
        owned = ActorRecords(stack, asked.actor)
        try:
            until = stack.admin.eraser.begun(asked.actor, asked.topic, int(asked.asked * 1000))
            if asked.topic:
                erase_key(owned, asked.topic, None, until)
            else:
                erase_actor(owned, LAG_SECONDS, lambda _: None, until)
                check_nothing_is_undecided(owned)
            stack.scrub()
            stack.admin.requests.finish(asked)
        except Undecided:
            failure = Failure(f"the erasure {asked.id} found records that may be another actor's; run `memctl forget`")
        except (Failure, BotoCoreError, ClientError) as error:
            failure = error
        if not has_time():
            break
    if failure:
        raise failure


def _delete_payloads(stack: Stack, keys: Sequence[str]) -> None:
    for key in keys:
        stack.admin.eraser.note_erased_payload(key)  # or its job would end as a dead letter
        stack.client("s3").delete_object(Bucket=stack.outputs.bucket_name, Key=key)


def _delete_records(owned: ActorRecords[Stack]) -> bool:
    """False if there were none. The processor's own go through the ledger, which spares those learned since."""
    stack, actor = owned.stack, owned.actor
    mended = stack.admin.eraser.erase_own_records(actor)
    others = [held.record.id for held in persistently(stack, owned.everything) if not held.ours]
    stack.admin.eraser.erase_records(others)
    return bool(mended or others)


def _check_graph(stack: Stack, actor: str) -> None:
    try:
        for _ in range(GRAPH_SECONDS):
            if not stack.admin.eraser.graph_is_behind(actor):
                return
            stack.wait(1)
    except (BotoCoreError, ClientError):
        raise Failure(
            "all else is erased, but the graph does not answer; its part is queued, so run this again later"
        ) from None
    raise Failure("all else is erased, but the graph still has edges; see `memctl status`, and run this again")
