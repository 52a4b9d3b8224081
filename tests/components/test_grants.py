"""What an agent's credentials reach, by evaluating the policies."""

import dataclasses

import pytest

from agentcore_memory.schemas import inbox
from components.config.catalog import NAMESPACES
from components.iam import grants
from components.iam.reach import Reach
from tests.support.iam import Policy, needs

STACK = grants.Resources(
    memory="arn:aws:bedrock-agentcore:us-east-1:123456789012:memory/m",
    bucket="arn:aws:s3:::b",
    table="table",
    indexes=["index"],
    queues=["queue"],
    dead_letters=["dead-letters"],
    graph=None,
    our_namespaces=["/custom/{actorId}/", "/graph/{actorId}/relationships/"],
    passage_namespace="/passages/{actorId}/",
    managed_namespaces=[*NAMESPACES.values(), "/episodes/{actorId}/", "/everyone/", "/s/{sessionId}/{actorId}/"],
    groups=["team", "repo", "board"],
    flat_actor_ids=False,
    key_use=lambda *_, **__: [],
)
FLAT = dataclasses.replace(STACK, flat_actor_ids=True)
GROUPS = {"team": "read", "repo": "write"}
OTHERS = ["bob", "anna", "an", "Ann", "ann/x", "ann/x/y", "ann:x", "x/ann", "ann/relationships", "ann/", "board"]


def policy(reach, stack=STACK, **tags):
    return Policy([s for access in grants.AGENT for s in grants.statements(stack, access, reach)], **tags)


def may(who, operation, **params):
    service, here = ("s3", {"Bucket": "b"}) if "Object" in operation else ("bedrock-agentcore", {"memoryId": "m"})
    return all(who.allows(*need) for need in needs(service, operation, here | params))


def may_read(who, **where):
    [answer] = {may(who, operation, **where) for operation in ("ListMemoryRecords", "RetrieveMemoryRecords")}
    return answer


def may_tell(who, actor, sender="agent"):
    return may(who, "PutObject", Key=f"{inbox.prefix(sender, actor)}1.json")


def namespaces(actor):
    templates = [*STACK.our_namespaces, STACK.passage_namespace, *STACK.managed_namespaces]
    return {t.replace("{actorId}", actor).replace("{sessionId}", "s-1") for t in templates}


@pytest.fixture(params=["by id", "by tag"])
def bind(request):
    reach = Reach(groups=GROUPS, **({"actor": "ann"} if request.param == "by id" else {"tag": "actorId"}))
    return lambda stack=STACK: policy(reach, stack, actorId="ann")


def test_ann_reaches_her_own(bind):
    ann = bind()
    for operation in ("CreateEvent", "GetEvent", "ListEvents", "DeleteEvent", "ListSessions"):
        assert may(ann, operation, actorId="ann")
    denied = {namespace for namespace in namespaces("ann") if not may_read(ann, namespace=namespace)}
    assert denied == {"/episodes/ann/s-1/", "/everyone/", "/s/s-1/ann/"}
    assert may(ann, "GetMemoryRecord", namespace="/custom/ann/")
    assert may_tell(ann, "ann")
    assert may(ann, "ListObjectsV2", Prefix=f"{inbox.prefix('agent', 'ann')}1.json")


@pytest.mark.parametrize("other", OTHERS)
def test_ann_reaches_nothing_of_another(bind, other):
    ann = bind()
    for operation in ("CreateEvent", "GetEvent", "ListEvents", "DeleteEvent", "ListSessions"):
        assert not may(ann, operation, actorId=other)
    for namespace in namespaces(other):
        assert not may_read(ann, namespace=namespace), namespace
        assert not may(ann, "GetMemoryRecord", namespace=namespace)
    assert not may_tell(ann, other)
    assert not may(ann, "ListObjectsV2", Prefix=inbox.prefix("agent", other))


def test_ann_has_no_way_round(bind):
    ann = bind()
    for path in ("/", "/facts/", "/facts/ann", "/facts/ann/", "/summaries/ann/x/"):
        assert not may_read(ann, namespacePath=path)
        assert not may_read(ann, namespacePath=path, namespace="/facts/ann/")
    assert not may(ann, "GetMemoryRecord")
    assert not may(ann, "ListActors")
    assert not any(may(ann, "ListObjectsV2", Prefix=prefix) for prefix in ("", "inbox/agent/", "inbox/agent/ann/"))


