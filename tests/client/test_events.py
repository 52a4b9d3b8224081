from datetime import UTC, datetime

from agentcore_memory.schemas import events, inbox
from agentcore_memory.schemas.inbox import Message


def event(second, payload):
    return {"eventId": f"{second}#a", "eventTimestamp": datetime.fromtimestamp(second, UTC), "payload": payload}


def test_messages_come_oldest_first_with_their_stamps_or_else_their_events_time():
    ours = [Message("USER", "one", 5001), Message("ASSISTANT", "two", 5002)]
    foreign = [{"blob": {"a": 1}}, {"blob": f'{{"{inbox.STAMPS}": "x"}}'}, events.payload([Message("USER", "3", 1)])[1]]
    listed = [event(9, foreign), event(5, events.payload(ours))]
    assert list(events.messages(listed)) == [*ours, Message("USER", "3", 9000)]


def test_the_longest_messages_still_make_entries_that_can_be_sent():
    said = [Message("USER", "\x01" * inbox.MAX_MESSAGE_CHARACTERS, at) for at in range(1, 31)]
    entries = list(events.windows("s-1", said[2:], before=said[:2]))
    assert [message for entry in entries for message in entry.messages] == said[2:]
    assert entries[0].history == said[:2]
    assert all(inbox.encode(inbox.Address("agent", "ann"), entry) for entry in entries)
