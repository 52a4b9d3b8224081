"""What is told stays whole, and what differs by a number, a symbol or an order is another note."""

import functools
from collections import Counter
from dataclasses import replace

import pytest

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.times import DAY_MS
from memctl.operations import evaluation
from processor import CandidateMemory
from processor.learning import Learner
from processor.rehearsal import Rehearsal
from processor.settings import Learning
from tests.support.encoder import encoder_folder

NOTES = [
    "We stopped using Kafka because nobody could operate it.",
    "We chose PostgreSQL over DynamoDB because invoices need multi-row transactions",
    "Backups go to s3://acme-backups/nightly/",
    "Postgres 15 runs on port 5432",
    "The flaky retry was introduced in commit 9fceb02",
    "Don't forget that the lift is out.\nUse the back stairs, and ring twice.",
    "Is the VPN down? Then ask Noor, not the help desk.",
    "金曜日にはデプロイしないでください。",
]
LOOKALIKES = [
    ("Never expose port 22.", "Never expose port 5432."),
    ("Never refund order 48213.", "Never refund order 48231."),
    ("Never close ticket OPS-114.", "Never close ticket OPS-141."),
    ("Never connect to 10.0.0.12.", "Never connect to 10.0.12.0."),
    ("Never copy data from staging to prod.", "Never copy data from prod to staging."),
    ("Never use exceptions in C++.", "Never use exceptions in C#."),
]
VOWEL_SIGNS = ("मुझे दाल पसंद है", "मुझे दिल पसंद है")


@functools.cache
def learner_of(name):
    folder = str(encoder_folder()) if name == "classifier" else None
    return Learner.of(Learning(extractor=name, encoder_folder=folder))


@pytest.fixture(params=["rules", pytest.param("classifier", marks=pytest.mark.slow)])
def learner(request):
    return learner_of(request.param)


def told(learner, *texts):
    memory = Rehearsal.afresh(learner, 0.7, Counter())
    for day, text in enumerate(texts, 1):
        memory.tell(inbox.Remember(at=day * DAY_MS, text=text))
    return memory.contents()


def said(learner, *texts):
    return evaluation.remember([[evaluation.Line(text)] for text in texts], learner, 0.7, Counter())


def notes(contents):
    return sorted(content.get("words") or content["value"] for content in contents if {"key", "words"} & content.keys())


@pytest.mark.parametrize("text", NOTES)
def test_a_note_is_whole_and_in_no_scope_that_would_hide_it(learner, text):
    contents = told(learner, text)
    assert notes(contents) == [" ".join(text.split())]
    assert not any(content.get("applies_when") for content in contents)


def test_no_note_ends_another_and_telling_them_again_doubles_none(learner):
    assert len(notes(told(learner, *NOTES))) == len(notes(told(learner, *NOTES, *NOTES))) == len(NOTES)


@pytest.mark.parametrize("pair", [*LOOKALIKES, VOWEL_SIGNS])
def test_told_lookalikes_both_stand(learner, pair):
    assert notes(told(learner, *pair)) == sorted(pair)


@pytest.mark.parametrize("pair", LOOKALIKES)
def test_lookalikes_in_talk_both_stand(learner, pair):
    assert len(said(learner, *pair)) == 2


def test_a_plain_answer_takes_the_profiles_name_and_keeps_its_words(learner):
    [note] = told(learner, "Use spaces for Go.", "Use tabs for Go.")
    assert (note["key"], note["value"], note["words"]) == ("coding.indentation", "tabs", "Use tabs for Go.")


@pytest.mark.parametrize("found", [[], [{"key": "stack.database", "value": "PostgreSQL"}]])
def test_no_extractor_can_take_words_away(found):
    def extract(conversation):
        return [CandidateMemory(**fields, category="fact", quote="We chose PostgreSQL") for fields in found]

    assert notes(told(replace(learner_of("rules"), extractor=extract), NOTES[1])) == [NOTES[1]]


@pytest.mark.parametrize(
    ("talk", "kept"),
    [
        (["Always use Immer for state updates."], "Immer"),
        (["My name is Mai."], "Mai"),
        (["our team uses a trunk-based development practice"], "trunk-based"),
        (["We use Yarn.", "We switched to pnpm yesterday."], "pnpm"),
        (["orders-api reads from Redis.", "orders-api now reads from Memcached."], "Memcached"),
    ],
)
def test_talk_that_is_kept_as_one_record(learner, talk, kept):
    [content] = said(learner, *talk)
    assert kept.lower() in evaluation.words(content).lower()


def test_a_ban_for_today_ends_tonight(learner):
    [ban] = said(learner, "Don't deploy today.")
    assert ban["until"] == "1970-01-03T00:00:00+00:00"
    assert said(learner, "Don't deploy today.", "Hello.") == []


@pytest.mark.parametrize("key", ["deploy-day\u200b", "de\u00adploy-day", "\u2060Deploy_Day\ufe0f", "deploy day"])
def test_a_key_that_looks_like_another_is_that_key(key):
    memory = Rehearsal.afresh(learner_of("rules"), 0.7, Counter())
    memory.tell(inbox.Remember(at=1, key="deploy-day", text="Monday"))
    memory.tell(inbox.Remember(at=2, key=key, text="Friday"))
    assert [(content["key"], content["value"]) for content in memory.contents()] == [("deploy-day", "Friday")]


@pytest.mark.slow
@pytest.mark.parametrize("ask", ["will that affect my life insurance quote", "will this matter for a visa?"])
def test_a_value_has_no_question_on_its_end(ask):
    general = Learner.of(Learning(extractor="classifier", profile="general", encoder_folder=str(encoder_folder())))
    assert notes(said(general, f"I smoke about ten a day, {ask}")) == ["I smoke about ten a day"]


def test_an_item_under_a_ban_is_no_answer_to_the_question_that_it_names(learner):
    texts = ["Never do any of these: Use spaces", "Never do any of these: Use two spaces", "Use tabs"]
    assert notes(told(learner, *reversed(texts))) == texts
