"""What should be true, by replaying each question's statements in order. It shares no code with the product."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TypeAlias

Question: TypeAlias = tuple[str, str, str]
"""An actor, then a key and a language, or an edge's two ends."""


@dataclass
class Statement:
    value: str | None
    """None ends the answer."""
    operator: bool = False
    pin: bool = False
    until: float = float("inf")
    from_wider: bool = False
    """It was given for everywhere, and reaches this question only to end its answer."""


class Model:
    def __init__(self) -> None:
        self.statements: dict[Question, list[Statement]] = defaultdict(list)
        self.messages: Counter[tuple[str, str]] = Counter()
        """By actor and number, those that passages must hold once."""

    def answers(self, now: float) -> dict[Question, str]:
        return {question: value for question in self.statements if (value := self.replay(question, now)[0])}

    def replay(self, question: Question, now: float) -> tuple[str | None, bool, list[Statement]]:
        """The answer, whether it is pinned, and what waits against the pin."""
        value, pinned, against = None, False, list[Statement]()
        for statement in (one for one in self.statements[question] if one.until > now):
            if statement.value and statement.value == value:
                pinned, against = pinned or statement.pin, []
            elif pinned and not statement.operator:
                retracts = not (statement.value or statement.from_wider)
                against = [*(one for one in against if not (retracts and one.value)), statement]
            else:
                value, pinned, against = statement.value, statement.pin, []
        return value, pinned, against

    def forget(self, *start: str) -> None:
        """Every question that starts so."""
        for question in [question for question in self.statements if question[: len(start)] == start]:
            del self.statements[question]
        for message in [message for message in self.messages if message[:1] == start]:
            del self.messages[message]
