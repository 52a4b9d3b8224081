"""The routes under /v1, each thin over the client or `processor.admin`."""

import itertools
import json
import time
import uuid
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.security import HTTPBearer

from agentcore_memory import Session
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.ends import read_until
from agentcore_memory.schemas.text import digest
from memory_api import shapes
from memory_api.page.cards import cards
from memory_api.problems import Problem
from memory_api.reach import Reach
from processor import admin
from processor.admin import erasure, exporting

_T = TypeVar("_T")
RETRY_MS = 600_000
"""Without an Idempotency-Key, a turn that is the same as its session's last, within this time, is a retry."""
PAGE_BYTES, PAGE_SECONDS = 2_000_000, 15
_SENDERS: dict[str, inbox.Sender] = {"a": "agent", "o": "operator"}

router = APIRouter(prefix="/v1", dependencies=[Depends(HTTPBearer(auto_error=False))])
Once = Annotated[str | None, Header(alias="Idempotency-Key", max_length=255)]
Cursor = Annotated[str, Query(pattern=r"^[0-9]{1,7}(\.[0-9]{1,7}){0,2}$")]
Limit = Annotated[int, Query(ge=1, le=1000)]


def _from_query(request: Request, actor: Annotated[shapes.Name | None, Query()] = None) -> Reach:
    return Reach.of(request.app.state.service, request.state.caller, actor)


Queried = Annotated[Reach, Depends(_from_query)]


def _for(reach: Reach, body: shapes.Request) -> Reach:
    return Reach.of(reach.service, reach.caller, body.actor) if body.actor else reach


@router.get("/me")
def me(reach: Queried) -> shapes.Me:
    caller, passages = reach.caller, bool(reach.stack.outputs.passage_retention_days)
    return shapes.Me(subject=caller.subject, tenant=caller.tenant, role=caller.role, passages=passages)


@router.post("/recall")
def recall(reach: Queried, body: shapes.Recall) -> shapes.Block:
    """A block for the prompt."""
    chat = _for(reach, body).chat(body.session, body.context, body.groups)
    return shapes.Block(block=chat.recall(body.query, max_tokens=body.max_tokens, partial=body.partial))


@router.post("/search")
def search(reach: Queried, body: shapes.Search) -> shapes.Found:
    """The notes that match, and what was said."""
    chat, keeps = _for(reach, body).chat(body.session, body.context), reach.stack.outputs.passage_retention_days
    when = body.model_dump(include={"after", "before", "project", "limit"})
    found = {
        "notes": chat.search(body.query, limit=body.limit),
        "past": chat.search_past(body.query, **when) if keeps else [],
    }
    return shapes.Found.model_validate(found)


@router.post("/turns", status_code=202)
def turns(reach: Queried, body: shapes.Turn, once: Once = None) -> dict[str, str]:
    """Stores a turn. It is learned from when a trigger fires, or at `flush`."""
    if (reach := _for(reach, body)).is_a_group:
        raise Problem(403, "a group is only told things; use /v1/remember")
    chat, now = reach.chat(body.session, body.context), round(reach.stack.now() * 1000)
    spoken: dict[inbox.Role, str | None] = {"USER": body.user, "ASSISTANT": body.assistant}
    if any(spoken.values()):
        erased_at = reach.stack.admin.erased_at(reach.actor)
        since = 0 if once else max(now - RETRY_MS, erased_at)
        mark = digest(body.session, body.user, body.assistant)
        at = reach.stack.admin.requests.first_time(
            reach.actor, f"once {once}" if once else f"turn {chat.id}", mark, now, since
        )
        said = [
            inbox.Message(role, text, at + n, chat.project) for n, (role, text) in enumerate(spoken.items()) if text
        ]
        if at > erased_at:  # or a late retry would bring erased words back
            reach.stack.add_event(reach.actor, chat.id, said, digest(reach.actor, mark, at))
    if body.flush:
        chat.flush()
    return {"session": chat.id}


