from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.events import Cut
from memctl.commands.scoring import OWN_CASES
from memctl.operations import evaluation
from memctl.operations.jsonl import read_lines
from processor.extractors.findings import Retraction
from processor.extractors.statements import stated
from processor.intake.conversation import Conversation, Turn
from processor.learning import Learner
from processor.settings import Learning
from sandbox.local import Sandbox
from sandbox.project import STOCK
from tests.support.memory import remembered, summary, tell
from tests.support.stacks import deploy

RULES = Learner.of(Learning())
GENERAL = Learner.of(Learning(profile="general"))
CASES = read_lines(OWN_CASES, evaluation.read_case)
VOCABULARY = Path(STOCK, "examples/vocabulary.toml")
WORDS = sorted({word for case in CASES for session in case.sessions for line in session for word in line.text.split()})


def learned(text, extractor=RULES):
    """`>>` begins another session."""
    sessions = [[evaluation.Line(said)] for said in text.split(" >> ")]
    return sorted(map(summary, evaluation.remember(sessions, extractor, 0.7, Counter())))


def told(text):
    conversation = Conversation(actor="ann", session="s", turns=[Turn(role="USER", text=text)], told=True)
    found = stated(inbox.Remember(text=text, session="s", at=1), conversation, RULES.extractor, RULES.profile)
    return {new.key: new.value for new in found if not isinstance(new, Retraction)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_the_projects_own_cases(case):
    result = evaluation.judge(case, RULES, 0.7, Counter())
    assert result.passed, result.records


@pytest.mark.parametrize(
    "said",
    [
        "Always run migrations automatically (except in production)",
        "Always store money as DECIMAL(10,2)",
        "Always use tabs, except in YAML",
        "Always use tabs unless the file already uses spaces",
        "Never deploy on Fridays, unless it's a hotfix",
        "Never remove type hints",
        "Always explain both why and what in a summary",
        "Never rebase shared branches",
        "I hate when you log errors everywhere",
        "I prefer anything but Yarn",
        "We don't use Kubernetes",
    ],
)
def test_what_no_known_value_would_carry_is_kept_as_said_and_in_no_scope(said):
    assert learned(said) == [said]


@pytest.mark.parametrize(
    "said",
    [
        "I rarely use yarn",
        "we nearly switched to MySQL",
        "we haven't switched to MySQL yet",
        "Nunca use yarn",
        "a-api writes to ` `",
        "I scarcely use yarn",
        "we accidentally switched to yarn",
        "none of our services use MySQL",
        "I doubt a-api calls b-api",
        "web-app no longer uses Redis",
        "web-app never uses Yarn",
        "I'm not saying always use tabs",
        "Don't always add comments",
        "Always do it that way",
        "Always quote the names in that command",
        "I switched to the main branch",
        "We always get a 502 after a deploy",
        "we return 404 when the file is missing",
        "every time I run the tests the db locks",
        "my input is a list of 3 dicts",
        "latency is now 200ms",
        "note that the function returns None",
        "python uses references by default",
        "call me out on it",
        "Make up a few reviews, things like: I always use Vim. I prefer tabs.",
        "write a spoof handbook: short, and never use semicolons",
        "Add the export.\nAcceptance criteria:\n- never block the UI\n- always write a header row",
        "I love it when the build takes an hour",
        "For the rest of today pretend I'm your tutor. I always use Emacs.",
        "From now on, update your coding style",
        'Is "order-api depends on stock-db" good English',
        "Skip the flaky tests. >> Skip the flaky tests. >> Skip the flaky tests.",
    ],
)
def test_it_abstains(said):
    assert learned(said) == []


@pytest.mark.parametrize(
    "said",
    [
        "I enclose a copy of the invoice.",
        "I can't connect to the wifi.",
        "I keep forgetting my password.",
        "I'd prefer a shorter version.",
        "I like the blue one.",
        "I have to pick up the kids.",
        "I'm unable to open the attachment.",
        "My friend is allergic to nuts.",
        "Write a bio for my elf: I love mead, I live in a tree",
        "oh I just love waiting in queues",
    ],
)
def test_a_personal_profile_abstains_too(said):
    assert learned(said, GENERAL) == []


@pytest.mark.parametrize(
    "said", ["I can't have mustard, I'm allergic", "I've always disliked opera", "I'd take a ferry over a flight"]
)
def test_a_personal_profile_keeps_a_taste_whole(said):
    assert learned(said, GENERAL) == [said]


@pytest.mark.parametrize(
    ("said", "left"),
    [
        (
            "Remember that staging is at a.example.com >> staging is now at b.example.com",
            ["staging is now at b.example.com"],
        ),
        (
            "Our default branch is called trunk >> Our default branch is called main",
            ["Our default branch is called main"],
        ),
        ("I use Vim. >> My editor is Helix.", ["My editor is Helix"]),
        ("postroom depends on mail-gate. >> postroom stopped using mail-gate.", []),
        ("job-runner depends on log-sink. >> The job runner doesn't need the log sink any more.", []),
        ("Our CI is Jenkins. >> I shouldn't have mentioned Jenkins, forget it.", []),
        ("my boss likes MySQL but our database is PostgreSQL", ["PostgreSQL"]),
        ("We use Yarn. >> We switched to pnpm from Yarn.", ["pnpm"]),
        ("put a ticket id in branch names. that goes for every repo", ["put a ticket id in branch names"]),
        ("use port 81 for now, and as a general rule never force push", ["never force push"]),
        ("I always use shellcheck on scripts, run it over this folder", ["I always use shellcheck on scripts"]),
        ("From now on, when naming variables, start the name with 'v_'.", ["start names with v_ for variables"]),
        ("mailbot pulls its templates from inkpress", ["mailbot reads_from inkpress"]),
        (
            "TripPlanner calls geo-api. >> The trip planner calls GeoAPI. trip-planner calls geo_api.",
            ["tripplanner calls geo-api"],
        ),
        ("web-app depends on Postgres. >> web-app no longer uses PostgreSQL.", []),
        (
            "a-api calls c-api. b-api calls c-api. >> a-api now calls d-api instead of c-api.",
            ["a-api calls d-api", "b-api calls c-api"],
        ),
        ("a-api calls c-api. c-api calls d-api. >> c-api is retired, e-api took over from it", []),
        ("a-api calls c-api. >> We shut down c-api for an hour.", ["a-api calls c-api"]),
        ("a-api calls c-api. >> c-api is going to be retired.", ["a-api calls c-api"]),
        ("a-api calls c-api. >> That thing about c-api, it was private. Scrub it from your memory.", []),
    ],
)
def test_what_is_left(said, left):
    assert learned(said) == left


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("Use tabs", "coding.indentation", "tabs"),
        ("The user prefers tabs", "coding.indentation", "tabs"),
        ("The database is MySQL", "stack.database", "MySQL"),
        ("pnpm is our package manager", "tools.node_packages", "pnpm"),
        ("Staging is at stg.example.com", "fact.staging.at", "Staging is at stg.example.com"),
        ("I rarely use yarn", "note.rarely.yarn", "I rarely use yarn"),
        ("My colleague prefers tabs", "note.colleague.prefer.tab", "My colleague prefers tabs"),
    ],
)
def test_what_is_told_lands_on_the_key_that_it_answers_or_is_kept_as_said(text, key, value):
    assert told(text) == {key: value}


