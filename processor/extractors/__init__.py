"""Stage 4, extract: three kinds of extractor behind one interface."""

import pkgutil
from pathlib import Path

from processor.findings import Extractor

BUILT_IN = ("rules", "bedrock")
DEFAULT_MODEL = "us.anthropic.claude-haiku-4-5-20251001-v1:0"


def load_extractor(name: str, model_id: str, vocabulary_file: Path | None = None) -> Extractor:
    """Imports only the one that is asked for, which keeps the cold start short."""
    if name not in BUILT_IN:
        extractor: Extractor = pkgutil.resolve_name(name)
        return extractor

    from processor.extractors.vocabulary import Vocabulary

    vocabulary = Vocabulary.load(vocabulary_file)
    if name == "rules":
        from processor.extractors.rules import Rules

        return Rules(vocabulary)

    from processor.extractors.bedrock import Bedrock, runtime_client

    return Bedrock(runtime_client(), model_id, vocabulary)
