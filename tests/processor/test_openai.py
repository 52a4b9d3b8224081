"""The `openai` extractor, against a scripted server on loopback."""

import contextlib
import json
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memctl.operations.evaluation import Line, remember
from processor.errors import BadModelAnswer, ModelRefused, ModelUnavailable
from processor.extractors import model
from processor.extractors.model.openai import MAX_REPLY_BYTES, OpenAI
from processor.extractors.model.transport import CutOff, Question
from processor.learning import Learner
from processor.settings import Learning
from sandbox.local import Sandbox
from tests.support.converse import finding
from tests.support.memory import tell
from tests.support.stacks import deploy

SAID, KEY = "Tabs are what I like.", "sk-test-4821"
ANSWER = json.dumps({"findings": [finding(SAID)]})
QUESTION = Question("instructions", "document")


def completion(content=ANSWER, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}}


def error(status, message):
    return status, {"error": {"message": message}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body | {"path": self.path, "authorization": self.headers["Authorization"]})
        step = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        with contextlib.suppress(ConnectionError):
            step(self) if callable(step) else self.reply(*step)

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(model, "PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.over = f"http://127.0.0.1:{server.server_port}/v1", [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def learn(endpoint, *script, sessions=1, metrics=None):
    endpoint.script = list(script)
    learner = Learner.of(Learning(extractor="openai", openai_url=endpoint.url, openai_model="m", openai_api_key=KEY))
    contents = remember([[Line(SAID)]] * sessions, learner, 0.7, Counter() if metrics is None else metrics)
    return [content["value"] for content in contents]


def test_one_call_asks_for_the_schema_and_counts_tokens(endpoint):
    assert learn(endpoint, completion(), metrics=(metrics := Counter())) == ["tabs"]
    [request] = endpoint.requests
    assert (request["path"], request["model"], request["authorization"]) == (
        "/v1/chat/completions",
        "m",
        f"Bearer {KEY}",
    )
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["findings"]
    assert [SAID in message["content"] for message in request["messages"]] == [False, True]
    assert (metrics["ModelInputTokens"], metrics["ModelOutputTokens"]) == (1000, 50)


@pytest.mark.parametrize(("ending", "query"), [("/", ""), ("/chat/completions", ""), ("?v=1", "?v=1"), (" ", "")])
def test_the_url_as_people_paste_it_and_no_key(endpoint, ending, query):
    endpoint.script = [completion()]
    OpenAI(endpoint.url + ending, "m", None)(QUESTION, 10)
    assert [(r["path"], r["authorization"]) for r in endpoint.requests] == [(f"/v1/chat/completions{query}", None)]


@pytest.mark.parametrize(
    ("url", "name", "key", "words"),
    [
        (None, "m", None, "needs openaiUrl"),
        ("http://localhost/v1", None, None, "and openaiModel"),
        ("localhost:11434", "m", None, "must be like"),
        (f"https://me:{KEY}@localhost/v1", "m", None, "must be like"),
        (f"https://me:{KEY}@localhost:port/v1", "m", None, "must be like"),
        ("http://localhost/v1", "m", f"{KEY}\nX: y", "openaiApiKey holds"),
    ],
)
def test_bad_settings_are_named_and_never_quoted(url, name, key, words):
    with pytest.raises(ValueError, match=words) as refusal:
        OpenAI(url, name, key)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize("content", [f"```json\n{ANSWER}\n```", f"<think>Is {{this}} kept?</think>\nHere: {ANSWER}"])
def test_an_answer_in_a_wrapper_is_read(endpoint, content):
    assert learn(endpoint, completion(content)) == ["tabs"]


def test_only_a_short_window_bounds_the_list_of_findings(endpoint):
    endpoint.script = [completion()]
    for size in (150, 5000):
        OpenAI(endpoint.url, "m", None)(Question("instructions", "x" * size), 10)
    lists = [r["response_format"]["json_schema"]["schema"]["properties"]["findings"] for r in endpoint.requests]
    assert [findings.get("maxItems") for findings in lists] == [5, None]


def test_refused_settings_are_left_out_from_then_on(endpoint):
    refusals = [
        error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        error(400, "'temperature' does not support 0 with this model."),
        error(422, "This response_format type is unavailable"),
    ]
    assert learn(endpoint, *refusals, completion(), sessions=2) == ["tabs"]
    assert len(endpoint.requests) == 5
    assert endpoint.requests[-1].keys() == {"model", "messages", "max_completion_tokens", "path", "authorization"}


@pytest.mark.parametrize(
    ("step", "failure", "words", "calls"),
    [
        (error(401, KEY), ModelUnavailable, "401; check openaiApiKey", 1),
        (error(404, SAID), ModelUnavailable, "404; check openaiModel", 1),
        (error(400, SAID), ModelUnavailable, "400", 1),
        (error(400, "temperature"), ModelUnavailable, "400", 2),
        (error(429, SAID), ModelUnavailable, "429", 2),
        (error(503, SAID), ModelUnavailable, "503", 2),
        *((error(status, SAID), ModelUnavailable, "not followed", 1) for status in (301, 302, 303, 307, 308)),
        (lambda handler: None, ModelUnavailable, "that its server runs", 2),
        ((200, b"<html>\xff"), BadModelAnswer, "not a chat completion", 1),
        ((200, {"choices": []}), BadModelAnswer, "not a chat completion", 1),
        ((200, b" " * 2 * MAX_REPLY_BYTES), BadModelAnswer, "over 1,048,576 bytes", 1),
        (completion(SAID), BadModelAnswer, "no usable answer", 1),
        (completion('{"findings":' + "[" * 100_000 + "}"), BadModelAnswer, "no usable answer", 1),
        (completion(None, "content_filter"), ModelRefused, "content_filter", 1),
        (completion(None, refusal=SAID), ModelRefused, "content_filter", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_without_the_key_or_the_users_words(endpoint, step, failure, words, calls):
    with pytest.raises(failure, match=words) as raised:
        learn(endpoint, step)
    assert [request["path"] for request in endpoint.requests] == ["/v1/chat/completions"] * calls
    assert KEY not in str(raised.value)
    assert SAID not in str(raised.value)


@pytest.mark.parametrize(
    "complaint", ["request exceeds the available context size", "This model's maximum context length is 4096 tokens"]
)
def test_a_window_past_the_models_context_is_cut_off(endpoint, complaint):
    endpoint.script = [error(400, complaint)]
    with pytest.raises(CutOff):
        OpenAI(endpoint.url, "m", None)(QUESTION, 10)


def silence(handler):
    handler.server.over.wait()


def spaces(handler):
    handler.reply(200, b"")
    while not handler.server.over.wait(0.02):
        handler.wfile.write(b" ")


@pytest.mark.parametrize("step", [silence, spaces])
def test_a_server_that_never_finishes_is_given_up(endpoint, step):
    endpoint.script = [step]
    with pytest.raises(TimeoutError):
        OpenAI(endpoint.url, "m", None)(QUESTION, 0.2)


def test_a_server_that_is_not_running_is_named(endpoint):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        endpoint.url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(ModelUnavailable, match="that its server runs"):
            learn(endpoint)


def test_the_deployed_function_gets_its_key_from_the_secret_store(endpoint):
    endpoint.script = [completion()]
    deployment = deploy(extractor="openai", openaiUrl=endpoint.url, openaiModel="m", openaiApiKey=KEY)
    assert KEY not in json.dumps(deployment.one("lambda/Function").inputs)
    with Sandbox(deployment) as sandbox:
        tell(sandbox, SAID)
    assert endpoint.requests[0]["authorization"] == f"Bearer {KEY}"
