"""An extractor of a team's own: it remembers until when a person is on call."""

import os
import re
from collections.abc import Iterator

from dateutil import parser

from processor import CandidateMemory, Conversation, Finding, Retraction


def extract(conversation: Conversation) -> Iterator[Finding]:
    key = f"on_call.{os.environ.get('ROTA_NAME', 'default')}"
    for turn in conversation.user_turns:
        if said := re.search(r"I(?:'m| am) on call until (\d{1,2} [A-Z][a-z]+ \d{4})", turn.text):
            try:
                until = parser.parse(said[1]).date()
            except ValueError:  # raising would fail the job, and have it retried
                continue
            yield CandidateMemory(key=key, value=f"until {until}", category="fact", quote=said[0], turn=turn.index)
        elif said := re.search(r"I(?:'m| am) no longer on call", turn.text):
            yield Retraction(key=key, quote=said[0], turn=turn.index)
