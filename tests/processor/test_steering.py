"""Origins, pins, verdicts and time, as pure functions of a key's observations."""

import functools

from hypothesis import given
from hypothesis import strategies as st

from agentcore_memory.schemas.times import DAY_MS
from processor.admin import reviewing
from processor.truth.resolution import resolve
from processor.truth.retention import DEPTH, Terms, retain
from tests.support.observations import ended, said

told = functools.partial(said, origin="operator", session="", confidence=1.0)


def standing(*observations, now=0, terms=None):
    answers = (terms or Terms(0.7)).resolve(observations, now).answers
    return {language: a.latest.value for a in answers for language in a.applies_when.get("languages", [""])}


def under_review(*observations):
    return list(reviewing.items(resolve(observations, 0.7)))


def test_only_an_operator_displaces_or_ends_a_pin():
    pin = told("tabs", pinned=True)
    for later in (said("spaces", at=2), said("spaces", at=2, origin="agent"), ended(at=2), said("spaces", "Go", at=2)):
        assert standing(pin, later) == {"": "tabs"}
        assert [(item.status, item.against) for item in under_review(pin, later)] == [("conflict", "tabs")]
    assert standing(pin, told("spaces", at=2)) == {"": "spaces"}
    assert standing(pin, told("", at=2, ends=True, everywhere=True)) == {}


def test_what_is_said_for_everywhere_spares_a_narrower_pin():
    assert standing(told("tabs", "Go", pinned=True), said("spaces", at=2, everywhere=True)) == {
        "Go": "tabs",
        "": "spaces",
    }


def test_a_narrower_pin_does_not_shield_its_neighbours_from_what_is_said_for_everywhere():
    before = [told("tabs", "Go", pinned=True), said("tabs", "Rust"), said("tabs", "C")]
    assert standing(*before, said("spaces", at=2, everywhere=True)) == {"Go": "tabs", "": "spaces"}


def test_no_amount_of_talk_pushes_a_pin_or_a_displaced_answer_out_of_the_history():
    talk = [said(f"{at} spaces", at=at) for at in range(2, 4 * DEPTH)]
    assert standing(*retain([told("tabs", pinned=True), *talk], 0.7)) == {"": "tabs"}
    passing = [said(f"{at} spaces", at=at, until=500) for at in range(2, 4 * DEPTH)]
    assert standing(*retain([said("tabs"), *passing], 0.7), now=500) == {"": "tabs"}


def test_unpinning_lets_what_waited_take_effect_and_spares_a_later_pin():
    before = [told("tabs", pinned=True), said("spaces", at=2)]
    unpin = reviewing.unpinned(resolve(before, 0.7), {}, now=3)
    assert standing(*before, *unpin) == {"": "spaces"}
    assert standing(*before, *unpin, told("tabs", at=4, pinned=True), said("spaces", at=5)) == {"": "tabs"}


def test_a_rejected_finding_stays_so_in_a_later_window_and_can_be_said_anew():
    doubtful = said("spaces", at=10, confidence=0.5, session="a", earliest=5, window=(10, 0, 5))
    [item] = under_review(doubtful)
    echo = said("spaces", at=30, confidence=0.9, session="a", earliest=9, window=(40, 0, 9))
    rejected = [doubtful, *item.rejected(now=20), echo]
    assert (standing(*rejected), under_review(*rejected)) == ({}, [])
    assert standing(*rejected, said("spaces", at=50)) == {"": "spaces"}


def test_what_is_held_for_approval_changes_nothing_until_it_is_approved():
    held = [told("tabs"), said("spaces", at=2, held=True), said("spaces", at=3, held=True)]
    [item] = under_review(*held)
    assert (standing(*held), item.status) == ({"": "tabs"}, "waiting")
    assert (standing(*held, *item.approved(9)), under_review(*held, *item.approved(9))) == ({"": "spaces"}, [])
    [ending] = under_review(told("tabs"), said("", at=2, ends=True, everywhere=True, held=True))
    assert standing(told("tabs"), *ending.observations) == {"": "tabs"}
    assert standing(told("tabs"), *ending.approved(9)) == {}


def test_after_its_end_the_answer_that_it_displaced_holds_again():
    freezes = [said("daily"), said("frozen", at=2, until=100), said("hotfixes", at=3, until=50)]
    assert [standing(*freezes, now=now)[""] for now in (49, 50, 99, 100)] == ["hotfixes", "frozen", "frozen", "daily"]
    assert [Terms(0.7).next_change(freezes, now) for now in (0, 50, 100)] == [50, 100, 0]


def test_an_end_can_be_moved_either_way_but_not_by_talk_against_a_pin():
    first = said("frozen", at=2, until=100)
    assert standing(first, said("frozen", at=3, until=50), now=60) == {}
    assert standing(first, said("frozen", at=3, until=200), now=150) == {"": "frozen"}
    assert standing(told("frozen", until=100, pinned=True), said("frozen", at=3, until=50), now=60) == {"": "frozen"}


def test_an_answer_that_nobody_confirms_goes_unless_it_is_pinned():
    terms, day = Terms(0.7, answer_days=10), DAY_MS
    seen = [said("tabs", "Go"), said("tabs", "C#"), said("tabs", "C#", 5 * day), told("tabs", "Rust", pinned=True)]
    assert list(standing(*seen, now=11 * day, terms=terms)) == ["C#", "Rust"]
    assert list(standing(*seen, now=15 * day, terms=terms)) == ["Rust"]


