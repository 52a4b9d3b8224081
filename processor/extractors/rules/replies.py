"""Short answers, which mean something only after the assistant's question."""

import re

_LAST_QUESTION = re.compile(r"[^.!?\n]{1,300}\?(?=[^?]*$)")
_ASKS_FOR_A_HABIT = re.compile(
    r"(?i)\b(?:prefer\w*|always|usually|from now on|going forward|by default|convention|do(?:es)? (?:you"
    r"|your \w+) use)\b"
)
_OFFER = re.compile(
    r"(?i)\b(?:(?:should|shall) i|(?:do|would) you (?:want|like) me to|(?:do|would) you) (?P<what>(?!.* or ).+)\?"
)
_WHERE = re.compile(r"(?i)\b(?:for|in) (?!.* or )[^,?]+")
_YES = re.compile(r"(?i)(?:yes|yep|yeah|sure|correct|please do|absolutely)(?:,? (?:please|always|do that|i do))*")
_LONGEST_REPLY = 6


def spelled_out(reply: str, assistant: str) -> str | None:
    """The reply as a sentence that stands alone, if it answers a question about the user's habits."""
    question = _LAST_QUESTION.search(assistant[-600:])
    if not question or len(reply.split()) > _LONGEST_REPLY or not _ASKS_FOR_A_HABIT.search(f"{question[0]} {reply}"):
        return None
    if _YES.fullmatch(reply):
        offer = _OFFER.search(question[0])
        return f"From now on, {offer['what']}" if offer else None
    where = _WHERE.search(question[0])
    return f"I prefer {re.sub(r'(?i),? (?:please|thanks|always)$', '', reply)} {where[0] if where else ''}".strip()
