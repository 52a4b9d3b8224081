"""The two questions that adapters were trained on: whether a clause lasts, and what it does to an earlier one."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from processor.extractors.classifier.encoder import WIDTH, Array, Encoder, Tokens, Weights, dense, softmax

ADAPTERS = Path(__file__).with_name("adapters")
CLAUSE_TOKENS = 62
LOOKS_BACK = 5


class Kind(NamedTuple):
    """Chances, of which the first four add up to 1."""

    nothing: float
    preference: float
    fact: float
    ending: float
    private: float
    """That it is about private life and not about work."""


class Relation(NamedTuple):
    """What a later statement does to an earlier one. Chances, which add up to 1."""

    beside: float
    replaces: float
    ends: float
    repeats: float


class Judge:
    def __init__(self, encoder: Encoder, model: str = "english") -> None:
        self._encoder, self.model = encoder, model

    def kinds(self, clauses: Sequence[str]) -> list[Kind]:
        """Of clauses in the order in which they were said, each in the light of those around it."""
        weights = _adapter(self.model, "clauses")
        own = self._encoder.encode([tokens_of(self._encoder, clause) for clause in clauses], weights)
        around = neighbours(len(own)) @ np.tanh(dense(weights, "context", own))
        hidden = np.maximum(dense(weights, "hidden", np.hstack([own, *around])), 0)
        kinds, spheres = softmax(dense(weights, "kind", hidden)), softmax(dense(weights, "sphere", own))
        return [Kind(*row) for row in np.hstack([kinds, spheres[:, 1:]]).tolist()]

    def relations(self, earlier: Sequence[str], later: str) -> list[Relation]:
        weights = _adapter(self.model, "pairs")
        texts = self._encoder.encode([tokens_of(self._encoder, one, later) for one in earlier], weights)
        old, new = texts.reshape(-1, 2, WIDTH).swapaxes(0, 1)
        hidden = np.maximum(dense(weights, "hidden", np.hstack([old, new, old * new, abs(old - new)])), 0)
        return [Relation(*row) for row in softmax(dense(weights, "relation", hidden)).tolist()]


def adapter_file(model: str, task: str) -> Path:
    return ADAPTERS / f"{model}_{task}.safetensors"


@functools.cache
def _adapter(model: str, task: str) -> Weights:
    return {name: value.astype(np.float32) for name, value in load_file(adapter_file(model, task)).items()}


def tokens_of(encoder: Encoder, *texts: str) -> Tokens:
    return encoder.tokens(*(text.replace("’", "'") for text in texts), limit=CLAUSE_TOKENS)


def neighbours(count: int) -> Array:
    """For each clause, four ways to weigh the others: the one before, the one after, a few further back, and all."""
    further, others = np.tri(count, k=-2) - np.tri(count, k=-LOOKS_BACK - 1), 1 - np.eye(count)
    means = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1) for weights in (further, others))
    return np.array([np.eye(count, k=-1), np.eye(count, k=1), *means], np.float32)
