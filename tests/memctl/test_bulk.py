"""How long work is cut into jobs and waves, and what a backfill would change."""

from types import SimpleNamespace

import pytest

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.events import Cut, windows
from memctl.operations import backfilling, bulk


def said(*times, role="USER", text="x"):
    return [inbox.Message(role, text, at) for at in times]


def times(messages):
    return [message.at for message in messages]


def test_a_window_has_history_and_never_ends_within_one_moment():
    first, second = windows("s", said(1, 2, 2, 3), Cut(2))
    assert (times(first.messages), times(second.history), times(second.messages)) == ([1, 2, 2], [1, 2, 2], [3])


def test_a_window_in_which_only_the_assistant_speaks_is_no_job():
    [job] = windows("s", said(1, 2, role="ASSISTANT") + said(3), Cut(2))
    assert (times(job.history), times(job.messages)) == ([1, 2], [3])


def test_the_longest_messages_of_one_moment_still_fit_their_entries():
    messages = said(1, text="\x01" * 99_999) + said(*[1] * 24, text="\x01" * inbox.MAX_MESSAGE_CHARACTERS)
    sizes = [len(inbox.encode(inbox.Address("operator", "a"), job)[1]) for job in windows("s", messages, Cut(50))]
    assert len(sizes) == 3
    assert max(sizes) <= inbox.MAX_ENTRY_BYTES


def test_waves_are_bounded_overall_and_for_each_actor_and_keep_each_ones_order():
    sizes = {f"a-{n}": size for n, size in enumerate([95, 0, 10, 31, *[1] * 70, 20])}
    waves = list(bulk.waves((actor, iter(range(size))) for actor, size in sizes.items()))
    assert max(sum(map(len, wave.values())) for wave in waves) == bulk.WAVE
    assert max(len(jobs) for wave in waves for jobs in wave.values()) == bulk.ONE_ACTORS_SHARE
    for actor, size in sizes.items():
        assert [job for wave in waves for job in wave.get(actor, ())] == list(range(size))


def test_changes_are_by_scope_however_records_are_merged():
    def record(value, *languages):
        return {"key": "indent", "value": value, "applies_when": {"languages": list(languages)}}

    before, after = [record("tabs", "C", "Go", "Rust")], [record("tabs", "Go"), record("spaces", "C", "Java", "Lua")]
    assert backfilling.changes(before, after) == [
        ("changed", record("tabs", "C"), record("spaces", "C")),
        ("added", None, record("spaces", "Java", "Lua")),
        ("ended", record("tabs", "Rust"), None),
    ]


def test_a_label_lasts_until_its_backfill_is_done_or_the_settings_change(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    outputs = SimpleNamespace(memory_id="m", endpoint=None, learning={}, scopes=None, known_keys={})
    stack = SimpleNamespace(outputs=outputs)

    def interrupted():
        with pytest.raises(KeyboardInterrupt), backfilling.label(stack, "ann") as label:
            raise KeyboardInterrupt
        return label

    first = interrupted()
    with backfilling.label(stack, "ann") as resumed:
        assert resumed == first
    second = interrupted()
    outputs.learning = {"extractor": "classifier"}
    assert len({first, second, interrupted()}) == 3
