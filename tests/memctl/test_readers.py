"""The files that import and run read."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agentcore_memory.errors import BadInput
from memctl.operations import jsonl, readers

EXAMPLES = Path(__file__).parents[2] / "examples"
SAMPLES = EXAMPLES / "importing"
NINE = datetime(2026, 11, 23, 9, tzinfo=UTC).timestamp()
CHAT = [{"role": "user", "content": "Tabs."}, {"role": "assistant", "content": "Noted."}]


def read(*paths, **options):
    with readers.read(paths, readers.Options(**options)) as spool:
        return list(spool)


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def spoken(messages):
    return [(message.role, message.text) for message in messages]


def day(message):
    return datetime.fromtimestamp(message.time, UTC).isoformat()[:16]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def test_of_a_claude_code_session_only_what_was_typed_is_the_users():
    messages = read(SAMPLES / "claude_code", actor="ann")
    assert spoken(messages) == [
        ("USER", "Always use tabs for Go."),
        ("ASSISTANT", "Noted."),
        ("USER", "service-a depends on service-b."),
        ("USER", "Use four spaces for Python."),
    ]
    assert {(message.actor, message.session[:8]) for message in messages} == {("ann", "7d0c1f52")}
    assert day(messages[0]) == "2026-03-02T09:03"


def test_a_folder_gives_no_subagent_no_settings_and_no_copy(saved, tmp_path):
    session = next(SAMPLES.rglob("7d0c*")).read_text()
    saved(session, "p/a.jsonl")
    saved(session.replace("7d0c1f52", "resumed") + lines({"type": "of-a-later-release", "content": "x"}), "p/b.jsonl")
    saved(lines({"text": "A subagent's task."}), "p/a/subagents/agent-1.jsonl")
    saved(json.dumps([{"content": "Feedback.", "user_id": "u"}]), "message_feedback.json")
    with readers.read([tmp_path, tmp_path / "p/a.jsonl"], readers.Options()) as spool:
        assert (len(spool), sorted(spool.left_out.values())) == (4, [1, 4])


def test_chatgpt_gives_the_current_branch():
    messages = read(SAMPLES / "conversations.json")
    assert spoken(messages) == [
        ("USER", "Always use pnpm."),
        ("ASSISTANT", "pnpm it is."),
        ("USER", "From now on use two spaces for Python."),
    ]
    assert (messages[0].session[:8], day(messages[0])) == ("69f4a2b0", "2026-05-01T09:01")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda tree: tree.pop("current_node"), "several branches"),
        (lambda tree: tree["mapping"]["root"].update(parent="voice"), "broken at the node 'voice'"),
    ],
)
def test_a_chatgpt_tree_without_one_clear_branch_is_refused(saved, change, words):
    [tree] = json.loads((SAMPLES / "conversations.json").read_text())
    change(tree)
    with pytest.raises(BadInput, match=f"line 2, item 1: .*{words}"):
        read(saved(json.dumps([tree], indent=1)))


def test_a_list_of_messages_takes_its_actor_session_and_time_from_around_it():
    messages = read(SAMPLES / "messages.jsonl")
    assert [message.role for message in messages] == ["OTHER", "USER", "TOOL", "ASSISTANT"]
    assert {(m.actor, m.session, day(m)) for m in messages} == {("bob", "chat-7", "2026-04-01T09:00")}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value", [CHAT, [CHAT], {"messages": CHAT}, [{"messages": CHAT}], {"conversations": [{"messages": CHAT}]}]
)
def test_messages_however_they_are_wrapped(saved, value, indent):
    assert spoken(read(saved(json.dumps(value, indent=indent)))) == [("USER", "Tabs."), ("ASSISTANT", "Noted.")]


@pytest.mark.parametrize("wrap", [list, lambda chat: {"messages": chat}])
def test_each_list_is_a_session_of_its_own(saved, wrap):
    first, _, second, _ = read(saved(lines(wrap(CHAT), wrap(CHAT))))
    assert first.session != second.session


def test_a_long_document_is_read_whole_with_the_fields_after_its_list(saved, monkeypatch):
    monkeypatch.setattr(jsonl, "_PIECE", 64)
    texts = [f"{'x' * n} é 😀 \\u and half \ud83d." for n in range(70)]
    file = saved(json.dumps({"messages": [{"content": text} for text in texts], "user_id": "ann"}))
    assert [(m.actor, m.text) for m in read(file)] == [("ann", text.replace("\ud83d", "\ufffd")) for text in texts]


def test_mem0s_memories_are_told_at_the_time_of_their_last_change():
    on_call, tabs = read(SAMPLES / "mem0.json")
    assert (tabs.actor, tabs.text, tabs.told, day(tabs)) == (
        "ann",
        "Prefers tabs for JavaScript",
        True,
        "2026-02-05T09:00",
    )
    assert on_call.until == pytest.approx(datetime(2036, 1, 2, tzinfo=UTC).timestamp() - 0.001, abs=1e-4)


def test_openmemorys_backup_gives_the_persons_active_memories(saved):
    rows = [{"user_id": "row-1", "app_id": None, "content": s, "state": s} for s in ("active", "deleted", "paused")]
    file = saved(json.dumps({"user": {"id": "row-1", "user_id": "ann"}, "memories": rows}, indent=2))
    assert [(m.actor, m.text, m.told) for m in read(file)] == [("ann", "active", True)]


def test_a_plain_list(saved):
    wanted = ["Deploys go through Argo.", "Staging is at stg.example.com, behind the VPN."]
    for file in (saved("\r\n".join(wanted), "list.TXT"), saved(json.dumps(wanted))):
        assert [(message.text, message.told) for message in read(file)] == [(text, True) for text in wanted]
    assert [message.text for message in read(SAMPLES / "memories.md")] == [f"Team payments: {text}" for text in wanted]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "Never do any of these:\n\n- Push to main\n- Skip tests\n\nUse tabs.",
            ["Never do any of these: Push to main", "Never do any of these: Skip tests", "Use tabs."],
        ),
        ("Never:\nPush to main\nSkip tests\n\nUse tabs.", ["Never: Push to main", "Never: Skip tests", "Use tabs."]),
        (
            "# Notes\n## Don't\n* Force-push\n### In CI\n1. Cache\n## Do\n- [x] Rebase",
            ["Don't: Force-push", "Don't: In CI: Cache", "Do: Rebase"],
        ),
        ("Forbidden\n---\n- eval\n\n**In CI**\n- curl", ["Forbidden: eval", "Forbidden: In CI: curl"]),
        ("- Never use\n  - eval\n  - exec\n- Use tabs", ["Never use: eval", "Never use: exec", "Use tabs"]),
        ("Never do these.\n- Push to main", ["Never do these.", "Never do these: Push to main"]),
        ("- Never deploy on a Friday\nunless Ann agrees.", ["Never deploy on a Friday unless Ann agrees."]),
        (
            "Never run the migrations against the\nProduction database.",
            ["Never run the migrations against the Production database."],
        ),
        ("likes tea\nlives in York\nHas a dog", ["likes tea", "lives in York", "Has a dog"]),
        ("---\nglobs: '*.py'\ntags:\n  - a\n---\nUse tabs.\n\n***\n<!-- one\ntwo -->\n```\nx\n```", ["Use tabs."]),
        ("---\nUse tabs.\n---\nUse vim.", ["Use tabs.", "Use vim."]),
        ("| Tool | Rule |\n|---|:-:|\n| yarn | never |\n\n> Use vim.", ["Tool: yarn; Rule: never", "Use vim."]),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_markdown_keeps_its_meaning(saved, text, wanted, ending):
    assert [message.text for message in read(saved(text.replace("\n", ending), "list.md"))] == wanted


def typed(text):
    return {"parentUuid": None, "type": "user", "sessionId": "s", "message": {"role": "user", "content": text}}


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("cut", [20, -6, -4])
def test_a_torn_line_of_a_programs_file_is_skipped_counted_and_named(saved, place, cut):
    rows = [json.dumps(typed(text)).encode() for text in ("One.", "Two.")]
    rows.insert(place, json.dumps(typed("日本語"), ensure_ascii=False).encode()[:cut])
    file = saved(b"\n".join(rows), "project/session.jsonl")
    with readers.read([file.parent], readers.Options()) as spool:
        assert [message.text for message in spool] == ["One.", "Two."]
        assert (spool.torn, sum(spool.left_out.values())) == ([f"{file}, line {place + 1}"], 1)


@pytest.mark.parametrize("closing", ['</pasted_content id="a1b2">', "</pasted_content>"])
def test_what_is_typed_after_a_paste_is_kept(saved, closing):
    said = f'<pasted_content id="a1b2">\nAlways use spaces.\n{closing}\nAlways use tabs.'
    assert spoken(read(saved(lines(typed(said))))) == [("USER", "Always use tabs.")]


@pytest.mark.parametrize(
    ("fields", "role", "actor"),
    [
        ({"sender": "assistant"}, "ASSISTANT", "user"),
        ({"Speaker": "Bot"}, "ASSISTANT", "user"),
        ({"type": "ai"}, "ASSISTANT", "user"),
        ({"type": "AIMessage"}, "ASSISTANT", "user"),
        ({"type": "message", "author": {"role": "assistant"}}, "ASSISTANT", "user"),
        ({"is_bot": True}, "ASSISTANT", "user"),
        ({"type": "human", "user_id": 7, "sessionId": "s"}, "USER", "7"),
        ({"role": "user", "author": "bob"}, "USER", "bob"),
        ({"role": "assistant", "sender": "helper"}, "ASSISTANT", "user"),
        ({"actorId": "ann", "sender": "ann"}, "USER", "ann"),
        ({"actor": "ann", "user_id": "u-1"}, "USER", "ann"),
        ({"metadata": {"user_id": "ann"}}, "USER", "ann"),
    ],
)
def test_fields_that_mean_the_role_or_the_actor(saved, fields, role, actor):
    [message] = read(saved(lines({"text": "x"} | fields)))
    assert (message.role, message.actor) == (role, actor)


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-11-23T09:00:00Z", "2026/11/23 10:00 +01:00", "23.11.2026 09:00", "Nov 23, 2026 9am"),
        *("Mon Nov 23 2026 10:00:00 GMT+0100 (Central European Standard Time)", "23 Nov 2026 14:30 GMT+5:30"),
        *("2026-11-23 10:00 UTC+1", "2026-11-23T04:00:00 utc-05:00", "2026-11-23 UTC-9"),
        *(20261123090000, "202611230900", "20261123T090000Z"),
        *(1795424400, 1795424400.0, 1795424400000, 1795424400000000, 1795424400000000000, "1.7954244E+12"),
    ],
)
def test_any_clear_spelling_of_a_time(spelling):
    assert readers.read_time(spelling) == NINE


@pytest.mark.parametrize(
    "spelling", ["01/02/2026", "09:00", 2026112309, 20261323090000, "2026-11-23 09:00 CET+1", True]
)
def test_a_doubtful_time_is_refused(spelling):
    with pytest.raises(ValueError, match="not one clear date"):
        readers.read_time(spelling)


@pytest.mark.parametrize("name", ["time", "created_at", "date", "eventTimestamp", "Timestamp", "sent_at", "ts"])
def test_fields_that_mean_the_time(saved, name):
    assert read(saved(lines({"text": "x", name: "2026-11-23 09:00"})))[0].time == NINE


def test_a_date_and_a_clock_apart_are_one_time(saved):
    assert read(saved(lines({"text": "x", "date": "2026-11-23", "time": "09:00"})))[0].time == NINE


def test_a_line_without_a_time_follows_the_one_before(saved):
    file = saved(lines({"text": "b"}, {"text": "c", "time": NINE}, {"text": "d"}, {"text": "a", "time": NINE - 60}))
    assert [(m.text, round(m.time - NINE, 3)) for m in read(file)] == [("a", -60), ("b", 0), ("c", 0.002), ("d", 0.004)]


def test_what_has_no_time_at_all_is_older_than_all_else_and_in_the_order_given(saved):
    dated = {"messages": [{"content": "dated", "time": NINE}]}
    files = saved(lines(dated, {"messages": [{"content": "first"}]}), "z"), saved(lines({"text": "second"}), "a")
    assert [(m.text, day(m)[:4]) for m in read(*files)] == [("first", "1980"), ("second", "1980"), ("dated", "2026")]
    assert [message.text for message in read(*files, undated=NINE + 60)] == ["dated", "first", "second"]


def test_a_session_without_an_id_keeps_its_name_when_the_file_grows(saved):
    one, other = ({"time": NINE + n, "messages": [{"content": "Hello."}]} for n in (0, 60))
    assert read(saved(lines(one), "old"))[0] == read(saved(lines(other, one), "new"))[0]


def test_actor_replaces_one_persons_id_and_never_joins_two(saved):
    ann = {"text": "x", "user_id": "ann@example.com"}
    with readers.read([saved(lines(ann))], readers.Options(actor="ann")) as spool:
        assert (list(spool.actors()), spool.renamed) == (["ann"], {"ann@example.com"})
    for other in ({"text": "x", "user_id": "bob"}, {"text": "x"}):
        with pytest.raises(BadInput, match="--actor would make one person of"):
            read(saved(lines(ann, other)), actor="ann")


def test_an_import_refuses_nobodys_words_and_the_future(saved):
    with pytest.raises(BadInput, match="add --actor"):
        read(SAMPLES / "conversations.json", needs_actor=True)
    with pytest.raises(BadInput, match="line 1: its time is in the future"):
        read(saved(lines({"text": "x", "time": NINE + 1})), latest=NINE)


def test_a_terminals_colours_are_not_part_of_a_text(saved):
    green = "\x1b[1;32m{}\x1b[0m".format
    files = saved(lines({"text": green("Tabs.")}, {"memory": green("Argo.")})), saved(green("- Go."), "list.md")
    assert [message.text for message in read(*files)] == ["Tabs.", "Argo.", "Go."]


def test_an_empty_file_among_others_is_counted(saved):
    with readers.read([saved(" \n", "empty.json"), saved(lines(*CHAT))], readers.Options()) as spool:
        assert (len(spool), spool.left_out) == (2, {"empty files": 1})


def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    clean = EXAMPLES / "conversation.jsonl"
    messy = clean.read_text().replace("ASSISTANT", " Assistant").replace('"text"', '"Text"')
    for ending in ("\r\n \r\n", "\r"):
        assert read(saved("\ufeff" + messy.replace("\n", ending), "messy.txt")) == read(clean)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"text": "x"', "not JSON"),
        (b'["x"]', "not a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"message": "x"}', 'it has no "text"'),
        (b'{"text": 3}', "must be a string"),
        (b'{"text": "%s"}' % (b"x" * 100_001), "AgentCore allows 100,000"),
        (b'{"memory": "%s"}' % (b"x" * 1001), "1,000 at most"),
        (b'{"text": "x", "role": "bot"}', "choose from USER"),
        (b'{"text": "x", "actor": "ann@example.com"}', "actor is 'ann@example.com'"),
        (b'{"text": "x", "sender": "Sam"}', "sender is 'Sam', which could be a person or an assistant"),
        (b'{"text": "x", "type": "outgoing"}', "type is 'outgoing'"),
        (b'{"text": "x", "role": "user", "author": "assistant"}', "role and author disagree"),
        (b'{"text": "x", "created_at": "01/02/2026"}', "created_at is '01/02/2026', which is not one clear date"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_gets_its_number_and_cause(saved, line, words):
    with pytest.raises(BadInput, match=f"line 3.*{re.escape(words)}"):
        read(saved(b'{"text": "fine"}\n\n' + line))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[\n{"text": "private"},\n{"text": "private', "line 3: the file is cut off"),
        ('[\n{"text": "private"}\n{"text": "private"}]', "line 3: not JSON"),
        ('{"text": "private"\n{"text": 3}', "line 1: not JSON.*\n.*line 2"),
        ('```json\n[\n"private"\n]\n```', "line 1: not JSON; the file must begin with .* above$"),
        ("[" * 100_000, "nested too deeply"),
        ('[\n"' + "x" * 300_000, "line 2: one line or item is over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_document_gets_its_line_and_is_not_quoted(saved, monkeypatch, text, words):
    monkeypatch.setattr(jsonl, "MAX_CHARACTERS", 200_000)
    with pytest.raises(BadInput, match=words) as refusal:
        read(saved(text))
    assert "private" not in str(refusal.value)