@router.post("/remember", responses={202: {"model": shapes.Change}})
def remember(reach: Queried, body: shapes.Remember, response: Response, once: Once = None) -> shapes.Change:
    """Keeps one thing, whole. With a key, it corrects that key."""
    reach = _for(reach, body)
    if body.pin:
        reach.for_staff("pin")
    chat, fields = _statement(reach, body, once)
    try:
        until = body.until and read_until(body.until, fields["at"])
        key, ended = body.key and chat.key_for(body.key), list(map(chat.key_for, body.replaces))
        entry = inbox.Remember(**fields, text=body.text, key=key, until=until or None, replaces=ended, pin=body.pin)
    except ValueError as error:
        raise Problem(422, str(error)) from None
    return _waited(reach, _send(reach, entry), body.wait, response)


@router.post("/retract", responses={202: {"model": shapes.Change}})
def retract(reach: Queried, body: shapes.Retract, response: Response, once: Once = None) -> shapes.Change:
    """Ends a key's answer, and keeps its history."""
    chat, fields = _statement(reach := _for(reach, body), body, once)
    return _waited(reach, _send(reach, inbox.Retract(**fields, key=chat.key_for(body.key))), body.wait, response)


@router.get("/changes/{id}")
def change(reach: Queried, id: Annotated[str, Path(pattern="^[ao][0-9a-f]{32}$")]) -> shapes.Change:
    """Whether a statement or a verdict is done."""
    key, stack = f"{inbox.prefix(_SENDERS[id[0]], reach.actor)}{id[1:]}.json", reach.stack
    if stack.is_pending(key):
        failed = any(one.is_final and (one.payload or "").endswith(key) for one in stack.admin.failures())
        return shapes.Change(id=id, status="failed" if failed else "pending")
    if not stack.admin.finished(reach.actor, [key]):
        raise Problem(404, "there is no such change; one is kept for 15 days, or until an erasure")
    return shapes.Change(id=id, status="done", receipt=msgspec.to_builtins(stack.receipt(key)))


@router.get("/memories")
def memories(reach: Queried, cursor: Cursor = "0", limit: Limit = 100) -> shapes.Page[shapes.Memory]:
    """What holds, waits or has ended, in plain words and in the order of its keys."""
    found = (
        shapes.Memory(
            key=story.key,
            **{name: getattr(card, name) for name in ("statement", "state", "scope", "pinned", "until")},
            **{name: getattr(card.said, name) for name in ("value", "quote", "time", "origin", "by")},
        )
        for story in reach.stack.admin.stories(reach.actor).values()
        for card in cards(story)
    )
    return shapes.Page[shapes.Memory](**_page(found, cursor, limit))


@router.post("/why")
def why(reach: Queried, body: shapes.Why) -> list[dict[str, Any]]:
    """The statements behind a key, or behind up to twenty that hold some words. A POST, to keep them out of URLs."""
    if not (found := admin.matching(reach.stack.admin.stories(_for(reach, body).actor), body.key)):
        raise Problem(404, "no memory has that key or those words")
    return [msgspec.to_builtins(story) for story in itertools.islice(found.values(), 20)]


@router.get("/review")
def review(reach: Queried, cursor: Cursor = "0", limit: Limit = 100) -> shapes.Page[dict[str, Any]]:
    """What waits, what conflicts with a pin, and rivals."""
    rows = (item.row() for item in reach.stack.admin.review(reach.actor))
    return shapes.Page[dict[str, Any]](**_page(rows, cursor, limit))


@router.post("/review/{id}", responses={202: {"model": shapes.Change}})
def decide(
    reach: Queried, id: Annotated[str, Path(pattern="^[0-9a-f]{8}$")], body: shapes.Verdict, response: Response
) -> shapes.Change:
    """Approves or rejects. Of two rivals, that keeps the later or both, which the person may choose too."""
    reach = _for(reach, body)
    if not (items := [item for item in reach.stack.admin.review(reach.actor) if item.id == id]):
        raise Problem(404, "nothing waits under that id; it may be settled already")
    if any(not item.rival or seen.origin == "operator" for item in items for seen in item.observations):
        reach.for_staff("approve or reject this")
    if body.approve and items[0].status == admin.NO_PROJECT and not body.project.strip():
        raise Problem(422, 'it is for "this repo"; say which in `project`')
    by = reach.caller.subject if reach.caller.is_staff else None
    sent = reach.stack.admin.decide(reach.actor, items, approve=body.approve, project=body.project.strip(), by=by)
    return _waited(reach, sent, body.wait, response)


