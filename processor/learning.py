"""The pipeline's learning half, which touches no AWS service of ours. memctl scores and previews with it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from agentcore_memory.schemas import inbox
from agentcore_memory.schemas.records import MAX_VALUE_CHARACTERS
from agentcore_memory.schemas.text import tidy
from agentcore_memory.schemas.times import CLOCK_SKEW_MS
from processor.extractors import load_extractor
from processor.extractors.findings import Extractor
from processor.extractors.keys import on_former_keys
from processor.extractors.projects import asked_here, placed, seen_from_here
from processor.extractors.statements import stated
from processor.extractors.withdrawals import taken_back, withdrawals, without_withdrawn
from processor.intake.conversation import Conversation, Turn
from processor.intake.inbox import Posted
from processor.intake.own_words import own_words
from processor.intake.payload import Window
from processor.intake.redact import Redactor
from processor.language.tongues import is_foreign
from processor.profile import Profile
from processor.settings import Learning
from processor.truth.observations import RETRACTED, Observation, observe
from processor.truth.passages import lines_of, strike


@dataclass(frozen=True)
class Learner:
    profile: Profile
    redactor: Redactor
    extractor: Extractor
    only_english: bool = False

    @classmethod
    def of(cls, settings: Learning, root: Path = Path()) -> Self:
        """Files are named from `root`."""
        profile = Profile.load(settings.profile, settings.vocabulary_file, root)
        redactor = Redactor(settings.also_redact, settings.redact_patterns)
        return cls(profile, redactor, load_extractor(settings, profile, root), settings.reads_only_english)

    def hear(self, window: Window, metrics: Counter[str]) -> Conversation:
        """Redaction sees the whole window, since one turn can say that a word in another is a password."""
        return self.redactor(replace(own_words(window, self.profile), metrics=metrics))

    def observe(self, conversation: Conversation) -> list[Observation]:
        conversation.metrics["UnreadMessages"] += sum(
            self.only_english and is_foreign(t.text) for t in conversation.user_turns
        )
        rest, withdrawn = withdrawals(conversation)
        for_good = (replace(ending, until=0) for ending in withdrawn)  # whatever date the request mentions
        asked = asked_here(self.extractor, rest, self.profile.vocabulary) if rest.user_turns else ()
        found = without_withdrawn(asked, conversation)
        return observe([*for_good, *placed(on_former_keys(found, conversation), conversation)], conversation)

    def transcribe(self, window: Window) -> Conversation:
        return self.redactor(own_words(window, self.profile, transcript=True))

    def be_told(self, posted: Posted, arrived: int, context: Conversation) -> list[Observation]:
        """A statement has the time of its sender's clock, and is placed against others and erasures by S3's too."""
        entry = self._redacted(posted.entry, context.metrics)
        at = entry.at if entry.at <= arrived + CLOCK_SKEW_MS else arrived
        text = entry.text if isinstance(entry, inbox.Remember) else RETRACTED
        earliest = at if at < arrived - CLOCK_SKEW_MS else arrived
        turn = Turn(role="USER", text=text, at=at, earliest=earliest, stamped=True, project=tidy(entry.project))
        conversation = replace(context, session=entry.session, turns=[turn], told=True)
        found = placed(stated(entry, seen_from_here(conversation), self.extractor, self.profile), conversation)
        by = entry.by if posted.sender == "operator" else ""
        pin, imported = (entry.pin, entry.imported) if isinstance(entry, inbox.Remember) else (False, False)
        return [
            msgspec.structs.replace(seen, origin=posted.sender, by=by, pinned=pin and not seen.ends, imported=imported)
            for seen in observe(found, conversation)
        ]

    def _redacted(self, entry: Any, metrics: Counter[str]) -> inbox.Remember | inbox.Retract:
        """The text is read after its key, which may be all that says that it is a password."""
        clean = self.redactor.text
        fields: dict[str, Any] = {"scope": {name: list(map(clean, values)) for name, values in entry.scope.items()}}
        if entry.key:
            fields["key"] = clean(entry.key)
        if isinstance(entry, inbox.Remember):
            lead = f"{fields['key']}: " if entry.key else ""
            whole = clean(lead + entry.text)
            text = whole.removeprefix(lead) if whole.startswith(lead) else clean(entry.text)
            fields |= {"text": text[:MAX_VALUE_CHARACTERS], "edge": entry.edge and tuple(map(clean, entry.edge))}
            fields["replaces"] = list(map(clean, entry.replaces))
        redacted: inbox.Remember | inbox.Retract = msgspec.structs.replace(entry, **fields)
        metrics["Redactions"] += redacted != entry
        return redacted


def passages_of(transcript: Conversation, heard: Conversation) -> list[Observation]:
    """A window's lines, and strikes for what the user asked in it to have forgotten."""
    strikes = (
        strike(words, turn.at, None if is_topic else heard.session, reply_too=not is_topic)
        for turn, words, is_topic in taken_back(heard)
    )
    return [*dict.fromkeys(strikes), *lines_of(transcript)]


def load_embedder() -> Callable[[Sequence[str]], Any]:
    """Imported late, since only a bundle that runs `classifier` holds it."""
    from processor.extractors import classifier

    return classifier.load_embedder()
