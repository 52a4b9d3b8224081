"""remember, retract, unpin, review, approve and reject, as a team lead uses them."""

from tests.support.memory import entries, post, remembered, tell
from tests.support.processes import rows


def test_a_team_rule_a_conflict_a_correction_and_a_freeze(sandbox, ctl):
    ctl("remember", "team", "Use tabs for Go.", "--pin")
    tell(sandbox, "From now on use two spaces for Go. I prefer pytest.")
    tell(sandbox, "Hello.", actor="bob")
    for person in ("ann", "bob"):
        block = ctl("recall", person, "write Go", "--group", "team").stdout
        assert "tabs" in block
        assert "2 spaces" not in block

    [conflict] = rows(ctl("review", "ann", "--group", "team", "--json"))
    assert (conflict["against"], conflict["quote"]) == ("tabs", "From now on use two spaces for Go.")
    ctl("reject", "ann", conflict["id"], "--group", "team")
    ctl("remember", "ann", "unittest", "--key", "tools.test_framework")
    assert remembered(sandbox) == ["unittest"]
    assert "operator" in ctl("list", "ann").stdout
    [story] = rows(ctl("why", "ann", "tools.test_framework", "--json"))
    assert [(e["origin"], e["status"]) for e in story["history"]] == [("said", "replaced"), ("operator", "current")]

    ctl("remember", "team", "Deploy any weekday.", "--key", "deploys")
    assert "until" in ctl("remember", "team", "No deploys.", "--key", "deploys", "--until", "3 days").stdout
    assert "No deploys." in remembered(sandbox, "team")
    ctl("advance", 5 * 86_400)
    assert remembered(sandbox, "team") == ["Deploy any weekday.", "tabs for Go"]


def test_a_persons_own_pin_is_approved_over_unpinned_and_retracted(sandbox, ctl):
    ctl("remember", "ann", "Use tabs for Go.", "--pin")
    tell(sandbox, "From now on use two spaces for Go.")
    tell(sandbox, "From now on use four spaces for Go.")
    assert remembered(sandbox) == ["tabs for Go"]
    assert "give the id of one" in ctl("approve", "ann", "coding.indentation", status=2).stderr
    two = next(row for row in rows(ctl("review", "ann", "--json")) if row["value"] == "2 spaces")
    assert "coding.indentation was pinned, and now is not" in ctl("approve", "ann", two["id"]).stderr
    assert (remembered(sandbox), rows(ctl("review", "ann", "--json"))) == (["2 spaces for Go"], [])
    assert "is not pinned" in ctl("unpin", "ann", "coding.indentation", status=1).stderr
    ctl("remember", "ann", "Use tabs for Go.", "--pin")
    ctl("unpin", "ann", "coding.indentation")
    tell(sandbox, "From now on use four spaces for Go.")
    assert remembered(sandbox) == ["4 spaces for Go"]
    ctl("retract", "ann", "coding.indentation")
    assert remembered(sandbox) == []
    assert "four spaces" in ctl("why", "ann", "coding.indentation").stdout


def test_a_lead_finds_who_goes_against_a_pin_also_under_another_key(sandbox, ctl):
    for text in ("Never use yarn.", "Use tabs for Go.", "Never deploy on Fridays."):
        post(sandbox, text=text, actor="team", sender="operator", pin=True)
    for actor, text in {"ann": "Always use yarn.", "bob": "Never use tabs for Go.", "cy": "Use tabs for Go."}.items():
        tell(sandbox, text, actor=actor)
    tell(sandbox, "Always deploy on Fridays.", actor="di")
    found = [(row["actor"], row["against"]) for row in rows(ctl("review", "--group", "team", "--json"))]
    assert found == [("ann", "Never use yarn."), ("bob", "tabs"), ("di", "Never deploy on Fridays.")]


def test_bad_input_is_refused_before_anything_is_sent(sandbox, ctl):
    for arguments, words in {
        (" ",): "the text is empty",
        ("x" * 1001,): "over 1,000 characters",
        ("x", "--until", "the migration is done"): "write it like 2027-03-01",
        ("x", "--until", "2001-01-01"): "already past",
        ("x", "--scope", "language=Go"): "'languages'",
        ("api needs", "--edge"): "three words",
    }.items():
        assert words in ctl("remember", "ann", *arguments, status=2).stderr
    assert "not an actor id" in ctl("remember", "ann lee", "x", status=2).stderr
    assert (entries(sandbox), sandbox.records()) == ([], [])
    [queued] = rows(ctl("remember", "ann", "api calls db", "--edge", "--no-wait", "--json"))
    assert entries(sandbox) == [queued["queued"]]
