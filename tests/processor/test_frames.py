"""Every frame of `rules` earns its place. The examples are kept apart, so that deleting a frame leaves its test."""

import copy
import re
import tomllib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from memctl.operations import evaluation
from processor import language
from processor.learning import Learner
from processor.settings import Learning

SOURCE = Path(language.__file__).parent
WORDINGS = tomllib.loads((SOURCE / "wordings.toml").read_text(encoding="utf-8"))
EXAMPLES = tomllib.loads(Path(__file__).with_name("frames.toml").read_text(encoding="utf-8"))
LEARNERS = {profile: Learner.of(Learning(profile=profile)) for profile in ("coding", "general")}
each_frame = pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in EXAMPLES for name in EXAMPLES[kind]])


def values(kind, name, field, *, deleted=False):
    learner = LEARNERS["general" if "personal" in WORDINGS[kind][name].get("marks", "") else "coding"]
    extractor = copy.copy(learner.extractor)
    if deleted:
        extractor.frames = extractor.frames | {kind: [frame for frame in extractor.frames[kind] if frame.name != name]}
    said = [[evaluation.Line(EXAMPLES[kind][name][field])]]
    found = evaluation.remember(said, replace(learner, extractor=extractor), 0.7, Counter())
    return sorted(content.get("value") or evaluation.words(content) for content in found)


def test_the_frames_and_the_examples_have_the_same_names():
    assert {kind: set(frames) for kind, frames in WORDINGS.items() if kind != "parts"} == {
        kind: set(examples) for kind, examples in EXAMPLES.items()
    }


@each_frame
def test_its_example_is_read_rightly_and_only_with_it(kind, name):
    wanted = EXAMPLES[kind][name].get("gives", [])
    assert values(kind, name, "example") == wanted != values(kind, name, "example", deleted=True)


@each_frame
def test_it_leaves_its_counter_example_alone(kind, name):
    assert values(kind, name, "counter") == values(kind, name, "counter", deleted=True)


def test_every_part_is_used():
    text = "".join(
        path.read_text(encoding="utf-8") for path in [*SOURCE.parent.rglob("*.py"), SOURCE / "wordings.toml"]
    )
    assert WORDINGS["parts"].keys() <= set(re.findall(r'(?:part\(\s*"|: "|\{)(\w+)["}]', text))
