"""Every route and tool, against every kind of caller."""

import asyncio
import json

import httpx
import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from memory_api.app import OPEN, make_app
from memory_api.reach import Service
from memory_api.tokens import Caller, Trust
from tests.support.api import RIVALS, block, ok, say, until
from tests.support.processes import rows

SECRET = "zebrafish"
CALLS = {
    "GET /v1/me": None,
    "POST /v1/recall": {"query": SECRET},
    "POST /v1/search": {"query": SECRET},
    "POST /v1/turns": {"session": "s-2", "user": "Hello"},
    "POST /v1/remember": {"text": "Mine", "key": "walked", "wait": 0},
    "POST /v1/retract": {"key": "walked", "wait": 0},
    "GET /v1/changes/{id}": None,
    "GET /v1/memories": None,
    "POST /v1/why": {"key": "pet"},
    "GET /v1/review": None,
    "POST /v1/review/{id}": {"approve": False, "wait": 0},
    "GET /v1/export": None,
    "POST /v1/erasures": {"key": "spare"},
    "GET /v1/erasures/{id}": None,
    "GET /v1/people": None,
}
TOOLS = {
    "recall": {"query": SECRET},
    "search": {"query": SECRET},
    "list": {},
    "why": {"key": "pet"},
    "remember": {"text": "Mine", "key": "by.tool"},
    "retract": {"key": "by.tool"},
}
OUTSIDERS = [("bob", "acme"), ("ann", "acme2"), ("ann", ""), ("acme:ann", "")] + [
    ("sam", tenant, role) for tenant in ("acme2", "acm", "") for role in ("staff", "service")
]
INSIDERS = [("ann", "acme"), ("app", "acme", "service"), ("sam", "acme", "staff")]


def walk(client, ids, actor):
    """Each reply, with the actor in the query, and again in the body."""
    for name, body in CALLS.items():
        method, path = name.split()
        path = path.replace("{id}", ids.get(path.split("/")[2], ""))
        yield name, client.request(method, path, params={"actor": actor} if actor else None, json=body)
        if body and actor:
            yield name, client.request(method, path, json=body | {"actor": actor})


def use_tools(client, actor=""):
    async def session():
        address = str(client.base_url.join("/mcp")) + (actor and f"?actor={actor}")
        http = httpx2.AsyncClient(
            headers={"Authorization": client.headers["Authorization"]}, timeout=60, trust_env=False
        )
        async with http, mcp.Client(streamable_http_client(address, http_client=http)) as connected:
            assert {tool.name for tool in (await connected.list_tools()).tools} == TOOLS.keys()
            return {name: (await connected.call_tool(name, given)).content[0].text for name, given in TOOLS.items()}

    return asyncio.run(session())


def test_the_walk_leaves_no_route_out():
    app = make_app(Service(None, None, Trust(), "", None))
    described = {f"{method.upper()} {path}" for path, methods in app.openapi()["paths"].items() for method in methods}
    assert described == CALLS.keys()
    others = {route.path for route in app.routes if hasattr(route, "path") and not route.path.startswith("/v1")}
    assert others == {*OPEN, "/mcp"}


def test_only_the_person_and_their_tenants_services_and_staff_reach_a_memory(sandbox, as_, token):
    ann = as_("ann", "acme")
    say(ann, f"The {SECRET} died. {RIVALS[0]}")
    ids = {"changes": ok(ann.post("/v1/remember", json={"text": SECRET, "key": "pet"}))["id"]}
    say(ann, RIVALS[1], "s-3")
    for key in ("spare", "gone"):
        ok(ann.post("/v1/remember", json={"text": "x", "key": key}))
    ids["erasures"] = ok(ann.post("/v1/erasures", json={"key": "gone"}))["id"]
    until(lambda: ok(ann.get(f"/v1/erasures/{ids['erasures']}"))["status"] == "done")
    ids["review"] = ok(ann.get("/v1/review"))["items"][0]["id"]

    def held():
        sandbox.settle()
        return ok(ann.get("/v1/export"))["items"][1:]

    before, forged = held(), Trust(secret="x" * 64).token(Caller("ann", "acme"), 2**32)
    for bearer in ("", "Basic abc", "Bearer abc", f"Bearer {forged}", f"Bearer {token('ann', 'acme', seconds=-99)}"):
        nobody = httpx.Client(base_url=ann.base_url, headers={"Authorization": bearer}, trust_env=False)
        replies = [*(reply for _, reply in walk(nobody, ids, "ann")), nobody.post("/mcp", json={})]
        assert {reply.status_code for reply in replies} == {401}
    for who in OUTSIDERS:
        client = as_(*who)
        for actor in ("ann", "acme:ann", ""):
            for name, reply in walk(client, ids, actor):
                assert (SECRET in reply.text, reply.status_code < 500) == (False, True), (who, name)
                assert "{id}" not in name or not reply.is_success, (who, name)
                assert len(who) == 3 or actor in ("", who[0]) or reply.status_code == 403, (who, name)
        assert SECRET not in json.dumps(use_tools(client, "ann" if len(who) == 3 else "")), who
    assert as_("bob", "acme").post("/mcp?actor=ann", json={}).status_code == 403
    assert held() == before

    for who in INSIDERS:
        replies = dict(reversed(list(walk(as_(*who), ids, "ann"))))
        refused = {name for name, reply in replies.items() if reply.status_code not in (200, 202, 404)}
        assert refused == (set() if "staff" in who else {"GET /v1/people"}), who
        assert all(SECRET in replies[name].text for name in ("POST /v1/recall", "GET /v1/memories", "GET /v1/export"))
        answers = use_tools(as_(*who), "ann")
        assert [name for name, text in answers.items() if SECRET in text] == ["recall", "search", "list", "why"]


