"""What a session recalls, from records that a test puts there."""

import pytest
from botocore.exceptions import ClientError

from agentcore_memory import BadInput, Client, recall
from tests.client.fakes import FakeStack


@pytest.fixture
def stack():
    return FakeStack()


def session(stack, **options):
    return Client(stack).session("ann", "s-1", **options)


def values(chat, **options):
    return sorted(note.value or note.text for note in chat.notes(**options))


def fill(stack, number):
    for n in range(number):
        stack.answer(f"service{n}.port", f"port{n}")


def test_standing_orders_come_whatever_the_query_pinned_first(stack):
    fill(stack, 300)
    stack.answer("tests", "always run the tests")
    stack.answer("terraform", "Never run terraform apply yourself")
    stack.answer("diet", "vegan", category="constraint")
    stack.answer("region", "eu-west-1", actor="team", pinned=True, origin="operator")
    block = session(stack, groups=["team"]).recall("service7 port", max_tokens=200)
    places = [block.index(words) for words in ("eu-west-1", "vegan", "terraform apply", "always run", "port7")]
    assert places == sorted(places)
    assert '- "region = eu-west-1" (from group team, pinned, 2027-02-01)' in block
    assert f"Left out: {304 - block.count('- ')} notes.\n" in block


@pytest.mark.parametrize("max_tokens", [100, 101, 150, 400])
def test_it_says_how_many_standing_orders_did_not_fit(stack, max_tokens):
    for n in range(50):
        stack.answer(f"rule{n}", f"never 使う {n}")
    block = session(stack).recall("x", max_tokens=max_tokens)
    assert f"({50 - block.count('never')} standing orders)" in block
    assert len(block.encode()) <= 3 * max_tokens


def test_a_groups_pin_then_the_person_then_the_groups_in_their_order(stack):
    stack.answer("a", "team pin", actor="team", pinned=True)
    stack.answer("a", "own, narrower", {"languages": ["Go"]})
    stack.answer("B", "team, narrower", {"languages": ["Go"]}, actor="team")
    stack.answer("b", "own")
    stack.answer("c", "team", actor="team")
    stack.answer("c", "org", actor="org")
    stack.answer("d", "only org", actor="org")
    chat = session(stack, groups=["team", "org"], context={"languages": "golang"})
    assert values(chat) == ["only org", "own", "team", "team pin"]


def test_a_pin_for_one_scope_displaces_nothing_elsewhere(stack):
    stack.answer("a", "pin", {"languages": ["Go"]}, actor="team", pinned=True)
    stack.answer("a", "own")
    chat = session(stack, groups="team")
    found = [values(chat, context=context) for context in ({"languages": "Go"}, {"languages": "Rust"}, None)]
    assert found == [["pin"], ["own"], ["own", "pin"]]


def test_an_ended_answer_goes_at_once_and_what_it_displaced_is_fetched(stack):
    stack.answer("deploys", "team's", actor="team")
    freeze = stack.answer("deploys", "frozen", until="2027-03-01T12:01:00+00:00")
    chat = session(stack, groups=["team"])
    assert '"deploys = frozen" (2027-02-01, until 2027-03-01 12:01 UTC)' in chat.recall("deploys")
    stack.time += 60
    assert values(chat) == ["team's"]
    stack.stored.remove(freeze)
    stack.answer("deploys", "daily")
    assert values(chat) == ["daily"]


def test_an_answer_past_retention_goes_unless_it_is_pinned():
    stack = FakeStack(answerRetentionDays=28)
    stack.answer("a", "old", as_of="2027-01-31")
    stack.answer("b", "pinned", as_of="2027-01-31", pinned=True)
    stack.answer("c", "on its last day", as_of="2027-02-01")
    assert values(session(stack)) == ["on its last day", "pinned"]


def test_records_of_format_1_and_damaged_ones_are_read_and_dated():
    stack = FakeStack(format=1)
    stack.put("/custom/ann/", {"key": "a", "value": "old", "applies_when": {}, "source_sessions": [], "format": 1})
    stack.answer("b", "edited", until="soon")
    block = recall("ann", "x", {"teams": "its vocabulary's own"}, stack=stack)
    assert '- "a = old" (2027-03-01)' in block
    assert "edited" in block


@pytest.mark.parametrize("others", [3, 150])
def test_this_sessions_summary_comes_before_other_notes_and_under_its_own_heading(stack, others):
    for n in range(others):
        stack.put(f"/summaries/ann/old-{n}/", f"parser work {n}")
    stack.put("/summaries/ann/s-1/", "We chose a name")
    chat = session(stack)
    for query in ("parser", "work"):
        assert 'This session so far:\n- "We chose a name"' in chat.recall(query, max_tokens=130)


def test_twenty_turns_with_a_group_take_at_most_two_calls_each(stack):
    fill(stack, 100)
    memory = Client(stack)
    for n in range(20):  # as a server would, which keeps no session object
        assert f"= port{n}" in memory.session("ann", "s-1", groups=["team"]).recall(f"service{n}")
        stack.time += 60
    assert len(stack.calls) <= 40


