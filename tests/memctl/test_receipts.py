"""Receipts and rivals, in the client, the tools and memctl."""

import pytest

from agentcore_memory import Client, Failure
from agentcore_memory.schemas.receipts import ROOT
from agentcore_memory.tools import tools
from memctl import Stack
from tests.support.memory import metric, remembered, tell
from tests.support.processes import rows

OLD, NEW = "Lunch orders close at eleven in the north kitchen", "Lunch orders close at noon in the north kitchen"
RIVALS = ("Always tag releases with 2 reviewers.", "Always tag releases with 3 reviewers.")


@pytest.fixture
def chat(sandbox):
    return Client(Stack(sandbox.outputs)).session("ann", "s-1")


def test_a_receipt_names_a_similar_note_and_replaces_ends_it(sandbox, chat):
    [old] = chat.remember(OLD).stored
    second = chat.remember(NEW)
    assert ([note.value for note in second.stored], second.replaced, second.similar) == ([NEW], [], [old])
    third = chat.remember(NEW, replaces=old.key)
    assert (third.replaced, third.similar, remembered(sandbox)) == ([old], [], [NEW])


def test_a_correction_that_a_narrower_answer_hides_says_so(chat, ctl):
    chat.remember("Use tabs for Go.").wait()
    [hiding] = chat.remember("2 spaces", key="coding.indentation").hidden_by
    assert (hiding.value, hiding.scope) == ("tabs", {"languages": ["Go"]})
    shown = ctl("remember", "ann", "4 spaces", "--key", "coding.indentation").stdout
    assert 'Replaced: "coding.indentation = 2 spaces"' in shown
    assert 'Still recalled in its place: "(only for languages: Go) coding.indentation = tabs"' in shown


def test_the_tool_gives_the_keys_that_replaces_takes(sandbox, chat):
    remember = next(tool for tool in tools(chat.stack.outputs) if tool.name == "remember")
    [old] = chat.remember(OLD).stored
    assert f'Similar, and still standing: "{old.key} = {OLD}"' in remember.call(chat, {"text": NEW})
    assert f'Replaced: "{old.key} = {OLD}"' in remember.call(chat, {"text": NEW, "replaces": [old.key]})
    assert remembered(sandbox) == [NEW]


def test_memctl_refuses_to_replace_a_key_that_is_not_there(sandbox, ctl):
    [first] = rows(ctl("remember", "ann", OLD, "--json"))
    ctl("remember", "ann", NEW, "--replaces", "note.nothing", status=1)
    [row] = [row for row in rows(ctl("remember", "ann", NEW, "--replaces", first["key"], "--json")) if row["current"]]
    assert ([note["value"] for note in row["receipt"]["replaced"]], remembered(sandbox)) == ([OLD], [NEW])


@pytest.mark.parametrize("what", [[], ["lunch"]])
def test_erasing_takes_the_receipts_too(sandbox, chat, ctl, what):
    receipt = chat.remember(OLD, key="lunch")
    chat.stack.still_pending([receipt._key], 30)
    ctl("forget", "ann", *what, "--yes")
    assert "Contents" not in sandbox.client("s3").list_objects_v2(Bucket=sandbox.outputs["bucketName"], Prefix=ROOT)
    with pytest.raises(Failure, match="its receipt is erased"):
        receipt.wait()


@pytest.mark.parametrize(("verdict", "left"), [("approve", 1), ("reject", 2)])
def test_rivals_both_stand_the_later_first_until_an_operator_settles_them(sandbox, ctl, verdict, left):
    for text in RIVALS:
        tell(sandbox, text)
    later, earlier = [line for line in ctl("recall", "ann", "2 reviewers").stdout.splitlines() if line.startswith("- ")]
    assert ("3 reviewers" in later, "out of date" in later, "out of date" in earlier) == (True, False, True)
    [pair] = rows(ctl("review", "ann", "--json"))
    assert (pair["status"], "3" in pair["value"], "2" in pair["against"]) == ("rival", True, True)
    ctl(verdict, "ann", pair["id"])
    assert (len(remembered(sandbox)), rows(ctl("review", "ann", "--json"))) == (left, [])
    assert "3 reviewers" in (block := ctl("recall", "ann", "reviewers").stdout)
    assert "out of date" not in block


def test_status_and_import_say_that_a_language_was_not_read(sandbox, ctl):
    imported = ctl("import", "-", "--actor", "ann", given='{"text": "Siempre uso tabuladores en los proyectos."}')
    assert "classifierModel" in imported.stderr
    assert (metric(sandbox, "UnreadMessages"), remembered(sandbox)) == (1, [])
    assert "classifierModel" in ctl("status").stdout
