"""Bad jobs are refused by name and kept; odd ones work."""

import json

import pytest

from processor import CandidateMemory, Conversation, GraphEdge, Turn
from processor.errors import InvalidFinding, LimitExceeded
from processor.intake import payload
from processor.publishing import records
from processor.truth.observations import observe
from sandbox import jobs
from sandbox.jobs import announce, message, send, stage
from tests.support.memory import causes, dead_letters, post, remembered, tell

TABS = "Always use tabs for Go."


def with_fields(**fields):
    return lambda sandbox: stage(sandbox, jobs.payload(sandbox, "Never use emojis.") | fields)


BAD = {
    "not JSON": ("InvalidNotification", lambda _: "hello"),
    "other JSON": ("InvalidNotification", lambda _: "[1]"),
    "deep notification": ("InvalidNotification", lambda _: "[" * 100_000),
    "no key": ("InvalidNotification", lambda s: stage(s, None, s3PayloadLocation="s3://bucket")),
    "foreign bucket": ("ForeignJob", lambda s: stage(s, None, s3PayloadLocation="s3://theirs/job.json")),
    "foreign notification": ("ForeignJob", lambda s: stage(s, jobs.payload(s, TABS), memoryId="Other-0123456789")),
    "foreign payload": ("ForeignJob", with_fields(memoryId="Other-0123456789")),
    "no payload": ("MissingPayload", lambda s: stage(s, None)),
    "cut payload": ("InvalidPayload", lambda s: stage(s, b'{"actorId": "ann", "curr')),
    "binary payload": ("InvalidPayload", lambda s: stage(s, b"\xff\xfe\x00")),
    "context of another type": ("InvalidPayload", with_fields(currentContext="Never use emojis.")),
    "no time": ("InvalidPayload", with_fields(endingTimestamp="yesterday")),
    "impossible actor": ("InvalidPayload", with_fields(actorId="../bob")),
    "no actor": ("MissingActor", with_fields(actorId=None)),
    "too large": ("LimitExceeded", lambda s: stage(s, b" " * (payload.MAX_PAYLOAD_BYTES + 1))),
    "too deep": ("LimitExceeded", lambda s: stage(s, b'{"currentContext": ' + b"[" * 100_000)),
    "too many items": ("LimitExceeded", with_fields(currentContext=[{}] * 10_001)),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_job_is_named_reaches_the_dead_letters_whole_and_delays_no_other(sandbox, kind):
    error, make = BAD[kind]
    send(sandbox, TABS)
    bad = announce(sandbox, make(sandbox))
    send(sandbox, TABS, actor="bob")
    sandbox.advance()
    assert remembered(sandbox) == remembered(sandbox, "bob") == ["tabs for Go"]
    sandbox.settle()
    assert [cause.partition(":")[0] for cause in causes(sandbox)] == [error]
    assert dead_letters(sandbox) == [bad]
    assert "emojis" not in "".join(sandbox.logs)


def test_unknown_fields_and_kinds_of_item_are_skipped(sandbox):
    deep = json.loads("[" * 490 + "]" * 490)
    odd = [{"blob": deep}, {"video": {}}, 7, None, {"role": "USER", "content": {"image": "x"}}, message("x", "ROBOT")]
    send(sandbox, *odd, message(TABS) | {"mood": "calm"}, session=None, novelty=True, historicalContext=None)
    sandbox.settle()
    assert (remembered(sandbox), causes(sandbox)) == (["tabs for Go"], [])


def test_a_notification_in_snss_envelope_works(sandbox):
    announce(sandbox, json.dumps({"Type": "Notification", "Message": stage(sandbox, jobs.payload(sandbox, TABS))}))
    sandbox.settle()
    assert remembered(sandbox) == ["tabs for Go"]


def test_half_an_emoji_loses_nothing_else(sandbox):
    send(sandbox, f"{TABS} \ud83d")
    sandbox.settle()
    assert remembered(sandbox) == ["tabs for Go"]


def test_history_teaches_nothing(sandbox):
    send(sandbox, "Thanks.", historicalContext=[message(TABS)])
    sandbox.settle()
    assert remembered(sandbox) == []


@pytest.mark.parametrize("actor", ["team/ann", "org:team:ann", "a" * 255])
def test_any_valid_actor_works(sandbox, actor):
    tell(sandbox, TABS, actor=actor)
    assert remembered(sandbox, actor) == ["tabs for Go"]


def test_a_job_can_take_back_what_an_earlier_one_of_its_batch_taught(sandbox):
    for session, text in enumerate([TABS + " I always use yarn.", "Forget what I said about yarn."]):
        sandbox.say("ann", f"s-{session}", text)
        sandbox.agentcore.triggers.go_idle("ann", f"s-{session}")
    sandbox.settle()
    assert remembered(sandbox) == ["tabs for Go"]


def test_what_metadata_cannot_hold_stays_whole_in_the_content(sandbox):
    tell(sandbox, "Always use tabs for C# and C++.", "café-api depends on crème-db.")
    post(sandbox, text="今後は必ず日本語で回答してください")
    assert remembered(sandbox) == [
        "café-api depends_on crème-db",
        "tabs for C#+C++",
        "今後は必ず日本語で回答してください",
    ]
    assert sandbox.records()[0]["metadata"] == {
        "category": "preference",
        "confidence": 0.9,
        "scope": "languages=CSharp+CPlusPlus",
        "languages": ["CSharp", "CPlusPlus"],
        "ordinary": "yes",
    }


def test_scopes_are_flattened_into_what_metadata_allows():
    assert records.flatten({"languages": ["JavaScript", "TypeScript"]}) == "languages=JavaScript+TypeScript"
    assert records.flatten({"projects": ["日, é"]}) == "projects=u65e5u002c-u00e9"
    assert records.flatten({"projects": ["日" * 80]}) == "see-content"


def test_one_job_can_make_more_records_than_one_call_takes(sandbox):
    send(sandbox, " ".join(f"service-{n} depends on queue-{n}." for n in range(250)))
    sandbox.settle()
    assert len(set(remembered(sandbox))) == len(sandbox.records()) == 250


SAID = Conversation(actor="ann", session="s", turns=[Turn(role="USER", text="x")])


def test_a_job_past_its_observations_is_refused():
    endless = (GraphEdge(source=f"s{n}", relationship="r", target="t", quote="x") for n in range(10**9))
    with pytest.raises(LimitExceeded, match="over 10,000 observations"):
        observe(endless, SAID)


@pytest.mark.parametrize(
    "finding",
    [
        {"key": "k"},
        CandidateMemory(key="k", value=" ", quote="x"),
        CandidateMemory(key="k", value="v" * 1001, quote="x"),
        CandidateMemory(key="k", value="v", confidence=90, quote="x"),
        CandidateMemory(key="k", value="v", applies_when={"projects": ["p" * 81]}, quote="x"),
    ],
)
def test_a_finding_that_cannot_be_stored_is_refused(finding):
    with pytest.raises(InvalidFinding):
        observe([finding], SAID)
