"""The learned extractor. Its packages are an extra, so they are imported only once they are known to be there."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from processor.extractors.findings import Extractor
from processor.profile import Profile
from processor.profile.encoder import find_encoder

if TYPE_CHECKING:
    from processor.extractors.classifier.encoder import Array, Encoder


def load_classifier(profile: Profile, folder: Path | None = None, model: str = "english") -> Extractor:
    encoder = _load_encoder(folder, model)
    from processor.extractors.classifier.extractor import Classifier
    from processor.extractors.classifier.judge import Judge

    return Classifier(profile, encoder, Judge(encoder, model))


def load_embedder() -> Callable[[Sequence[str]], "Array"]:
    """Texts to unit vectors, by the plain base model. Raises a ValueError that names the fix if it cannot be had."""
    return _load_encoder(None, "english").embed


@functools.lru_cache(maxsize=1)
def _load_encoder(folder: Path | None, model: str) -> "Encoder":
    found = find_encoder(folder, model)
    # numpy's threads spin as they wait for each other, which is ruinous on a share of a core, such as Lambda gives.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from processor.extractors.classifier.encoder import Encoder

    return Encoder(found)
