"""Forgetting a person, or one thing about them. Every step can be repeated, so a crashed run is simply run again."""

import functools
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from botocore.exceptions import BotoCoreError, ClientError

from agentcore_memory.errors import Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas.scopes import Cell
from processor.admin import conversations
from processor.admin.patience import persistently
from processor.admin.stack import Stack
from processor.ledger.requests import Erasure

LAG_SECONDS = 120
"""Users have seen lists lag writes by 87 seconds."""
MAX_PASSES = 5
GRAPH_SECONDS = 30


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


def erase_key(owned: ActorRecords[Stack], topic: str, cells: Collection[Cell] | None) -> None:
    live = conversations.live_sessions(owned, conversations.events(owned))
    owned.stack.admin.eraser.erase_key(owned.actor, topic, cells, live)
    _check_graph(owned.stack, owned.actor)


def erase_words(owned: ActorRecords[Stack], words: str) -> None:
    live = conversations.live_sessions(owned, conversations.events(owned))
    owned.stack.admin.eraser.erase_words(owned.actor, words, live)


def erase_actor(owned: ActorRecords[Stack], lag_seconds: float, tell: Callable[[str], None]) -> None:
    stack, actor = owned.stack, owned.actor
    payloads, entries = conversations.payloads(stack, actor), conversations.entries(stack, actor)
    events = list(conversations.events(owned))
    erased_at = stack.admin.eraser.close_the_past(actor, conversations.live_sessions(owned, events))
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
        raise Failure(f"new records of {actor} keep appearing; stop their agent, and run this again")
    _check_graph(stack, actor)


def ask(stack: Stack, id_: str, actor: str, topic: str = "") -> None:
    """For `carry_out`, in another process if this one dies."""
    stack.admin.requests.ask(Erasure(id_, actor, topic, stack.now()))


def carry_out(stack: Stack, lease_seconds: int, has_time: Callable[[], bool] = lambda: True) -> None:
    """The erasures that were asked for. One that fails does not hold up the others, and is raised at the end."""
    failure = None
    for asked in stack.admin.requests.taken(lease_seconds):
        owned = ActorRecords(stack, asked.actor)
        try:
            erase_key(owned, asked.topic, None) if asked.topic else erase_actor(owned, LAG_SECONDS, lambda _: None)
            stack.scrub()
            stack.admin.requests.finish(asked)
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
