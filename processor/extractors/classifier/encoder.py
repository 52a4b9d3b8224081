"""The base model's forward pass (BERT's), in numpy."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from processor.profile.encoder import PACKED, TOKENIZER, WEIGHTS, WORDS

Array: TypeAlias = NDArray[np.float32]
Weights: TypeAlias = Mapping[str, Array]
Tokens: TypeAlias = list[list[int]]
"""Of one text, or of two that are read together."""

LAYERS = 12
HEADS = 12
WIDTH = 384
MAX_TOKENS = 126
_TOKENS_AT_ONCE = 512


class Encoder:
    def __init__(self, folder: Path) -> None:
        stored = load_file(folder / (PACKED if (folder / PACKED).is_file() else WEIGHTS))
        self.weights: Weights = {
            name: value if name == WORDS else value.astype(np.float32, copy=False) for name, value in stored.items()
        }
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._start, self._separator = self._tokenizer.encode("", padding=None).ids

    def tokens(self, *texts: str, limit: int = MAX_TOKENS) -> Tokens:
        """Each text is cut to `limit`."""
        options: dict[str, Any] = {"encode_special_tokens": True, "padding": None, "truncation": None}
        encoded = (self._tokenizer.encode(text[: limit * 16], add_special_tokens=False, **options) for text in texts)
        first, *rest = ([*words.ids[:limit], self._separator] for words in encoded)
        return [[self._start, *first], *rest]

    def inputs(self, sequences: Sequence[Tokens]) -> Array:
        """A row for each token: its word, its place, and which text of a pair it is in."""
        words = [token for texts in sequences for text in texts for token in text]
        places = [place for texts in sequences for place in range(sum(map(len, texts)))]
        sides = [side for texts in sequences for side, text in enumerate(texts) for _ in text]
        scales = self.weights.get(f"{WORDS}.scale")
        return np.asarray(
            self.weights[WORDS][words] * (1 if scales is None else scales[words])
            + self.weights["embeddings.position_embeddings.weight"][places]
            + self.weights["embeddings.token_type_embeddings.weight"][sides]
        )

    def embed(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text, so that a dot product is their likeness."""
        vectors = self.encode([self.tokens(text) for text in texts], {})
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def encode(self, sequences: Sequence[Tokens], adapter: Weights) -> Array:
        """The mean of each text's last states. The adapter is not merged, so one copy of the base serves all uses."""
        ends = itertools.accumulate(sum(map(len, texts)) for texts in sequences)
        batches = itertools.groupby(zip(sequences, ends, strict=True), lambda sized: sized[1] // _TOKENS_AT_ONCE)
        vectors = [mean for _, batch in batches for mean in self._forward([texts for texts, _ in batch], adapter)]
        return np.array(vectors, np.float32).reshape(-1, WIDTH)

    def _forward(self, sequences: Sequence[Tokens], adapter: Weights) -> list[Array]:
        """The sequences lie end to end, unpadded; only attention takes them apart."""
        linear = functools.partial(self._linear, adapter)
        cuts = list(itertools.accumulate(sum(map(len, texts)) for texts in sequences))[:-1]
        x = self._norm("embeddings", self.inputs(sequences))
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            parts = (np.split(linear(f"{layer}.attention.self.{name}", x), cuts) for name in ("query", "key", "value"))
            attended = np.concatenate(list(map(_attend, *parts)))
            x = self._norm(f"{layer}.attention.output", x + linear(f"{layer}.attention.output.dense", attended))
            wide = _gelu(linear(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", x + linear(f"{layer}.output.dense", wide))
        texts = list(itertools.accumulate(map(len, itertools.chain(*sequences))))[:-1]
        return [states.mean(axis=0) for states in np.split(x, texts)]

    def _linear(self, adapter: Weights, name: str, x: Array) -> Array:
        y = dense(self.weights, name, x)
        if f"{name}.down" in adapter:
            y += x @ adapter[f"{name}.down"].T @ adapter[f"{name}.up"].T
        return y

    def _norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-12)
        x *= self.weights[f"{name}.LayerNorm.weight"]
        x += self.weights[f"{name}.LayerNorm.bias"]
        return np.asarray(x)


def dense(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def _attend(*parts: Array) -> Array:
    query, key, value = (part.reshape(len(part), HEADS, -1).swapaxes(0, 1) for part in parts)
    shares = softmax(query @ key.swapaxes(1, 2) * (HEADS / WIDTH) ** 0.5)
    return (shares @ value).swapaxes(0, 1).reshape(-1, WIDTH)


def _gelu(x: Array) -> Array:
    """The tanh form, since numpy has no erf."""
    return np.asarray(0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x))))
