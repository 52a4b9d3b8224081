"""What the routes promise: once only, pages, limits, erasure through a crash, and the schema."""

import json
import shutil
import sys
from pathlib import Path

import httpx
import pytest

from memory_api.app import MAX_BODY_BYTES
from sandbox.project import STOCK
from tests.support.api import RIVALS, block, ok, say, until
from tests.support.processes import memctl, required, run, sandbox_process


def test_a_retried_write_doubles_nothing_and_undoes_nothing(sandbox, as_):
    ann, once = as_("ann"), {"Idempotency-Key": "k-1"}
    for text in ("yes", "yes", "no", "yes"):
        ok(ann.post("/v1/turns", json={"session": "s-1", "user": text}))
    for text, headers in (("tabs", once), ("spaces", {}), ("tabs", once)):
        ok(ann.post("/v1/remember", json={"text": text, "key": "indent"}, headers=headers))
    [story] = ok(ann.post("/v1/why", json={"key": "indent"}))
    assert ([entry["value"] for entry in story["history"]], len(sandbox.agentcore.events.of("ann"))) == (
        ["tabs", "spaces"],
        3,
    )


def test_lists_come_in_pages(as_):
    say(ann := as_("ann"), " ".join(f"Never use lib{n}x." for n in range(7)))
    until(lambda: len(ok(ann.get("/v1/memories"))["items"]) == 7)
    pages = [ok(ann.get("/v1/memories", params={"limit": 3, "cursor": cursor})) for cursor in (0, 3, 6)]
    assert [page["next"] for page in pages] == ["3", "6", None]
    assert len({item["key"] for page in pages for item in page["items"]}) == 7


def test_an_export_in_small_pages_is_the_whole_export(sandbox, as_):
    for session in ("s-1", "s-2"):
        say(ann := as_("ann"), f"Never use {session}x. The printer jammed.", session)
    sandbox.settle()
    paged, cursor = [], "0"
    while cursor:
        page = ok(ann.get("/v1/export", params={"limit": 2, "cursor": cursor}))
        paged, cursor = paged + page["items"], page["next"]
    assert paged[1:] == ok(ann.get("/v1/export"))["items"][1:]
    assert ([row["kind"] for row in paged].count("event"), paged[-1]["lines"]) == (2, len(paged))


def test_a_person_settles_their_rivals_without_becoming_an_operator(as_):
    for number, text in enumerate(RIVALS):
        say(ann := as_("ann"), text, f"s-{number}")
        until(lambda text=text: text[:-1] in block(ann))
    [item] = ok(ann.get("/v1/review"))["items"]
    ok(ann.post(f"/v1/review/{item['id']}", json={"approve": False}))
    assert (ok(ann.get("/v1/review"))["items"], "operator" in block(ann)) == ([], False)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/remember", b'{"txt": "hunter2"}', 422, "body.text"),
        ("/v1/remember", b'{"text": "hunter2", "until": "whenever"}', 422, "until"),
        ("/v1/remember", b'{"text": "hunter2\\ud800"}', 422, "nicode"),
        ("/v1/recall", b'{"query": "hunter2", "context": {"language": "Go"}}', 422, "languages"),
        ("/v1/recall", b"hunter2", 422, "JSON"),
        ("/v1/recall", b"[" * 100_000, 400, "body"),
        ("/v1/recall", b" " * (MAX_BODY_BYTES + 1), 413, "1,000,000"),
        ("/v1/erasures", b"{}", 422, "everything"),
        ("/v1/nothing", b"{}", 404, "openapi"),
    ],
    ids=range(9),
)
def test_a_refusal_is_a_problem_that_names_its_cause_and_quotes_nothing(as_, path, body, status, cause):
    reply = as_("ann").post(path, content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert (cause in reply.json()["detail"], "hunter2" in reply.text) == (True, False), reply.text


def test_an_erasure_outlives_a_crash(tmp_path):
    def client(outputs):
        token = memctl("token", "ann", "--tenant", "acme", "--data", tmp_path).stdout.strip()
        return httpx.Client(
            base_url=outputs["apiUrl"], headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        )

    with sandbox_process("--data", tmp_path) as (_, outputs):
        say(ann := client(outputs), "The zebrafish died.")
        ok(ann.post("/v1/remember", json={"text": "I keep zebrafish."}))
        reply = ann.post("/v1/erasures", json={"everything": True})
    assert (reply.status_code, reply.json()["status"]) == (202, "pending")
    with sandbox_process("--data", tmp_path) as (_, outputs):
        ann = client(outputs)
        until(lambda: ok(ann.get(f"/v1/erasures/{reply.json()['id']}"))["status"] == "done")
        assert "zebrafish" not in ann.get("/v1/export").text
        assert [file.name for file in tmp_path.glob("*.db*") if b"zebrafish" in file.read_bytes()] == []


def test_schemathesis_finds_no_error_and_no_reply_outside_the_schema(sandbox, token, tmp_path):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
    )
    options = (
        f"--checks {checks} --seed 1 --max-examples 12 --phases fuzzing --generation-database none --request-timeout 60"
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{sandbox.outputs['apiUrl']}/openapi.json"]
    run(*command, *options.split(), "-H", f"Authorization: Bearer {token('sam', 'acme', 'staff')}", cwd=tmp_path)


def test_typescript_talks_for_two_tenants_with_types_from_the_schema(sandbox, token, tmp_path):
    npm = required(shutil.which("npm"), "npm")
    here = shutil.copytree(
        STOCK / "examples/typescript_client", tmp_path / "client", ignore=shutil.ignore_patterns("node_modules")
    )
    env = {"API_URL": sandbox.outputs["apiUrl"]}
    run(npm, "install", "--no-audit", "--no-fund", "--prefer-offline", cwd=here)
    run(npm, "run", "build", cwd=here, env=env)
    for tenant, style in (("acme", "tabs"), ("acme2", "four spaces")):
        run("node", "agent.js", f"Use {style} for Go.", cwd=here, env=env | {"TOKEN": token("ann", tenant)})
    sandbox.settle()
    printed = run("node", "agent.js", "Write a parser.", cwd=here, env=env | {"TOKEN": token("ann", "acme")}).stdout
    assert ("= tabs" in printed, "spaces" in printed) == (True, False)
    assert json.dumps(sandbox.records()).count("coding.indentation") == 2
