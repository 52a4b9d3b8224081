"""The classifier's networks again, in torch, so that they can be trained. Weights have the same names in both."""

import itertools
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from processor.extractors.classifier.encoder import HEADS, LAYERS, WIDTH, Encoder
from processor.extractors.classifier.judge import Relation, neighbours, tokens_of

CONTEXT = 32
HIDDEN = 128


class Network:
    """The base model with a low-rank adapter. Its lowest layers are left as they are, which shortens the way back."""

    def __init__(
        self, encoder: Encoder, heads: dict[str, tuple[int, int]], *, rank: int, plain_layers: int, noisy: bool
    ) -> None:
        self._encoder, self._noisy = encoder, noisy
        self._base = {name: torch.from_numpy(value) for name, value in encoder.weights.items()}
        self.trained: dict[str, Tensor] = {}
        for name, weight in sorted(self._base.items()):
            if name.startswith("encoder.") and weight.dim() == 2 and int(name.split(".")[2]) >= plain_layers:
                outputs, inputs = weight.shape
                self.trained[name.replace(".weight", ".down")] = torch.randn(rank, inputs) / inputs**0.5
                self.trained[name.replace(".weight", ".up")] = torch.zeros(outputs, rank)
        for name, shape in heads.items():
            self.trained |= torch.nn.Linear(*shape).state_dict(prefix=f"{name}.")
        for value in self.trained.values():
            value.requires_grad_()

    def _encode(self, texts: Sequence[tuple[str, ...]], dropped_words: float = 0) -> Tensor:
        """A vector for each text."""
        chance = dropped_words * self._noisy
        sequences = [
            [[text[0], *(t for t in text[1:-1] if random.random() >= chance), *text[1:][-1:]] for text in tokens]
            for tokens in (tokens_of(self._encoder, *parts) for parts in texts)
        ]
        lengths = torch.tensor([sum(map(len, tokens)) for tokens in sequences])
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        grid = (real.flatten().cumsum(0) - 1).view(real.shape)
        spots = real.flatten().nonzero()[:, 0]
        x = self._norm("embeddings", torch.from_numpy(self._encoder.inputs(sequences)))
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            parts = (self._linear(f"{layer}.attention.self.{name}", x) for name in ("query", "key", "value"))
            heads = (
                part.index_select(0, grid.flatten()).view(*grid.shape, HEADS, -1).transpose(1, 2) for part in parts
            )
            attended = functional.scaled_dot_product_attention(*heads, attn_mask=real[:, None, None])
            attended = attended.transpose(1, 2).reshape(-1, WIDTH).index_select(0, spots)
            x = self._norm(f"{layer}.attention.output", x + self._linear(f"{layer}.attention.output.dense", attended))
            wide = functional.gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", x + self._linear(f"{layer}.output.dense", wide))
        means = torch.stack([states.mean(0) for states in x.split(list(map(len, itertools.chain(*sequences))))])
        return functional.dropout(means, 0.05, self._noisy)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        y = functional.linear(x, self._base[f"{name}.weight"], self._base[f"{name}.bias"])
        if f"{name}.down" in self.trained:
            return y.addmm(x @ self.trained[f"{name}.down"].T, self.trained[f"{name}.up"].T)
        return y

    def _norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (self._base[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, [WIDTH], weight, bias, 1e-12)

    def _head(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.trained[f"{name}.weight"], self.trained[f"{name}.bias"])


class Clauses(Network):
    def __init__(self, encoder: Encoder, *, noisy: bool = True) -> None:
        heads = {
            "context": (WIDTH, CONTEXT),
            "hidden": (WIDTH + 4 * CONTEXT, HIDDEN),
            "kind": (HIDDEN, 4),
            "sphere": (WIDTH, 2),
        }
        super().__init__(encoder, heads, rank=8, plain_layers=4, noisy=noisy)

    def kinds(self, passages: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        rows, vectors = [], self._encode([(text,) for passage in passages for text in passage], 0.02)
        for own in vectors.split(list(map(len, passages))):
            around = torch.tensor(neighbours(len(own))) @ self._head("context", own).tanh()
            # It must also do with less around a clause.
            around = around * (torch.rand(4, len(own), 1) > 0.1 * self._noisy)
            rows.append(torch.cat([own, *around], dim=1))
        return self._head("kind", self._head("hidden", torch.cat(rows)).relu()), self._head("sphere", vectors)


class Pairs(Network):
    def __init__(self, encoder: Encoder, *, noisy: bool = True) -> None:
        heads = {"hidden": (4 * WIDTH, HIDDEN), "relation": (HIDDEN, len(Relation._fields))}
        super().__init__(encoder, heads, rank=16, plain_layers=2, noisy=noisy)

    def relations(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        old, new = self._encode(pairs).view(-1, 2, WIDTH).unbind(1)
        features = torch.cat([old, new, old * new, (old - new).abs()], dim=1)
        return self._head("relation", self._head("hidden", features).relu())
