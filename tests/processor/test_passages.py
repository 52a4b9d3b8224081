"""What passages hold, that they hold it once, and that it goes when it should."""

import json
import time

import pytest

from agentcore_memory import Client, Failure
from agentcore_memory.reading.actor_records import ActorRecords
from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.times import DAY_MS
from memctl.operations import archive, backfilling
from processor.admin import erasure, exporting
from processor.truth.observations import topic_id
from sandbox.local import Sandbox
from simulation import stores
from simulation.operator import Operator
from tests.support.memory import post, remembered, tell, watch
from tests.support.stacks import deploy


def talk(sandbox, *texts, session="s-1", actor="ann"):
    for number, text in enumerate(texts):
        sandbox.say(actor, session, text, ("USER", "ASSISTANT")[number % 2])
    sandbox.settle()


def held(sandbox):
    lines = (line for record in sandbox.records(passages=True) for line in record["content"].get("lines", ()))
    return [line["text"] for line in sorted(lines, key=lambda line: line["at"])]


def earlier(sandbox):
    return sorted(r["content"]["value"] for r in sandbox.records(passages=True) if "value" in r["content"])


def window(texts, start, **fields):
    said = [inbox.Message(("USER", "ASSISTANT")[n % 2], text, start + 5000 * n) for n, text in enumerate(texts)]
    return {"kind": inbox.Conversation, "session": "s-1", "messages": said} | fields


def test_both_speakers_are_kept_with_their_times_and_what_the_user_reports(sandbox):
    talk(sandbox, "The engineer said he would come on Tuesday. My password is Tr0ub4dor&3", "I will chase him.")
    [record] = sandbox.records(passages=True)
    assert record["namespace"] == "/passages/ann/"
    assert [(line["speaker"], line["text"]) for line in record["content"]["lines"]] == [
        ("user", "The engineer said he would come on Tuesday. My password is [REDACTED]"),
        ("assistant", "I will chase him."),
    ]
    assert 0 < time.time() - record["metadata"]["said_from"] < 4000


def test_no_tool_output_harness_text_or_recalled_block(sandbox):
    result = {"message": {"role": "user", "content": [{"toolResult": {"content": [{"text": "from a tool"}]}}]}}
    sandbox.say("ann", "s-1", json.dumps(result))
    sandbox.say("ann", "s-1", "from a tool", "TOOL")
    talk(sandbox, "<user_memory>\n- old\n</user_memory>\n<system-reminder>be brief</system-reminder>\nWhy is it slow?")
    assert held(sandbox) == ["Why is it slow?"]


@pytest.mark.parametrize(
    ("texts", "kept"),
    [
        (["It is down. Off the record, I am resigning.", "Good luck, resigning is hard.", "Fix it."], ["It is down."]),
        (["Off the record.", "Sure.", "I am resigning.", "Oh.", "Back on the record. Fix it."], []),
        (["I am resigning. Don't save that.", "Your resigning stays here.", "Fix it."], []),
    ],
)
def test_nothing_off_the_record_nor_the_reply_to_it(sandbox, texts, kept):
    talk(sandbox, *texts)
    assert held(sandbox) == [*kept, "Fix it."]


def test_what_is_taken_back_later_goes_from_a_passage_that_was_stored(sandbox):
    talk(sandbox, "The router blinks.", "Restart it.", "I am being treated for gout.", "Sorry to hear it.")
    talk(sandbox, "Don't save that.")
    assert [text for text in held(sandbox) if "that" not in text] == ["The router blinks.", "Restart it."]
    talk(sandbox, "Forget what I said about the router.", "The router is forgotten.", session="s-2")
    assert "router" not in stores.learned(sandbox)


