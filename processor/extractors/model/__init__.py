"""The extractor that asks a model, and trusts its answer no further than it can check it.

`bedrock` and `openai` are this extractor, over two transports.
"""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agentcore_memory.schemas.sentences import sentences
from processor.errors import BadModelAnswer, LimitExceeded, ModelRefused, ModelUnavailable, OutOfTime
from processor.extractors.findings import Finding
from processor.extractors.model import answer, prompt
from processor.extractors.model.transport import CUT_OFF, Adapted, Busy, CutOff, Question, Reply, Transport
from processor.intake.conversation import Conversation, Turn
from processor.profile import Profile

PART_CHARACTERS = 150_000
"""What one call reads: more than the default token trigger and one message of the largest size together."""
MAX_PARTS = 15
"""Covers AgentCore's highest token trigger, at four characters a token."""
MAX_HALVINGS = 4
SHORTEST_CALL_SECONDS, LONGEST_CALL_SECONDS = 8, 300
PAUSE_SECONDS = 1

_PLEASANTRY = re.compile(
    r"(?i)(?:(?:hi|hello|hey|there|thanks?|you|bye|goodbye|cheers|great|perfect|cool|that's all)\W{0,5}){1,8}"
)


class ModelExtractor:
    def __init__(self, transport: Transport, profile: Profile) -> None:
        self._transport, self._profile = transport, profile
        self._instructions = prompt.instructions(profile)

    def __call__(self, conversation: Conversation) -> list[Finding]:
        if not conversation.told and all(_PLEASANTRY.fullmatch(turn.text) for turn in conversation.user_turns):
            return []
        parts = list(_parts(conversation.turns, PART_CHARACTERS))
        if len(parts) > MAX_PARTS:
            raise LimitExceeded(
                f"the window needs {len(parts)} model calls and the limit is {MAX_PARTS}; lower tokenTrigger"
            )
        return list(self._read(parts, conversation.history, conversation.known(), conversation, MAX_HALVINGS))

    def _read(
        self,
        parts: list[list[Turn]],
        history: Sequence[Turn],
        known: Sequence[Mapping[str, Any]],
        conversation: Conversation,
        halvings: int,
    ) -> Iterator[Finding]:
        for turns in parts:
            try:
                if any(turn.role == "USER" for turn in turns):
                    document = prompt.document(turns, history, known, conversation.told)
                    answers = self._ask(document, conversation)
                    yield from answer.read(answers, turns, document, self._profile, conversation.metrics)
            except CutOff:
                halves = list(_parts(turns, sum(len(turn.text) for turn in turns) // 2 + 1))
                if not halvings or len(halves) == 1:
                    raise BadModelAnswer(
                        "the answer was cut off, even for a small part of the window; give the model a longer context"
                    ) from None
                yield from self._read(halves, history, known, conversation, halvings - 1)
            history = turns

    def _ask(self, document: str, conversation: Conversation) -> Sequence[object]:
        reply = self._call(Question(self._instructions, document), conversation)
        conversation.metrics.update(
            ModelCalls=1, ModelInputTokens=reply.input_tokens, ModelOutputTokens=reply.output_tokens
        )
        if reply.stop == CUT_OFF:
            raise CutOff
        if reply.filtered:
            raise ModelRefused(f"the model stopped with {reply.stop}")
        if reply.stop or not reply.answers:
            raise BadModelAnswer(f"the model stopped with {reply.stop or 'no usable answer'}")
        return reply.answers

    def _call(self, question: Question, conversation: Conversation, retries: int = 1) -> Reply:
        """Every attempt gets the time that is left then, so that together they cannot outlast the invocation."""
        seconds = min(conversation.seconds_left() - PAUSE_SECONDS, LONGEST_CALL_SECONDS)
        if seconds < SHORTEST_CALL_SECONDS:
            raise OutOfTime("no time is left for a model call; if this recurs, raise processorTimeoutSeconds")
        try:
            return self._transport(question, seconds)
        except Adapted:
            return self._call(question, conversation, retries)
        except Busy as error:
            if not retries:
                raise ModelUnavailable(str(error)) from None
            time.sleep(PAUSE_SECONDS)
            return self._call(question, conversation, retries - 1)
        except TimeoutError:
            raise ModelUnavailable(
                f"no answer in {seconds:.0f} s; use a faster model, lower tokenTrigger or raise processorTimeoutSeconds"
            ) from None


def _parts(turns: Sequence[Turn], size: int) -> Iterator[list[Turn]]:
    """Every word of the window, in parts of about `size`. A long turn is split between sentences."""
    part: list[Turn] = []
    room = size
    for turn in turns:
        text = turn.text
        while text:
            cut = len(text) if len(text) <= size else _cut(text, size)
            if part and cut > room:
                yield part
                part, room = [], size
            part.append(replace(turn, text=text[:cut]))
            text, room = text[cut:], room - cut
    if part:
        yield part


def _cut(text: str, size: int) -> int:
    last = len(sentences(text[:size])[-1])
    return size - last if last <= size // 2 else text.rfind(" ", size // 2, size) + 1 or size
