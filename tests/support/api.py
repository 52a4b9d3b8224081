"""What the API's tests share."""

import time

RIVALS = ("Always tag releases with 2 reviewers.", "Always tag releases with 3 reviewers.")


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json()


def say(client, text, session="s-1", **more):
    ok(client.post("/v1/turns", json={"session": session, "user": text, "flush": True} | more))


def block(client, query="what do I like", **more):
    return ok(client.post("/v1/recall", json={"query": query} | more))["block"]


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found
