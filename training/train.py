"""Trains one of the classifier's adapters: `python -m training.train clauses|pairs`. See CONTRIBUTING.md."""

import argparse
import itertools
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch
from safetensors.numpy import save_file
from torch.nn import functional

from processor.extractors.classifier.encoder import Encoder
from processor.extractors.classifier.judge import Judge, adapter_file
from processor.profile.encoder import MODELS, find_encoder
from training import text
from training.network import Clauses, Network, Pairs
from training.text import LABELS, RELATIONS, UNKNOWN, Pair, Passage

Batch = TypeVar("Batch")
CLAUSES_A_STEP = 48
PAIRS_A_STEP = 24
EPOCHS = {"english": {"clauses": 4, "pairs": 4}, "multilingual": {"clauses": 3, "pairs": 2}}


def fit(
    network: Network, epochs: int, batches: Callable[[], Iterator[Batch]], loss_of: Callable[[Batch], torch.Tensor]
) -> None:
    optimizer = torch.optim.AdamW(network.trained.values(), fused=True)
    for epoch in range(epochs):
        steps, total = list(batches()), 0.0
        for step, batch in enumerate(steps, 1):
            done = (epoch + step / len(steps)) / epochs
            optimizer.param_groups[0]["lr"] = 2e-3 * min(done * 50, 1, 1.3 * (1 - done))
            optimizer.zero_grad()
            (loss := loss_of(batch)).backward()
            torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0)
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: {len(steps)} steps, loss {total / len(steps):.2f}, {time.process_time():.0f} s")


def comes_again(error: float) -> bool:
    """Time goes to its own mistakes: what it got right comes again one time in three."""
    return random.random() < 0.3 + 3 * error


def train_clauses(network: Clauses, passages: Sequence[Passage], epochs: int) -> None:
    chatter, errors = text.chatter(passages), dict[int, float]()

    def batches() -> Iterator[list[Passage]]:
        batch: list[Passage] = []
        for passage in random.sample(passages, len(passages)):
            if not comes_again(errors.get(passage[0].passage, 1)):
                continue
            lines = text.varied(passage)
            if len(lines) < 3 and random.random() < 0.2:  # What lasts is mostly said amid what does not.
                lines.insert(random.choice([0, len(lines)]), random.choice(chatter))
            if batch and random.random() < 0.1:  # People change the subject.
                batch[-1] += lines
            else:
                batch.append(lines)
            if sum(map(len, batch)) >= CLAUSES_A_STEP:
                yield batch
                batch = []

    def loss_of(batch: list[Passage]) -> torch.Tensor:
        lines, worst = list(itertools.chain(*batch)), dict[int, float]()
        kinds, spheres = network.kinds([[line.text for line in passage] for passage in batch])
        for line, nothing in zip(lines, kinds.softmax(1)[:, 0].tolist(), strict=True):
            if line.label != "A":
                worst[line.passage] = max(worst.get(line.passage, 0), abs(nothing - (line.label == "N")))
        errors.update(worst)
        wanted = torch.tensor([LABELS[line.label] for line in lines])
        lived = torch.tensor([line.sphere if line.label in "PF" else UNKNOWN for line in lines])
        loss = functional.cross_entropy(kinds, wanted, label_smoothing=0.02)
        return loss + 0.2 * functional.cross_entropy(spheres, lived, reduction="sum") / len(lines)

    fit(network, epochs, batches, loss_of)


def train_pairs(network: Pairs, pairs: Sequence[Pair], epochs: int) -> None:
    errors: dict[Pair, float] = {}

    def batches() -> Iterator[list[Pair]]:
        strangers = [Pair("B", random.choice(pairs).earlier, random.choice(pairs).later) for _ in pairs[::20]]
        chosen = [pair for pair in pairs if comes_again(errors.get(pair, 1) / 2)] + strangers
        random.shuffle(chosen)
        return (chosen[start : start + PAIRS_A_STEP] for start in range(0, len(chosen), PAIRS_A_STEP))

    def loss_of(batch: list[Pair]) -> torch.Tensor:
        # What stands beside another, or says the same, does so whichever came first.
        said = (pair[:0:-1] if pair.label in "BS" and random.random() < 0.15 else pair[1:] for pair in batch)
        found = network.relations([(text.retyped(earlier), text.retyped(later)) for earlier, later in said])
        wanted = torch.tensor([RELATIONS[pair.label] for pair in batch])
        errors.update(zip(batch, (1 - found.softmax(1)[range(len(batch)), wanted]).tolist(), strict=True))
        return functional.cross_entropy(found, wanted, label_smoothing=0.02)

    fit(network, epochs, batches, loss_of)


def report(chances: dict[str, list[float]], what: str) -> None:
    """From the code that runs in the Lambda, so a difference between the two networks would show here."""
    for threshold in (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95):
        passed = Counter(label for label, found in chances.items() for chance in found if chance >= threshold)
        print(f"{what} at {threshold}:", ", ".join(f"{passed[k]} of {len(v)} {k}" for k, v in sorted(chances.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("clauses", "pairs"))
    parser.add_argument("--model", choices=MODELS, default="english")
    parser.add_argument("--encoder-folder")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # Sums taken in another order give other weights.

    model, task, encoder = options.model, options.task, Encoder(find_encoder(options.encoder_folder, options.model))
    passages, pairs, judge = text.read_passages(model), text.read_pairs(model), Judge(encoder, model)
    if task == "clauses":
        taught = [passage for passage in passages if not text.is_held_out(passage[0].text)]
        train_clauses(network := Clauses(encoder), taught, EPOCHS[model][task])
    else:
        train_pairs(
            network := Pairs(encoder), [p for p in pairs if not text.is_held_out(p.earlier)], EPOCHS[model][task]
        )
    weights = {name: value.detach().half().numpy() for name, value in network.trained.items()}
    save_file(weights, adapter_file(model, task))

    chances: dict[str, list[float]] = {}
    for passage in (p for p in passages if task == "clauses" and text.is_held_out(p[0].text)):
        for line, kind in zip(passage, judge.kinds([line.text.rstrip(".!。！") for line in passage]), strict=True):
            chances.setdefault(line.label, []).append(1 - kind.nothing)
    for pair in (p for p in pairs if task == "pairs" and text.is_held_out(p.earlier)):
        [relation] = judge.relations([pair.earlier], pair.later)
        chances.setdefault(pair.label, []).append(relation.replaces + relation.ends)
    report(chances, "lasts" if task == "clauses" else "displaces")


if __name__ == "__main__":
    main()