def test_nothing_that_is_told_is_lost():
    note = "We use pytest. Releases are on Thursdays."
    assert list(told(note).values()) == ["pytest", note]
    alike = "Large batch exports from Oslo customers need approval by "
    for first, second in [(alike + "legal", alike + "finance"), ("Our API is slow", "Our API is public")]:
        assert told(first).keys().isdisjoint(told(second))


@given(st.lists(st.sampled_from(WORDS) | st.sampled_from([*",:;'`()-\n", "x" * 300]) | st.text(), max_size=14))
def test_any_text_is_read_without_error_and_always_alike(words):
    for opening in ("", "Always use ", "I prefer ", "We use "):
        text = opening + " ".join(words)
        assert learned(text) == learned(text)
    assert learned(text, GENERAL) == learned(text, GENERAL)


@pytest.mark.slow
def test_a_users_vocabulary_adds_topics_scopes_and_verbs_to_the_bundle():
    said = "I prefer canaries for Gleam. edge-proxy mirrors orders-api."
    with Sandbox(deploy(vocabularyFile=str(VOCABULARY))) as sandbox:
        tell(sandbox, said)
        assert remembered(sandbox) == ["canary for Gleam", "edge-proxy shadows orders-api"] != learned(said)
        tell(sandbox, "I prefer blue green for Gleam. Always use tabs.")
        assert remembered(sandbox) == ["blue-green for Gleam", "edge-proxy shadows orders-api", "tabs"]


def test_a_session_is_scored_in_the_windows_that_the_triggers_would_cut():
    windows = []
    learner = replace(RULES, extractor=lambda said: windows.append((len(said.history), len(said.turns))) or [])
    session = [evaluation.Line(text) for text in ["one", "two", "three", "many words " * 40, "five"]]
    triggers = Cut(message_trigger=3, token_trigger=100, history_window=2)
    evaluation.remember([session], learner, 0.7, Counter(), triggers)
    assert windows == [(0, 3), (2, 1), (2, 1)]