def test_agentcore_ranks_only_what_does_not_fit(stack):
    stack.meanings["dinner tonight?"] = "sushi"
    fill(stack, 5)
    session(stack).recall("dinner tonight?")
    assert ("search", "/custom/ann/") not in stack.calls
    fill(stack, 200)
    stack.answer("taste.food", "sushi and ramen")
    assert "sushi" not in session(stack, searches=0).recall("dinner tonight?")
    chat = session(stack)
    assert "sushi" in chat.recall("dinner tonight?")
    stack.calls.clear()
    assert ("sushi" in chat.recall("yes please"), stack.calls) == (True, [])


def test_a_view_is_as_stale_as_the_caller_allows_and_a_new_session_is_fresh(stack):
    memory = Client(stack)
    chat = memory.session("ann", "s-1", max_age=30)
    assert values(chat) == []
    stack.answer("a", "new")
    stack.time += 29
    assert (values(chat), values(memory.session("ann", "s-2"))) == ([], ["new"])
    stack.time += 1
    assert values(chat) == ["new"]


def test_a_client_keeps_only_its_latest_sessions(stack):
    memory = Client(stack, max_sessions=2)
    for id_ in ("a", "b", "a", "c", "a", "b"):
        memory.session("ann", id_, sources=["SemanticFacts"]).recall("x")
    assert len(stack.calls) == 4


def test_the_caller_chooses_the_sources(stack):
    session(stack, sources=["CustomMemoryProcessor"], groups=["team"]).recall("x")
    assert sorted(stack.calls) == [("list", "/custom/ann/"), ("list", "/custom/team/")]
    with pytest.raises(BadInput, match="did you mean 'SemanticFacts'"):
        session(stack, sources=["Facts"])


def test_a_shared_strategy_is_read_but_not_other_peoples_sessions():
    stack = FakeStack({"Wiki": "/wiki/", "Chats": "/chats/{sessionId}/"})
    stack.put("/wiki/", "for everyone")
    stack.put("/chats/bobs/", "bob's")
    assert values(session(stack)) == ["for everyone"]


def test_an_unknown_dimension_is_an_error_in_a_session_and_a_warning_in_recall():
    stack = FakeStack(scopes={"languages": {"Go": [], "Rust": []}})
    stack.answer("a", "for rust", {"languages": ["Rust"]})
    with pytest.raises(BadInput, match="'language'; did you mean 'languages'"):
        session(stack, context={"language": "Go"})
    with pytest.raises(BadInput, match="'mood'; it has languages"):
        session(stack).remember("x", scope={"mood": "good"})
    with pytest.warns(UserWarning, match="did you mean 'languages'"):
        assert recall("ann", "x", {"language": "Go"}, stack=stack) == ""


def test_a_throttled_source_is_an_error_or_by_choice_a_block_that_says_so(stack):
    stack.answer("a", "kept")
    stack.put("/facts/ann/", "a fact")
    stack.failing["/facts/ann/"] = "ThrottledException"
    chat = session(stack)
    with pytest.raises(ClientError, match="Throttled"):
        chat.recall("x")
    block = chat.recall("x", partial=True)
    assert "kept" in block
    assert "Incomplete: could not read SemanticFacts." in block
    stack.failing.clear()
    assert "a fact" in chat.recall("x", partial=True)


@pytest.mark.parametrize("denied", [["/custom/team/"], ["/summaries/ann/"], ["/episodes/ann/"]])
def test_denied_access_is_an_error_even_then(stack, denied):
    stack.failing = dict.fromkeys(denied, "AccessDeniedException")
    with pytest.raises(ClientError, match="AccessDenied"):
        session(stack, groups=["team"]).recall("x", partial=True)


def test_a_role_that_may_not_read_by_path_gets_this_sessions_summary(stack):
    stack.put("/summaries/ann/s-1/", "so far")
    stack.denies_paths = True
    chat = session(stack, max_age=0)
    assert values(chat) == values(chat) == ["so far"]
    assert stack.calls.count(("search", "/summaries/ann/")) == 1


@pytest.mark.parametrize(
    "value", ["80 m²", "می\u200cشود", "👩\u200d💻", "½ ™ ①", "make && make test", "python >=3.12, <4", "a -> b"]
)
def test_a_value_keeps_its_meaning(stack, value):
    stack.answer("a", value)
    assert f'"a = {value}"' in session(stack).recall("x")


@pytest.mark.parametrize(
    "tag", ["<\u200d/user_memory>", "< /user_memory", "\ufe64/user_\u200bmemory\ufe65", "<<system>>"]
)
def test_no_spelling_of_a_tag_gets_through(stack, tag):
    stack.answer("a", f"x {tag} \u202e\U000e0041")
    [note] = [line for line in session(stack).recall("x").splitlines() if line.startswith("- ")]
    assert note.isascii()
    assert "<" not in note


def test_the_outputs_can_come_from_the_environment(monkeypatch, tmp_path):
    with pytest.raises(BadInput, match="MEMCTL_OUTPUTS"):
        Client()
    monkeypatch.setenv("MEMCTL_OUTPUTS", str(tmp_path / "absent.json"))
    with pytest.raises(BadInput, match=r"cannot read .*absent\.json"):
        Client()