def test_groups_are_read_and_written_only_where_granted(bind):
    ann = bind()
    assert [may_read(ann, namespace=f"/custom/{group}/") for group in STACK.groups] == [True, True, False]
    assert [may_tell(ann, group) for group in STACK.groups] == [False, True, False]
    assert not any(may(ann, "CreateEvent", actorId=group) for group in STACK.groups)


def test_with_flat_ids_ann_may_search_her_own_paths_and_no_agent_can_make_an_id_inside_hers(bind):
    ann, anyone = bind(FLAT), policy(Reach(), FLAT)
    assert all(may_read(ann, namespacePath=f"/{start}/ann/") for start in ("facts", "summaries", "episodes"))
    assert may_read(ann, namespace="/episodes/ann/s-1/")
    assert not any(may_read(ann, namespacePath=path) for path in ("/", "/facts/", "/facts/ann", "/facts/anna/"))
    assert [(may(anyone, "CreateEvent", actorId=who), may_tell(anyone, who)) for who in ("ann", "ann/x")] == [
        (True, True),
        (False, False),
    ]


@pytest.mark.parametrize("tags", [{}, {"actorId": ""}, {"actorId": "ann/x"}, {"other": "ann"}])
def test_a_missing_or_unusable_tag_reaches_nothing(tags):
    nobody, actor = policy(Reach(tag="actorId", groups=GROUPS), **tags), tags.get("actorId", "ann")
    assert not any(may_read(nobody, namespace=namespace) for namespace in {*namespaces(actor), "/custom/team/"})
    assert not (may(nobody, "CreateEvent", actorId=actor))
    assert not (may_tell(nobody, actor))
    assert not (may_tell(nobody, "repo"))


def test_a_person_with_a_groups_id_cannot_write_for_it():
    impostor = policy(Reach(tag="actorId", groups=GROUPS), actorId="board")
    assert not (may_tell(impostor, "board"))
    assert not (may(impostor, "CreateEvent", actorId="board"))


def test_an_unbound_agent_writes_for_any_person_and_only_the_groups_granted():
    agent = policy(Reach(groups=GROUPS))
    assert all(may_tell(agent, who) and may(agent, "CreateEvent", actorId=who) for who in ("ann", "ann/x"))
    assert [may_tell(agent, group) for group in STACK.groups] == [False, True, False]
    assert not any(may(agent, "CreateEvent", actorId=group) for group in STACK.groups)


@pytest.mark.parametrize("reach", [Reach(), Reach(actor="ann"), Reach(tag="actorId")])
def test_no_agent_poses_as_an_operator_or_touches_payloads_or_records(reach):
    """The processor takes a pin only from an operator's prefix."""
    agent, own = policy(reach, actorId="ann"), f"{inbox.prefix('agent', 'ann')}1.json"
    assert not may_tell(agent, "ann", "operator")
    assert not may(agent, "PutObject", Key="m/strategy/ann/s-1/1.json")
    assert not any(may(agent, operation, Key=own) for operation in ("GetObject", "DeleteObject"))
    assert not may(agent, "ListObjectsV2", Prefix="m/")
    assert not any(may(agent, f"Batch{verb}MemoryRecords") for verb in ("Create", "Update", "Delete"))


@pytest.mark.parametrize("stack", [STACK, FLAT])
def test_a_tenants_grant_reaches_its_people_and_nobody_else(stack):
    acme = policy(Reach(tenant="acme", groups={"repo": "write"}), stack)
    assert all(
        may_read(acme, namespace=space) for space in namespaces("acme:ann") if "/s/" not in space and "ann" in space
    )
    assert (may(acme, "CreateEvent", actorId="acme:ann"), may_tell(acme, "acme:ann"), may_tell(acme, "acme:repo")) == (
        True,
    ) * 3
    assert (may(acme, "CreateEvent", actorId="acme:repo"), may_tell(acme, "acme:team")) == (False, False)
    for other in ("acme", "acme2", "acme2:ann", "acme/ann", "ann", "x:acme:ann", "repo"):
        assert not any(
            may_read(acme, namespace=space) or may_read(acme, namespacePath=space) for space in namespaces(other)
        )
        assert not any(may(acme, operation, actorId=other) for operation in ("CreateEvent", "ListEvents"))
        assert not may_tell(acme, other)
    assert not may_read(acme, namespacePath="/facts/acme")


def test_a_grant_for_everyone_cannot_write_for_a_tenants_group():
    anyone = policy(Reach(groups=GROUPS))
    assert (may(anyone, "CreateEvent", actorId="acme:team"), may_tell(anyone, "acme:team")) == (False, False)
    assert may_tell(anyone, "acme:repo")
