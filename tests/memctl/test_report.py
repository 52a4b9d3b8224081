"""The report, as Chromium lays it out on a phone."""

import html
import json
import os
import re
import shutil
import subprocess
import time

import pytest

from agentcore_memory.schemas import inbox
from memctl import Stack
from memory_api.page.cards import cards, entry_in_words
from processor.admin import Entry, Story
from sandbox.jobs import send
from tests.support.memory import post, put_record, tell
from tests.support.processes import required

ATTACK = "<img src=x onerror=document.title=1></td><script>document.title=1</script>"
# The report allows no script, so a page around it does the measuring.
PROBE = """<iframe src="memory-ann.html" width="400" height="800" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  const boxes = all('rect').map(box => box.getBoundingClientRect());
  const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  document.body.textContent = JSON.stringify({
    cards: all('article').map(card => card.innerText.split('\\n').filter(Boolean)),
    title: page.title, text: page.body.textContent, headings: all('h3').map(h => h.textContent),
    memories: all('article.current').length, edges: all('article.relationship').length,
    arrows: all('.arrow').length, boxes: boxes.length,
    overlaps: boxes.filter(a => boxes.some(b => meet(a, b))).length,
    too_wide: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    active: all('script, img, link, iframe, a:not([href^=\\\\#])').length,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
  })"></iframe>"""
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def measure(folder):
    (folder / "probe.html").write_text(PROBE)
    command = [
        required(shutil.which("chromium"), "chromium"),
        *f"--headless --disable-gpu --allow-file-access-from-files --dump-dom {OFFLINE}".split(),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
        (folder / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_five_hundred_memories_are_readable_and_stored_text_stays_text(sandbox, ctl, tmp_path):
    tell(sandbox, "Use tabs for Go.")
    tell(sandbox, "From now on use two spaces for Go.")
    post(sandbox, text="Never use <b>bold</b> tags.")
    send(sandbox, " ".join(f"Never use lib{n}x in {('Go', 'Rust', 'C#')[n % 3]}." for n in range(398)))
    send(sandbox, " ".join(f"service-{n // 3} calls service-{n % 80 + 1}." for n in range(100)))
    sandbox.settle()
    put_record(sandbox, "/facts/ann/", ATTACK, "x" * 3000)
    ctl("report", "ann")
    page = measure(tmp_path)
    assert (page["memories"], page["edges"], page["arrows"], page["boxes"]) == (400, 100, 100, 81)
    assert page["headings"] == ["Everywhere", "Only for C#", "Only for Go", "Only for Rust", "SemanticFacts"]
    assert (page["overlaps"], page["too_wide"], page["active"], page["fetched"]) == (0, False, 0, 0)
    assert page["title"] == "Memory of ann"
    for words in (ATTACK, "<b>bold</b>", "Use tabs for Go."):
        assert words in page["text"]


def test_a_person_reads_the_statement_first_and_the_key_last_whatever_became_of_it(sandbox, ctl, tmp_path):
    stack = Stack(sandbox.outputs)

    def state(kind, sender="operator", **fields):
        sandbox.skip(2)
        stack.send(inbox.Address(sender, "ann"), kind(at=int(time.time() * 1000), **fields))
        sandbox.settle()

    tell(sandbox, "Always use pnpm.", "From now on use tabs for Go.")
    tell(sandbox, "From now on use two spaces for Go.")
    state(inbox.Remember, text="Vim", key="tools.editor", pin=True)
    state(inbox.Remember, "agent", text="Emacs", key="tools.editor")
    state(inbox.Remember, "agent", text="No prod.", key="deploy.freeze", until=4_102_444_799_000)
    state(inbox.Remember, text="Ask Bo.", key="on_call", until=int(time.time() * 1000) + 60_000)
    state(inbox.Remember, text="It needs it.", edge=("billing", "depends_on", "ledger"))
    state(inbox.Remember, text="Ann owns it.", edge=("developer", "owns", "billing"))
    state(inbox.Retract, key="tools.node_packages")
    state(inbox.Retract, key="billing depends_on ledger")
    sandbox.skip(120)
    ctl("report", "ann")
    page = measure(tmp_path)
    shown = [re.sub(r"\d+ \w+ 20(?!99)\d\d(, \S+ UTC)?", "DAY", " | ".join(card)) for card in page["cards"]]
    assert not page["too_wide"]
    assert [re.sub(r" \| History: \d statements", "", card) for card in shown] == [
        "Editor: Vim | Pinned | DAY · set by an operator | tools.editor",
        "Deploy freeze: No prod. | Until 31 December 2099, 23:59 UTC | DAY · noted by an assistant | deploy.freeze",
        "Indentation: 2 spaces | “From now on use two spaces for Go.” | DAY · you said this | coding.indentation",
        "developer owns billing | “Ann owns it.” | DAY · set by an operator | developer owns billing",
        "Editor: Emacs | Conflicts with a pin | DAY · noted by an assistant | The pinned answer holds: Editor: Vim"
        " | tools.editor",
        "billing depends on ledger | Ended | “It needs it.” | DAY · set by an operator | Ended on DAY, by an operator"
        " | billing depends_on ledger",
        "On call: Ask Bo. | Ran out Held until DAY | DAY · set by an operator | on_call",
        "Node packages: pnpm | Ended | “Always use pnpm.” | DAY · you said this | Ended on DAY, by an operator"
        " | tools.node_packages",
    ]
    assert "Replaced Indentation: tabs" in " ".join(page["text"].split())


def test_what_waits_or_was_rejected_shows_its_value_once():
    def said(status, value):
        return Entry(time="", session="", status=status, value=value, applies_when={"languages": ["Go"]}, quote="")

    history = [said("rejected", "nano"), said("waiting", "Vim"), said("waiting", "Vim")]
    shown = [(card.state, card.statement) for card in cards(Story(key="tools.editor", current=[], history=history))]
    assert shown == [("undecided", "Editor: Vim"), ("past", "Editor: nano")]


@pytest.mark.parametrize(
    ("key", "value", "ends", "words"),
    [
        ("tools.test_framework", "pytest", False, "Test framework: pytest"),
        ("communication.length", "concise", False, "Communication length: concise"),
        ("coding.quotes", "single quotes", False, "single quotes"),
        ("personal.home", "I live in the Hague", False, "I live in the Hague"),
        ("note.a1b2", "Ask Bo.", False, "Ask Bo."),
        ("web depends_on api", "web depends_on api", False, "web depends on api"),
        ("tools.editor", "", True, "End of “Editor”"),
    ],
)
def test_a_bare_answer_gets_its_question_and_a_clause_stands_alone(key, value, ends, words):
    entry = Entry(time="", session="", status="waiting", value=value, applies_when={}, quote="", ends=ends)
    assert entry_in_words(key, entry) == words
