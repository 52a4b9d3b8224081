"""The base models of `classifier`: which they are and where to get them. The Pulumi program bundles one."""

import hashlib
import importlib.util
from pathlib import Path
from typing import NamedTuple

WEIGHTS, TOKENIZER, PACKED = "model.safetensors", "tokenizer.json", "packed.safetensors"
WORDS = "embeddings.word_embeddings.weight"
PACKAGES = ("numpy", "safetensors", "tokenizers")
ENCODER_IN_BUNDLE = "encoder"


class Model(NamedTuple):
    repository: str
    revision: str
    digests: dict[str, str]
    lambda_mb: int
    """The least memory in which the processor runs it."""

    @property
    def download(self) -> str:
        return f"hf download {self.repository} {' '.join(self.digests)} --revision {self.revision} --local-dir FOLDER"


MODELS = {
    "english": Model(
        "sentence-transformers/all-MiniLM-L12-v2",
        "a50ef00143b4d5391434df20ae11632588ac25be",
        {
            WEIGHTS: "d2d541e5f101695ae495eacd867a8d025ecfe8f9674fb23aa6cf93cdb60a5542",
            TOKENIZER: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        },
        512,
    ),
    "multilingual": Model(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        },
        1024,
    ),
}


class EncoderUnavailable(ValueError):
    pass


def find_encoder(folder: str | Path | None = None, name: str = "english") -> Path:
    """The folder that holds the checked files: the one given, or else the model hub's cache, filled if need be."""
    model, needed = MODELS[name], PACKAGES if folder else (*PACKAGES, "huggingface_hub")
    if missing := [package for package in needed if not importlib.util.find_spec(package)]:
        raise EncoderUnavailable(
            f"the encoder needs {', '.join(missing)}; install agentcore-memory[classifier], or in a clone run "
            "`uv sync --extra classifier`"
        )
    found = Path(folder).expanduser() if folder else _downloaded(model)
    if (found / PACKED).is_file():  # a bundle, whose files were checked as it was built
        return found
    for file, expected in model.digests.items():
        if not (found / file).is_file():
            raise EncoderUnavailable(f"{found} has no {file}; fill encoderFolder with `{model.download}`")
        with (found / file).open("rb") as content:
            if hashlib.file_digest(content, "sha256").hexdigest() != expected:
                raise EncoderUnavailable(
                    f"{found / file} is not the file that the classifier was trained on, whose SHA-256 is {expected}; "
                    f"get that one with `{model.download} --force-download`"
                )
    return found


def pack(folder: Path, target: Path) -> None:
    """Writes the weights small enough for Lambda: each word's vector as bytes and a scale, the rest as half floats."""
    import numpy as np
    from safetensors.numpy import load_file, save_file

    weights = load_file(folder / WEIGHTS)
    words = weights.pop(WORDS)
    scales = np.abs(words).max(axis=1, keepdims=True) / 127
    packed = {WORDS: np.rint(words / scales).astype(np.int8), f"{WORDS}.scale": scales}
    save_file({name: value.astype(np.float16) for name, value in weights.items()} | packed, target)


def _downloaded(model: Model) -> Path:
    from huggingface_hub import hf_hub_download  # Not in the Lambda, which is always given a folder.

    try:
        paths = [hf_hub_download(model.repository, file, revision=model.revision) for file in model.digests]
    except Exception as error:  # The hub's client raises its HTTP library's errors beside its own.
        raise EncoderUnavailable(
            f"{model.repository} could not be downloaded ({type(error).__name__}); where huggingface.co can be "
            f"reached, run `{model.download}`, and set encoderFolder to that folder"
        ) from error
    return Path(paths[0]).parent