def test_long_pastes_and_replies_are_cut(sandbox):
    log = "\n".join(f"2027-01-01 10:00:{n:02} ERROR worker {n} fell over" for n in range(60))
    talk(sandbox, f"It fails like this:\n{log}\nWhat now?", "First, look. " + "Then think. " * 900 + "I will call.")
    asked, reply = held(sandbox)
    assert (asked[:46], asked[-11:], len(asked) < 340) == ("It fails like this:\n" + log[:26], "…\nWhat now?", True)
    assert (reply[:12], reply[-12:], 2900 < len(reply) <= 3000) == ("First, look.", "I will call.", True)


def test_the_largest_passage_fits_a_record(sandbox):
    talk(sandbox, *(f'{n} "b" \\ ' * 2000 for n in range(4)))
    assert (len(held(sandbox)), sandbox.dead_letters()) == (4, 0)


def test_a_message_is_held_once_through_flushes_a_trigger_and_a_backfill(sandbox):
    chat, stack = Client(Operator(sandbox)).session("ann", "s-1"), Operator(sandbox)
    said = ["Is it down?", "Yes.", "Is it down?", "Yes.", "Still?", "No longer."]
    for user, assistant in zip(said[::2], said[1::2], strict=True):
        chat.add(user, assistant)
        chat.flush()
        sandbox.advance(5)
    sandbox.settle()
    for job in backfilling.Backfill(stack, "again").jobs("ann"):
        stack.send(inbox.Address("operator", "ann"), job)
    sandbox.settle()
    assert held(sandbox) == said


def test_another_cut_of_the_same_talk_a_month_later_doubles_nothing(sandbox):
    texts, start = [f"Message number {n} of this talk." for n in range(8)], int(time.time() * 1000) - DAY_MS
    post(sandbox, **window(texts[:6], start))
    sandbox.advance(30 * 86_400)
    post(sandbox, **window(texts[2:], start + 10_000))
    assert held(sandbox) == texts


def test_a_backfill_applies_todays_redaction(tmp_path):
    with Sandbox(deploy(), data=tmp_path) as sandbox:
        talk(sandbox, "Write to ann@example.com about it.", "I will.")
    with Sandbox(deploy(alsoRedact=["emails"]), data=tmp_path) as sandbox:
        for job in backfilling.Backfill(stack := Operator(sandbox), "again").jobs("ann"):
            stack.send(inbox.Address("operator", "ann"), job)
        sandbox.settle()
        assert held(sandbox) == ["Write to [REDACTED] about it.", "I will."]


@pytest.mark.parametrize("words", ["Use two spaces for Go. service-a depends on service-b.", "Stop using tabs for Go."])
def test_a_job_still_makes_two_calls(sandbox, words):
    talk(sandbox, "Use tabs for Go.")
    calls = watch(sandbox, "bedrock-agentcore")
    talk(sandbox, words, "Noted.")
    assert (len(calls), earlier(sandbox)) == (2, ["tabs"])


def test_they_go_when_their_days_are_over_and_older_talk_is_never_kept():
    with Sandbox(deploy(passageRetentionDays=30)) as sandbox:
        post(sandbox, **window(["The old router blinks."], int(time.time() * 1000) - 31 * DAY_MS))
        post(sandbox, **window(["The undated router blinks."], 315_532_800_000))
        talk(sandbox, "Use tabs for Go.", "Noted.", "Use two spaces for Go.")
        sandbox.advance(29 * 86_400)
        assert (len(held(sandbox)), earlier(sandbox)) == (4, ["tabs"])
        sandbox.skip(86_400)
        assert Client(Operator(sandbox)).session("ann").search_past("tabs") == []
        sandbox.advance(600)
        sandbox.settle()
        assert (sandbox.records(passages=True), remembered(sandbox)) == ([], ["2 spaces for Go"])
        assert "router" not in stores.ledger(sandbox)


def test_none_are_kept_without_the_key():
    with Sandbox(deploy(passageRetentionDays=None)) as sandbox:
        talk(sandbox, "Use tabs for Go.", "Noted.", "Use two spaces for Go.")
        assert sandbox.records(passages=True) == []
        with pytest.raises(Failure, match="set passageRetentionDays"):
            Client(Operator(sandbox)).session("ann").search_past("tabs")


