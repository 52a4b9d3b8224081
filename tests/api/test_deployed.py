"""The API as it is deployed: a real issuer's tokens, the bundle, and the two roles."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from fastapi.testclient import TestClient

from agentcore_memory import Client
from components import ConfigError, MemoryConfig, api, bundle
from memory_api.app import make_app
from memory_api.problems import Problem
from memory_api.reach import Service
from memory_api.tokens import Caller, Trust
from processor.admin import erasure
from processor.admin.stack import Stack
from sandbox.local import Sandbox
from sandbox.runtime import THIS_MACHINE, Image
from tests.support.api import RIVALS, block, ok, say
from tests.support.iam import enforcing, whole_role
from tests.support.processes import required, run
from tests.support.stacks import API, deploy

KEYS = {"RS256": rsa.generate_private_key(65537, 2048), "ES256": ec.generate_private_key(ec.SECP256R1())}


@pytest.fixture(scope="module")
def issuer():
    class Published(BaseHTTPRequestHandler):
        def do_GET(self):
            keys = [
                jwt.get_algorithm_by_name(n).to_jwk(k.public_key(), as_dict=True) | {"kid": n} for n, k in KEYS.items()
            ]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"keys": keys} if self.path == "/keys" else {"jwks_uri": f"{url}/keys"}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Published) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()


def signed(issuer, algorithm="RS256", key=None, **claims):
    given = {
        "iss": issuer,
        "aud": "memory",
        "exp": time.time() + 3600,
        "sub": "auth0|a",
        "org": {"id": "acme"},
    } | claims
    present = {name: value for name, value in given.items() if value is not None}
    kid = algorithm if algorithm in KEYS else "RS256"
    return jwt.encode(present, key or KEYS.get(algorithm), algorithm, {"kid": kid})


def caller(issuer, token):
    return Trust(issuer=issuer, audience="memory", claims={"tenant": "org.id", "roles": "scope"}).caller(
        token, "https://m/mcp"
    )


def test_a_real_issuers_token_says_who_is_calling(issuer):
    assert caller(issuer, signed(issuer, groups=["team"])) == Caller("auth0|a", "acme", ("team",))
    assert (
        caller(issuer, signed(issuer, "ES256", scope="read memory-staff", aud=["x", "https://m/mcp"])).role == "staff"
    )
    assert caller(issuer, signed(issuer, roles=["memory-staff"], scope="memory-staffing")).role == "person"
    assert (
        Trust(issuer=issuer, audience="memory").caller(signed(issuer, roles="former memory-staff"), "").role == "person"
    )


@pytest.mark.parametrize(
    ("wrong", "status"),
    [
        ({"iss": "https://other.example"}, 401),
        ({"aud": "other"}, 401),
        ({"aud": None}, 401),
        ({"exp": 1}, 401),
        ({"exp": None}, 401),
        ({"nbf": 2**32}, 401),
        ({"key": rsa.generate_private_key(65537, 2048)}, 401),
        ({"algorithm": "none"}, 401),
        ({"algorithm": "HS256", "key": "x" * 64}, 401),
        ({"org": None}, 403),
        ({"org": {"id": ["acme", "acme2"]}}, 403),
        ({"sub": None}, 403),
    ],
)
def test_a_token_that_is_wrong_in_any_way_is_refused(issuer, wrong, status):
    with pytest.raises(Problem) as refusal:
        caller(issuer, signed(issuer, **wrong))
    assert refusal.value.status == status


def test_a_sandbox_needs_a_tenant_where_its_stack_does():
    trust = Trust(secret="x" * 64, claims={"tenant": "org"})
    assert trust.caller(trust.token(Caller("ann", "acme"), 2**32), "").tenant == "acme"
    with pytest.raises(Problem, match="org"):
        trust.caller(trust.token(Caller("ann"), 2**32), "")


def test_it_is_off_until_an_issuer_and_an_audience_are_named():
    assert (deploy().all("apigatewayv2/Api"), "apiUrl" in deploy().outputs) == ([], False)
    with pytest.raises(ConfigError, match="apiAudience"):
        MemoryConfig(api_issuer=API["apiIssuer"])
    on = deploy("prod", **API)
    stage = on.one("apigatewayv2/Stage").inputs
    assert on.outputs["apiUrl"].startswith("https://")
    assert stage["defaultRouteSettings"] == {"throttlingRateLimit": 25, "throttlingBurstLimit": 50}
    assert not any(word in stage["accessLogSettings"]["format"].lower() for word in ("path", "query", "routekey"))
    functions = [on.one("lambda/Function", name) for name in ("api", "processor")]
    assert len(json.dumps(functions[0].variables)) < 3500
    assert functions[0].state["code"] != functions[1].state["code"]


def test_the_roles_allow_every_route_and_the_servers_deletes_nothing():
    deployment, trust = deploy(**API), Trust(secret="x" * 64)
    serving, erasing = (whole_role(deployment, name) for name in ("api", "eraser"))
    with Sandbox(deployment, real_time=True) as sandbox:
        stack = Stack(sandbox.outputs)
        app = make_app(Service(stack, Client(stack), trust, "http://testserver", lambda: None))
        ann, sam = (
            TestClient(app, headers={"Authorization": f"Bearer {trust.token(who, 2**32)}"})
            for who in (Caller("ann", "acme", ("team",)), Caller("sam", "acme", role="staff"))
        )
        with enforcing(serving) as refused:
            for text in RIVALS:
                say(ann, text)
                made = ok(sam.post("/v1/remember?actor=ann", json={"text": "Argo", "key": "deploys", "pin": True}))
            [item] = ok(ann.get("/v1/review"))["items"]
            ok(ann.post(f"/v1/review/{item['id']}", json={"approve": True}))
            assert ok(ann.post("/v1/retract", json={"key": "x"}, headers={"Idempotency-Key": "1"}))["receipt"]
            assert made["receipt"]
            for path in ("memories", "export", "people", f"changes/{made['id']}"):
                ok(sam.get(f"/v1/{path}?actor=ann"))
            assert "Argo" in block(ann)
            asked = [
                ok(sam.post("/v1/erasures?actor=ann", json=what)) for what in ({"key": "deploys"}, {"everything": True})
            ]
        with enforcing(erasing) as also_refused:
            erasure.carry_out(Stack(sandbox.outputs), 900)
        assert [ok(ann.get(f"/v1/erasures/{one['id']}"))["status"] for one in asked] == ["done"] * 2
    assert refused | also_refused == set()
    assert not {
        a for a in serving.actions if ("Batch" in a and "Get" not in a) or a.endswith(("DeleteItem", "DeleteObject"))
    }
    [table] = {arn for action, arn in serving.grants if action == "dynamodb:PutItem"}
    assert not serving.allows("dynamodb:PutItem", table, (("dynamodb:LeadingKeys", "actor#ann"),))


def test_the_bundle_answers_api_gateways_event_with_nothing_else_in_reach(issuer):
    python, deployment = required(bundle.runtime_python(), "Python 3.12"), deploy(**API)
    profile = {name: deployment.outputs[name] for name in ("scopes", "knownKeys")}
    assert api._code(profile).stat().st_size < bundle.MAX_ZIPPED_BYTES
    with mock.patch.dict(bundle.build.__kwdefaults__, platform=THIS_MACHINE):
        archive = api._code(profile)
    with Sandbox(deployment, real_time=True) as sandbox, Image.of(archive, python) as image:
        variables = deployment.one("lambda/Function", "api").variables | sandbox.variables
        variables |= {
            "TRUST": json.dumps({"issuer": issuer, "audience": "memory"}),
            "LAMBDA_TASK_ROOT": str(image.root / "task"),
        }
        for path, body, words in (
            ("/v1/turns", {"session": "s-1", "user": "Hello"}, "s-1"),
            ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, "coding.indentation"),
        ):
            headers = {
                "authorization": f"Bearer {signed(issuer)}",
                "content-type": "application/json",
                "accept": "application/json, text/event-stream",
            }
            request = {"http": {"method": "POST", "path": path, "sourceIp": "127.0.0.1"}}
            event = {"version": "2.0", "headers": headers, "body": json.dumps(body), "requestContext": request}
            script = "import json, sys, memory_api.aws as f; print(json.dumps(f.handle(json.load(sys.stdin), None)))"
            printed = run(
                python, "-S", "-c", script, given=json.dumps(event), env=variables, cwd=image.root / "task"
            ).stdout
            assert words in json.loads(printed)["body"], printed
        assert len(sandbox.agentcore.events.of("auth0__7ca")) == 1
