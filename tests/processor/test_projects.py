"""What is said in a project is kept for it, under any extractor."""

from collections import Counter

import pytest

from agentcore_memory.schemas import inbox
from processor import CandidateMemory
from processor.learning import Learner
from processor.rehearsal import Rehearsal
from processor.settings import Learning

START = 1_790_000_000_000


def known(*said, extractor=None):
    """Each of `said` is a project and a message, or a statement."""
    learner = Learner.of(Learning())
    learner = Learner(learner.profile, learner.redactor, extractor or learner.extractor)
    memory = Rehearsal.afresh(learner, 0.7, Counter())
    for number, (project, text) in enumerate(said):
        at = START + number * 60_000
        if isinstance(text, dict):
            memory.tell(inbox.Remember(at=at, project=project, **text))
        else:
            memory.hear(inbox.Conversation(session=f"s-{number}", messages=[inbox.Message("USER", text, at, project)]))
    return {(one["value"].lower(), *one["applies_when"].get("projects", ())) for one in memory.contents()}


@pytest.mark.parametrize(
    "wording",
    ["In this repo, use {}.", "Use {} here.", "Here we always use {}", "We use {}.", "for this project use {}"],
)
def test_each_repository_keeps_its_own_answer(wording):
    said = ("acme/api", wording.format("pnpm")), ("heron", wording.format("yarn"))
    assert known(*said) == {("pnpm", "acme/api"), ("yarn", "heron")}


@pytest.mark.parametrize("text", ["I prefer pnpm.", "Always use pnpm.", "We use pnpm in all our projects."])
def test_what_is_not_about_the_project_holds_anywhere(text):
    assert [len(answer) for answer in known(("api", text))] == [1]


def test_a_change_of_mind_changes_the_projects_answer_in_the_spelling_that_it_has():
    said = (
        ("", "In billing-api, use pnpm."),
        ("heron", "In this repo, use pnpm."),
        ("acme/billing-api", "Always use yarn."),
    )
    assert known(*said) == {("yarn", "billing-api"), ("pnpm", "heron")}


def test_an_ending_spares_the_other_project():
    said = ("api", "We use pytest."), ("heron", "We use pytest."), ("api", "We no longer use pytest.")
    assert known(*said) == {("pytest", "heron")}


def test_what_is_told_is_for_the_project_only_if_it_says_so():
    told = [{"text": "The logs of this repo are in S3."}, {"text": "Our wiki is here: wiki.example.com"}]
    told.append({"text": "make", "key": "build", "scope": {"projects": ["this repo"]}})
    assert known(*(("api", one) for one in told)) == {
        ("the logs of this repo are in s3.", "api"),
        ("our wiki is here: wiki.example.com",),
        ("make", "api"),
    }


def test_an_extractor_of_ones_own_needs_to_know_nothing_of_projects():
    def extractor(conversation):
        return [CandidateMemory(key="rule", value=turn.text, quote=turn.text) for turn in conversation.user_turns]

    said = ("api", "ship on mondays here"), ("heron", "dans this repo, le vendredi")
    assert known(*said, extractor=extractor) == {(text, project) for project, text in said}
