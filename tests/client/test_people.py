"""Subjects and tenants map to actor ids one to one."""

from hypothesis import given
from hypothesis import strategies as st

from agentcore_memory.schemas.people import actor_for, as_typed, subject_of, tenant_prefix

NAMES = st.text(st.sampled_from("a0x7c5f_-:/|@.%é日"), min_size=1, max_size=8)


@given(NAMES, NAMES | st.just(""), NAMES)
def test_an_id_gives_its_subject_back_in_its_tenant_and_in_no_other(subject, tenant, other):
    actor = actor_for(subject, tenant)
    assert subject_of(actor, tenant) == subject
    assert actor.startswith(tenant_prefix(other)) == (other == tenant)
    assert (subject_of(actor) is None) == bool(tenant)


def test_a_plain_id_is_itself_and_an_operator_may_type_a_subject():
    assert [actor_for(name) for name in ("ann", "user_1", "a-b")] == ["ann", "user_1", "a-b"]
    assert [as_typed(name) for name in ("auth0|abc", "acme:a@b.c", "ann/x")] == [
        "auth0__7cabc",
        "acme:a__40b__2ec",
        "ann/x",
    ]