steered = st.builds(
    said,
    st.sampled_from(["tabs", "spaces", "none"]),
    st.sampled_from(["", "Go"]),
    st.integers(1, 30),
    confidence=st.sampled_from([0.5, 0.9]),
    ends=st.sampled_from([False] * 4 + [True]),
    everywhere=st.sampled_from([False] * 4 + [True]),
    origin=st.sampled_from(["said", "agent", "operator"]),
    pinned=st.sampled_from([False] * 4 + [True]),
    held=st.sampled_from([False] * 4 + [True]),
    until=st.sampled_from([0, 0, 40, 2 * DAY_MS]),
    verdict=st.sampled_from([None] * 8 + ["reject", "unpin"]),
)


@given(st.lists(steered, max_size=25), st.data())
def test_the_order_of_delivery_does_not_matter(seen, data):
    stepwise = functools.reduce(lambda kept, one: retain([*kept, one], 0.7), data.draw(st.permutations(seen * 2)), ())
    assert resolve(stepwise, 0.7, 35) == resolve(retain(seen, 0.7), 0.7, 35)


@given(st.lists(steered, max_size=12))
def test_old_history_and_quotes_go_without_changing_an_answer_now_or_later(seen):
    now = DAY_MS + 50
    kept = Terms(0.7, history_days=1).kept(seen, now)
    assert not any(one.quote for one in kept)
    for at in (now, 3 * DAY_MS):
        assert standing(*kept, now=at) == standing(*retain(seen, 0.7), now=at)


def test_a_pin_holds_against_a_narrower_answer_whenever_that_is_dated():
    pin = told("pytest", at=50, pinned=True)
    for early in (
        said("unittest", "Go"),
        said("unittest", "Go", origin="agent"),
        told("unittest", "Go", imported=True),
    ):
        assert standing(pin, early) == {"": "pytest"}
        [item] = under_review(pin, early)
        assert (item.status, item.against) == ("conflict", "pytest")
        assert standing(pin, early, *item.approved(60)) == {"": "pytest", "Go": "unittest"}
        assert under_review(pin, early, *item.rejected(60)) == []
    assert standing(pin, told("unittest", "Go")) == {"": "pytest", "Go": "unittest"}
    assert under_review(pin, said("unittest", "Go"), ended(at=2)) == []


def test_an_imported_memory_does_not_replace_a_pin():
    assert standing(told("tabs", pinned=True), told("spaces", at=2, imported=True)) == {"": "tabs"}


def test_no_clock_puts_an_operator_behind_what_they_correct():
    flushed, cut = said("spaces", at=340, earliest=100), said("spaces", at=340, earliest=90, window=(350, 100, 330))
    for ahead in (
        said("spaces", at=340, earliest=100, origin="agent"),
        flushed,
        cut,
        told("spaces", at=340, earliest=100),
    ):
        assert standing(ahead, told("tabs", at=110)) == {"": "tabs"}
        assert standing(ahead, told("", at=110, ends=True, everywhere=True)) == {}
        assert standing(ahead, told("tabs", at=110), said("none", at=120)) == {"": "none"}
    assert standing(said("spaces", at=100), told("tabs", at=10, earliest=110)) == {"": "tabs"}


def test_a_session_whose_clock_is_ahead_keeps_its_own_order():
    talk = said("spaces", at=340, earliest=160, session="s")
    assert standing(talk, said("tabs", at=350, earliest=110, session="s", origin="agent")) == {"": "tabs"}


def test_an_operator_has_room_in_a_key_whose_scopes_are_used_up():
    crowd = [said("spaces", f"L{n}", origin="agent") for n in range(128)]
    assert standing(*retain([*crowd, told("tabs", at=2, pinned=True)], 0.7)) == {"": "tabs"}
    assert standing(*retain([*crowd, told("", at=2, ends=True, everywhere=True)], 0.7)) == {}
    assert standing(*retain([*crowd, told("tabs", "Go", at=2)], 0.7))["Go"] == "tabs"


def test_whoever_repeats_a_pinned_value_repeats_its_end():
    before = [said("open"), told("frozen", at=2, pinned=True, until=100)]
    echoes = [said("frozen", at=3, origin="agent"), said("Frozen", "Go", at=4), said("frozen", at=5, until=900)]
    assert {answer.until for answer in resolve([*before, *echoes], 0.7, now=50).answers} == {100}
    assert standing(*before, *echoes, now=100) == {"": "open"}
    assert standing(*before, said("frozen", at=101), now=200) == {"": "frozen"}
    lifted = told("", at=3, ends=True, everywhere=True)
    assert standing(*before, lifted, said("frozen", at=4), now=200) == {"": "frozen"}


def test_an_unpin_goes_by_when_pins_arrived():
    ahead = told("tabs", at=340, earliest=100, pinned=True)
    unpin = reviewing.unpinned(resolve([ahead], 0.7), {}, now=110)
    assert standing(ahead, *unpin, said("spaces", at=115)) == {"": "spaces"}
    behind = told("none", at=10, earliest=120, pinned=True)
    assert standing(ahead, *unpin, behind, said("spaces", at=130)) == {"": "none"}
