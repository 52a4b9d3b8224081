"""Which project a folder is, and what the commands do with it."""

import json
import subprocess
import time

import pytest

from agentcore_memory import Client
from memctl.operations.projects import project_at, project_of
from tests.support.memory import tell
from tests.support.processes import rows


def git(folder, *arguments):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *who, "-C", folder, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:acme/billing-api.git",
        "https://ann:secret@example.com/Acme/Billing-API/",
        "ssh://git@example.com:2222/group/acme/billing-api.git",
        "https://example.com/org/acme/_git/billing-api",
    ],
)
def test_a_remote_in_any_form_is_one_project(url):
    assert project_at(url) == "acme/billing-api"


@pytest.mark.parametrize(("remote", "name"), [("git@example.com:acme/api.git", "acme/api"), (None, "heron")])
def test_subfolders_worktrees_and_clones_are_one_project(tmp_path, remote, name):
    (tmp_path / "heron/src").mkdir(parents=True)
    for command in ("init", "commit --allow-empty -m first", "worktree add ../tree", "clone . ../copy"):
        git(tmp_path / "heron", *command.split())
    if remote:
        git(tmp_path / "heron", "remote", "add", "origin", remote)
    assert {project_of(str(tmp_path / folder)) for folder in ("heron/src", "tree", "copy")} == {name}


def test_a_folder_that_is_gone_or_on_another_system_has_its_name():
    assert (project_of("/gone/Heron"), project_of("C:\\code\\heron")) == ("heron", "heron")


def test_notes_and_passages_stay_in_their_project_unless_asked_for(sandbox, ctl):
    memory = Client(sandbox.outputs)
    api, heron = (memory.session("ann", context={"projects": name}) for name in ("acme/billing-api", "heron"))
    api.add("In this repo, use pnpm. The importer crashed on Monday.")
    api.flush(wait=30)
    ctl("remember", "ann", "Deploys need a ticket.", "--scope", "projects=billing-api")
    assert [word in api.recall("importer deploys") for word in ("pnpm", "crashed", "ticket")] == [True] * 3
    assert "pnpm" in ctl("recall", "ann", "x", "--context", "projects=billing-api").stdout
    assert "pnpm" not in ctl("recall", "ann", "pnpm", "--context", "projects=zeta/billing-api").stdout
    assert (heron.recall("importer deploys pnpm"), heron.search_past("importer")) == ("", [])
    for project in ("*", "billing-api"):
        assert [one.project for one in heron.search_past("importer", project=project)] == ["acme/billing-api"]
    listed = ctl("list", "ann").stdout
    assert listed.index("In acme/billing-api") < listed.index("pnpm") < listed.index("tools.node_packages")


def test_other_projects_cannot_crowd_a_passage_out(sandbox):
    memory = Client(sandbox.outputs)
    busy, quiet = (memory.session("ann", context={"projects": name}) for name in ("busy", "quiet"))
    quiet.add("Among many other things the importer once crashed. " + "More words. " * 100)
    for number in range(105):
        busy.add(f"importer crashed, importer crashed {number} " + "x" * 1000)
    sandbox.settle()
    assert [one.project for one in quiet.search_past("importer crashed")] == ["quiet"]


def test_an_answer_for_this_repo_waits_in_review_for_its_project(sandbox, ctl):
    tell(sandbox, "In this repo, use pnpm. In this repo, use tabs.")
    assert [row["status"] for row in rows(ctl("review", "ann", "--json"))] == ["no project"] * 2
    assert "--project" in ctl("approve", "ann", "tools.node_packages", status=2).stderr
    ctl("approve", "ann", "tools.node_packages", "--project", "heron")
    ctl("reject", "ann", "coding.indentation")
    assert [record["content"]["applies_when"] for record in sandbox.records()] == [{"projects": ["heron"]}]
    assert rows(ctl("review", "ann", "--json")) == []


@pytest.mark.parametrize("paginated", [False, True])
def test_a_codex_session_is_imported_with_its_project_and_only_what_was_typed(sandbox, ctl, tmp_path, paginated):
    def event(kind, text):
        item = {"type": kind.title() + "Message", "id": kind, "content": [{"type": "text", "text": text}]}
        return {"type": "item_completed", "item": item} if paginated else {"type": f"{kind}_message", "message": text}

    injected = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Always use tabs."}]}
    lines = [
        ("session_meta", {"id": "c-1", "cwd": "/gone/x", "git": {"repository_url": "git@example.com:acme/api.git"}}),
        ("response_item", injected),
        (
            "event_msg",
            event("user", "# Context from my IDE\nAlways use Vim.\n## My request for Codex:\nUse pnpm here."),
        ),
        ("world_state", {"new": 1}),
        ("event_msg", event("agent", "Noted.")),
    ]
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 3600))
    text = "".join(json.dumps({"timestamp": at, "type": kind, "payload": payload}) + "\n" for kind, payload in lines)
    (tmp_path / "rollout-1.jsonl").write_text(text + '{"timestamp": "torn')
    assert "Codex's messages (2)" in ctl("import", "rollout-1.jsonl", "--actor", "ann").stderr
    [record] = sandbox.records()
    assert (record["content"]["value"], record["content"]["applies_when"]) == ("pnpm", {"projects": ["acme/api"]})
