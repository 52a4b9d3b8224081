"""Extractors: from the user's words to findings. A built-in one is chosen here."""

import pkgutil
from pathlib import Path

from processor.extractors.findings import Extractor
from processor.profile import Profile
from processor.settings import Learning


def load_extractor(settings: Learning, profile: Profile, root: Path) -> Extractor:
    """Imports only the one that is asked for, which keeps the cold start short. Files are named from `root`."""
    match settings.extractor:
        case "rules":
            from processor.extractors.rules import Rules

            return Rules(profile)
        case "classifier":
            from processor.extractors.classifier import load_classifier

            folder = root / settings.encoder_folder if settings.encoder_folder else None
            return load_classifier(profile, folder, settings.classifier_model)
        case "bedrock":
            from processor.extractors.model import ModelExtractor, bedrock

            return ModelExtractor(bedrock.Bedrock(settings.model_id), profile)
        case "openai":
            from processor.extractors.model import ModelExtractor, openai

            transport = openai.OpenAI(settings.openai_url, settings.openai_model, settings.openai_api_key)
            return ModelExtractor(transport, profile)
    extractor: Extractor = pkgutil.resolve_name(settings.extractor)
    return extractor
