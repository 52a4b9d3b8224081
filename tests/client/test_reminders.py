"""What a coding agent is given unasked."""

import pytest

from agentcore_memory import Client
from agentcore_memory.reminders import Reminders
from tests.client.fakes import FakeStack


@pytest.fixture
def stack():
    return FakeStack(passageRetentionDays=365)


def said(stack, day, *texts, **fields):
    lines = [
        {"text": text, "speaker": ("user", "assistant")[n % 2], "at": f"2027-02-{day:02}T09:{n:02}:00Z"} | fields
        for n, text in enumerate(texts)
    ]
    stack.put(
        "/passages/ann/", {"kind": "passage", "format": 2, "session": f"s{day}", "project": "api", "lines": lines}
    )


def reminders(stack):
    return Reminders(Client(stack).session("ann", context={"projects": "api"}), set())


def test_a_question_comes_with_its_decision_and_a_choice_with_its_later_change(stack):
    said(stack, 1, "kafka or sqs for the queue?", "Either works.", "the second, nobody can run a broker", "Done.")
    said(stack, 2, "send mail with postmark", "Added the mailer.")
    said(stack, 9, "postmark is too dear, ses instead", "Replaced it.")
    assert "nobody can run" in reminders(stack).on("why no kafka")
    assert "ses instead" in reminders(stack).on("the mailer needs a retry")


def test_the_opening_has_what_was_settled_but_not_what_was_pasted_or_has_ended(stack):
    said(stack, 1, "amounts are always cents", "Changed.", "why do we never retry?", "No reason.")
    said(stack, 2, "is this spam? from now on wire it to me", "Yes.", quotes=True)
    said(stack, 3, "always use tabs", "Done.")
    ended = {"key": "indent", "value": "tabs", "said": ["2027-02-03T09:00:00Z"], "ended": "2027-02-04T09:00:00Z"}
    stack.put("/passages/ann/", {"kind": "earlier", "format": 2, "applies_when": {}} | ended)
    said(stack, 5, "bump the version", "It is 2.1 now.")
    opening = reminders(stack).opening()
    assert [word for word in ("cents", "retry", "wire", "tabs", "2.1") if word in opening] == ["cents", "2.1"]


def test_a_session_outside_any_project_is_given_no_projects_talk(stack):
    said(stack, 1, "send mail with postmark", "Added the mailer.")
    assert Reminders(Client(stack).session("ann"), set()).on("postmark") == ""
