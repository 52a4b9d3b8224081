"""Notes what the torch network makes of a few texts, for the test of the numpy one: `python -m training.reference`."""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file

from processor.extractors.classifier.encoder import Encoder
from processor.extractors.classifier.judge import adapter_file
from processor.profile.encoder import find_encoder
from training.network import Clauses, Pairs

# Unclear on purpose: near 0 or 1, a chance would hide a difference.
PASSAGE = ["the café list again", "short names", "we had Redis", "tea at four", "no tabs", "that's gone", "I walk"]
EARLIER, LATER = ["tea at four", "we keep orders in Redis, mostly"], "coffee, and the orders are elsewhere"


def main(folder: str | None = None) -> None:
    torch.manual_seed(0)
    encoder = Encoder(find_encoder(folder))
    clauses, pairs = Clauses(encoder, noisy=False), Pairs(encoder, noisy=False)
    for task, network in (("clauses", clauses), ("pairs", pairs)):
        network.trained = {name: value.float() for name, value in load_file(adapter_file("english", task)).items()}
    kinds, spheres = (scores.softmax(1) for scores in clauses.kinds([PASSAGE]))
    relations = pairs.relations([(one, LATER) for one in EARLIER]).softmax(1)
    chances = {"kinds": torch.hstack([kinds, spheres[:, 1:]]), "relations": relations}
    rounded = {name: rows.double().round(decimals=4).tolist() for name, rows in chances.items()}
    noted = {"passage": PASSAGE, "earlier": EARLIER, "later": LATER} | rounded
    Path(__file__).with_suffix(".json").write_text(json.dumps(noted) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
