"""Everything that runs in Lambda. `pipeline.py` is the place to start; these names are for extractors."""

from processor.conversation import Conversation, Turn
from processor.findings import CandidateMemory, Extractor, Finding, GraphEdge, Retraction

__all__ = ["CandidateMemory", "Conversation", "Extractor", "Finding", "GraphEdge", "Retraction", "Turn"]