def test_only_staff_pin_and_approve_and_why_shows_who(as_, ctl):
    ann, sam, pin = (
        as_("auth0|ann", "acme"),
        as_("sam@example.com", "acme", "staff"),
        {"text": "Argo", "key": "deploys", "pin": True},
    )
    for other in (ann, as_("app", "acme", "service")):
        assert other.post("/v1/remember", json=pin | {"actor": "auth0|ann"}).status_code == 403
    ok(sam.post("/v1/remember", json=pin | {"actor": "auth0|ann"}))
    assert ok(ann.post("/v1/remember", json={"text": "By hand", "key": "deploys"}))["receipt"]["held"] == "pinned"
    [item] = ok(ann.get("/v1/review"))["items"]
    assert ann.post(f"/v1/review/{item['id']}", json={"approve": True}).status_code == 403
    assert ann.post("/v1/erasures", json={"key": "deploys"}).status_code == 403
    ok(sam.post(f"/v1/review/{item['id']}", json={"approve": True, "actor": "auth0|ann"}))
    [story] = ok(ann.post("/v1/why", json={"key": "deploys"}))
    assert [entry["by"] for entry in story["history"]] == ["sam@example.com", "", "sam@example.com"]
    assert rows(ctl("why", "acme:auth0|ann", "deploys", "--json")) == [story]
    assert ok(sam.get("/v1/people"))["items"] == ["auth0|ann"]


def test_a_group_belongs_to_its_tenant_and_is_read_only_by_its_members(as_):
    ok(as_("sam", "acme", "staff").post("/v1/remember", json={"text": "Never on Fridays", "actor": "team"}))
    ok(as_("bob", "acme").post("/v1/remember", json={"text": "Never on Mondays"}))
    assert "Fridays" in block(as_("ann", "acme", groups=("team",)))
    assert "Fridays" in block(as_("app", "acme", "service"), actor="ann", groups=["team"])
    assert block(as_("ann", "acme2", groups=("team",))) == block(as_("ann", "acme", groups=("bob",))) == ""
    assert as_("ann", "acme").post("/v1/recall", json={"query": "x", "groups": ["team"]}).status_code == 403
    assert as_("team", "acme").post("/v1/remember", json={"text": "Any day"}).status_code == 403


def test_foreign_pages_and_hosts_are_refused(as_):
    ann = as_("ann")
    for headers in ({"Origin": "https://evil.example"}, {"Origin": "null"}, {"Host": "evil.example"}):
        assert {ann.get(path, headers=headers).status_code for path in ("/", "/v1/me", "/mcp")} == {403}
    challenge = ann.post("/mcp", headers={"Authorization": ""}).headers["WWW-Authenticate"]
    assert ok(ann.get(challenge.split('"')[1]))["resource"] == str(ann.base_url.join("/mcp"))


def test_memctl_keeps_to_a_tenant(as_, ctl):
    for who in (("ann", "acme"), ("b@example.com", "acme"), ("ann", "acme2"), ("acme", "")):
        ok(as_(*who).post("/v1/remember", json={"text": "Argo", "key": "deploys"}))

    def actors(*command):
        return sorted({row["actor"] for row in rows(ctl(*command)) if "actor" in row})

    ours = ["acme:ann", "acme:b__40example__2ecom"]
    assert actors("actors", "--tenant", "acme", "--json") == actors("export", "--tenant", "acme") == ours
    assert actors("export", "b@example.com", "--tenant", "acme") == ours[1:]
    ctl("forget", "", "--tenant", "acme", "--yes", status=2)
    assert actors("forget", "--tenant", "acme", "--yes", "--json") == ours
    assert ["Argo" in block(as_(*who)) for who in (("ann", "acme"), ("ann", "acme2"), ("acme", ""))] == [
        False,
        True,
        True,
    ]
