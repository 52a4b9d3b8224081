"""The extractor that needs no model. It would sooner miss a memory than store a wrong one."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace

from processor.extractors.findings import Finding
from processor.extractors.rules.earlier import Answer, Earlier
from processor.extractors.rules.reader import Reader
from processor.intake.conversation import Conversation
from processor.language.wordings import Frames, load_frames
from processor.profile import Profile, Vocabulary

__all__ = ["Answer", "Earlier", "Reader", "Rules"]


class Rules:
    def __init__(self, profile: Profile | Vocabulary | None = None, *, vocabulary: Vocabulary | None = None) -> None:
        """A vocabulary alone takes the place of the stock profile's."""
        given = profile or vocabulary or Profile.load()
        self._profile = given if isinstance(given, Profile) else replace(Profile.load(), vocabulary=given)

    @functools.cached_property
    def frames(self) -> Frames:
        """Compiled at the first window, since most cold starts of a quiet stack are only ticks."""
        return load_frames(self._profile)

    def __call__(self, conversation: Conversation) -> Iterator[Finding]:
        reader = self.reader(conversation)
        for turn in conversation.user_turns:
            parts = [reader.told(turn)] if conversation.told else map(reader.read, reader.clauses(turn))
            yield from itertools.chain.from_iterable(parts)

    def reader(self, conversation: Conversation) -> Reader:
        return Reader(self._profile, self.frames, conversation)  # for an extractor that judges clauses in its own way
