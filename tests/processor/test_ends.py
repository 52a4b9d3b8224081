"""Ends in words, read against Wednesday 10 February 2027, 09:30 UTC."""

from datetime import UTC, datetime

import pytest

from agentcore_memory.schemas.ends import read_end, without_end
from agentcore_memory.schemas.times import moment

SAID = round(datetime(2027, 2, 10, 9, 30, tzinfo=UTC).timestamp() * 1000)

DAYS = {
    "2027-02-10": ["Just for today, answer in French", "until EOD", "For the rest of the day, no deploys"],
    "2027-02-11": ["until tomorrow"],
    "2027-02-12": [
        "Until Friday, never deploy to prod.",
        "Don't deploy until Friday",
        "UNTIL FRI",
        "no merges 'til friday pls",
        "I can't eat solids until Friday",
        "I was told to rest, so no runs until Friday",
    ],
    "2027-02-14": ["I'm on call this week", "This week, don't deploy.", "until next week", "until the end of the week"],
    "2027-02-17": ["until Wednesday", "for the next week"],
    "2027-02-19": ["until next Friday", "until Friday next week"],
    "2027-02-24": ["For the next two weeks, always ask Bo.", "I'm on leave for 2 weeks", "until 2 weeks"],
    "2027-02-28": ["until March", "No sugar this month", "until the end of the month"],
    "2027-03-03": [
        "Ask Bo while I'm on leave until 3 March.",
        "until March 3rd",
        "until Wed, 3 Mar 2027",
        "until the 3rd of March",
        "until the 3rd",
        "until 2027-03-03",
        "until 2027/3/3",
        "until 03/03/2027",
    ],
    "2027-03-25": ["until 25/03/2027", "until 3/25/2027"],
    "2027-03-31": ["The freeze runs on through March", "until the end of March", "through next month"],
    "2027-12-31": ["until 2028", "for the rest of the year"],
    "2028-01-05": ["until 5 January"],
}


@pytest.mark.parametrize(("text", "day"), [(text, day) for day, texts in DAYS.items() for text in texts])
def test_a_named_day_holds_through_its_end(text, day):
    assert moment(read_end(text, SAID)) == f"{day}T23:59:59+00:00"


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("until 2027-03-01T12:00:00+02:00", "2027-03-01T10:00"),
        ("until 2027-03-01T12:00Z", "2027-03-01T12:00"),
        ("until 2027-03-01 12:00", "2027-03-01T12:00"),
        ("No deploys until Friday at 5pm", "2027-02-12T17:00"),
        ("No deploys until noon tomorrow", "2027-02-11T12:00"),
        ("until 08:00", "2027-02-11T08:00"),
        ("For the next 3 hours, stay quiet", "2027-02-10T12:30"),
    ],
)
def test_a_time_is_exact(text, time):
    assert moment(read_end(text, SAID)) == f"{time}:00+00:00"


@pytest.mark.parametrize(
    "text",
    [
        "Use the old API until the migration is done",
        "Never merge until CI is green",
        "I work until 5",
        "I work until 5pm",
        "I don't start until Monday",
        "Wait until Friday",
        "We have until Friday",
        "I work Monday through Friday",
        "Every week I'm away until Thursday",
        "Go through Friday's logs",
        "We used yarn until March",
        "We switched to pnpm this week",
        "Starting this week, use pnpm",
        "Today we use PostgreSQL",
        "One more thing before we stop for today: use tabs",
        "Keep logs for 30 days",
        "I've been vegan for two years",
        "Always show the forecast for the next 7 days",
        "Retry until the 3rd failure",
        "Read until 2048 bytes are in",
        "for the next few weeks",
        "until 03/04/2027",
        "until 31 February",
        "until 1 February",
        "until 2020-01-01",
        "until Friday 5pm PST",
        "Tabs until Friday, and spaces until Monday",
    ],
)
def test_what_dates_no_end_has_none(text):
    assert read_end(text, SAID) is None


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Until Friday, never deploy to prod.", "never deploy to prod."),
        ("Don't deploy until Friday at 5pm, please", "Don't deploy, please"),
        ("Just for today, answer in French", "answer in French"),
        ("I'm on leave for two weeks.", "I'm on leave."),
        ("Never merge until CI is green", "Never merge until CI is green"),
    ],
)
def test_only_a_dated_end_is_cut_out(text, rest):
    assert without_end(text, SAID) == rest