@router.get("/export")
def export(reach: Queried, cursor: Cursor = "0", limit: Limit = 1000) -> shapes.Page[dict[str, Any]]:
    """Everything that is held, conversations included, as the lines of `memctl export --events`."""
    rows = exporting.export_from(reach.stack, reach.actor, exporting.Place(*map(int, cursor.split("."))))
    return shapes.Page[dict[str, Any]](**_up_to(((".".join(map(str, place)), row) for place, row in rows), limit))


@router.post("/erasures", status_code=202)
def erase(reach: Queried, body: shapes.Erase, once: Once = None) -> shapes.Change:
    """Erases one key, or everything. It goes on after the request, and after a crash."""
    reach, topic = _for(reach, body), ""
    if bool(body.key) == body.everything:
        raise Problem(422, "give a `key`, or else `everything`: true")
    id_ = digest(reach.actor, body.key, once or uuid.uuid4().hex)
    if body.key and reach.stack.admin.requests.is_done(reach.actor, id_) is None:
        known = reach.stack.admin.stories(reach.actor, unpublished=True)
        if not (topic := next(iter(admin.matching(known, body.key, exactly=True)), "")):
            raise Problem(404, "no memory has that key")
        if any(content.get("pinned") for content in known[topic].current):
            reach.for_staff("erase a pinned memory by itself")
    id_, is_new = erasure.ask(reach.stack, id_, reach.actor, topic)
    if is_new:
        reach.service.wake_eraser()
    return erased(reach, id_)


@router.get("/erasures/{id}")
def erased(reach: Queried, id: Annotated[str, Path(pattern="^[0-9a-f]{32}$")]) -> shapes.Change:
    if (done := reach.stack.admin.requests.is_done(reach.actor, id)) is None:
        raise Problem(404, "there is no such erasure; one that is done is kept for 15 days")
    return shapes.Change(id=id, status="done" if done else "pending")


@router.get("/people")
def people(
    reach: Queried, like: Annotated[str, Query(max_length=255)] = "", cursor: Cursor = "0", limit: Limit = 100
) -> shapes.Page[str]:
    """The tenant's people and groups."""
    reach.for_staff("list people")
    return shapes.Page[str](**_page((name for name in reach.people() if like.lower() in name.lower()), cursor, limit))


def _statement(
    reach: Reach, body: shapes.Remember | shapes.Retract, once: str | None
) -> tuple[Session, dict[str, Any]]:
    """A retry has the first attempt's time, so it is the same entry, and cannot undo what was said since."""
    chat, at = reach.chat(body.session, body.context), round(reach.stack.now() * 1000)
    if once:
        mark = digest(body.model_dump_json(exclude={"wait"}))
        at = reach.stack.admin.requests.first_time(reach.actor, f"once {once}", mark, at)
    fields = {"at": at, "session": body.session or "", "scope": chat.dimensions.checked(body.scope), "receipt": True}
    return chat, fields | {"project": chat.project, "by": reach.caller.subject * reach.caller.is_staff}


def _send(reach: Reach, entry: inbox.Entry) -> str:
    return reach.stack.send(inbox.Address("operator" if reach.caller.is_staff else "agent", reach.actor), entry)


def _waited(reach: Reach, key: str, seconds: float, response: Response) -> shapes.Change:
    id_ = key.removeprefix(inbox.ROOT)[0] + key.rpartition("/")[2].removesuffix(".json")
    if reach.stack.still_pending([key], seconds):
        response.status_code = 202
        return shapes.Change(id=id_, status="pending")
    return shapes.Change(id=id_, status="done", receipt=msgspec.to_builtins(reach.stack.receipt(key)))


def _page(found: Iterable[_T], cursor: str, limit: int) -> dict[str, Any]:
    rest = itertools.islice(enumerate(found), int(cursor.partition(".")[0]), None)
    return _up_to(((str(number), item) for number, item in rest), limit)


def _up_to(found: Iterable[tuple[str, _T]], limit: int) -> dict[str, Any]:
    """Each item comes with the cursor that leads to it. A page also ends before Lambda's size or time would."""
    items, size, deadline = list[_T](), 0, time.monotonic() + PAGE_SECONDS
    for cursor, item in found:
        if len(items) == limit or size > PAGE_BYTES or (items and time.monotonic() > deadline):
            return {"items": items, "next": cursor}
        items.append(item)
        size += len(json.dumps(item, default=str))
    return {"items": items, "next": None}
