"""Stage 3, redact: secrets and identity numbers leave the text before a model, a plug-in or the ledger sees it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from processor.intake.conversation import Conversation
from processor.intake.redact import labels, languages, personal, syntax, tokens
from processor.intake.redact.values import PLACEHOLDER, TRAILING, Span, is_distinctive

__all__ = ["PLACEHOLDER", "Redactor"]

_WORD = re.compile(r"""[^\s"'`,;=()<>]+""")


class Redactor:
    def __init__(self, also: Sequence[str] = (), patterns: Sequence[str] = ()) -> None:
        """`also` names kinds of `personal.OPTIONAL`; whatever one of `patterns` matches is redacted too."""
        if unknown := set(also) - personal.OPTIONAL.keys():
            raise ValueError(f"alsoRedact has {min(unknown)!r}; it takes {' and '.join(personal.OPTIONAL)}")
        try:
            self._patterns = [re.compile(pattern) for pattern in (*(personal.OPTIONAL[k] for k in also), *patterns)]
        except re.error as error:
            raise ValueError(f"redactPatterns has {error.pattern!r}, which is no regular expression: {error}") from None

    def text(self, text: str) -> str:
        return self._redacted([text], [""])[0]

    def __call__(self, conversation: Conversation) -> Conversation:
        turns = [*conversation.history, *conversation.turns]
        questions = ["", *(turn.text if turn.role == "ASSISTANT" else "" for turn in turns)]
        texts = self._redacted([turn.text for turn in turns], questions)
        clean = [replace(turn, text=text) for turn, text in zip(turns, texts, strict=True)]
        split = len(conversation.history)
        conversation.metrics["Redactions"] += sum(turn.text.count(PLACEHOLDER) for turn in clean[split:])
        return replace(conversation, history=clean[:split], turns=clean[split:])

    def _redacted(self, texts: Sequence[str], questions: Sequence[str]) -> list[str]:
        """What is named as a secret once is one wherever else it stands."""
        secrets: set[str] = set()
        clean = []
        for text, question in zip(texts, questions, strict=False):
            spans = [span for span in labels.spans(text, question) if not languages.only_describes(text, span)]
            spans += [*syntax.spans(text), *tokens.spans(text), *personal.spans(text), *languages.spans(text, question)]
            secrets.update(filter(is_distinctive, (text[start:end] for start, end in spans)))
            spans += (found.span() for pattern in self._patterns for found in pattern.finditer(text))
            clean.append(_without(spans, text))
        return [_WORD.sub(lambda word: _unless_in(secrets, word[0]), text) for text in clean] if secrets else clean


def _unless_in(secrets: set[str], word: str) -> str:
    bare = word.rstrip(TRAILING)
    return PLACEHOLDER + word[len(bare) :] if bare in secrets else word


def _without(spans: Iterable[Span], text: str) -> str:
    """Placeholders that are there already join the spans, so that no pattern can cut into one."""
    parts, done = [], 0
    earlier = (found.span() for found in re.finditer(re.escape(PLACEHOLDER), text))
    for start, end in sorted(span for span in (*spans, *earlier) if span[0] < span[1]):
        if start >= done:
            parts += [text[done:start], PLACEHOLDER]
        done = max(done, end)
    return "".join([*parts, text[done:]])