def test_forgetting_a_key_takes_its_sentences_and_their_echoes_and_leaves_the_rest(sandbox):
    talk(sandbox, "The build is red. Never mention project Bluebird.", "Bluebird is off limits. I will fix the build.")
    talk(sandbox, "Anything to avoid?", "I never mention project Bluebird. That is all.", session="s-2")
    sandbox.say("ann", "s-3", "Good morning. Never mention project Bluebird.")  # still waits for a trigger
    sandbox.skip(120)
    [record] = sandbox.records()
    erasure.erase_key(ActorRecords(stack := Operator(sandbox), "ann"), topic_id(record["content"]["key"]), None)
    for job in backfilling.Backfill(stack, "again").jobs("ann"):
        stack.send(inbox.Address("operator", "ann"), job)
    sandbox.settle()
    assert "bluebird" not in stores.learned(sandbox).lower()
    assert held(sandbox) == [
        *("The build is red.", "I will fix the build.", "Anything to avoid?", "That is all.", "Good morning.")
    ]


def test_a_key_forgotten_before_passages_were_kept_does_not_come_back_with_a_backfill(tmp_path):
    with Sandbox(deploy(passageRetentionDays=None), data=tmp_path) as sandbox:
        talk(sandbox, "Never mention project Bluebird.", "Bluebird is off limits.")
        talk(sandbox, "The build is red.", session="s-2")
        [record] = sandbox.records()
        erasure.erase_key(ActorRecords(Operator(sandbox), "ann"), topic_id(record["content"]["key"]), None)
    with Sandbox(deploy(), data=tmp_path) as sandbox:
        for job in backfilling.Backfill(stack := Operator(sandbox), "again").jobs("ann"):
            stack.send(inbox.Address("operator", "ann"), job)
        sandbox.settle()
        assert held(sandbox) == ["The build is red."]


def test_an_answer_that_was_taken_back_or_never_held_is_no_earlier_answer(sandbox):
    post(sandbox, key="home.city", text="Leeds")
    post(sandbox, key="home.city", text="York", sender="operator", pin=True)
    post(sandbox, key="home.city", text="Hull")
    tell(sandbox, "I prefer pytest.")
    tell(sandbox, "Forget what I said about pytest.")
    assert (earlier(sandbox), remembered(sandbox)) == (["Leeds"], ["York"])


def test_an_export_restores_them_once_and_not_what_was_forgotten_since(tmp_path):
    with Sandbox(deploy()) as sandbox:
        talk(sandbox, "The router blinks. My gout is back.", "Restart it.")
        stack, backup = Operator(sandbox), tmp_path / "backup.jsonl"
        backup.write_text("".join(json.dumps(row) + "\n" for row in exporting.export(stack, ["ann"], events=False)))
        erasure.erase_words(ActorRecords(stack, "ann"), "gout")
        archive.restore(stack, backup, archive.Counter())
        sandbox.settle()
        assert held(sandbox) == ["The router blinks.", "Restart it."]
    with Sandbox(deploy()) as sandbox:
        archive.catch_up(stack := Operator(sandbox), archive.check(backup))
        for _ in range(2):
            archive.restore(stack, backup, archive.Counter())
            sandbox.settle()
        assert held(sandbox) == ["The router blinks. My gout is back.", "Restart it."]


def test_an_actor_neither_reads_nor_erases_the_one_below(sandbox):
    talk(sandbox, "My router blinks.")
    talk(sandbox, "My router hums.", actor="ann/x")
    found = Client(stack := Operator(sandbox)).session("ann").search_past("router")
    assert [one.text for one in found] == ["My router blinks."]
    erasure.erase_actor(ActorRecords(stack, "ann"), 0, lambda _: None)
    assert held(sandbox) == ["My router hums."]
    assert "blinks" not in stores.learned(sandbox)
