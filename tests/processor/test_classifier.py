"""The code around the model is tested with scripted chances, and the model itself on cases far from any threshold."""

import json
import sys
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from components import bundle
from memctl.operations import evaluation
from processor.extractors.classifier import extractor
from processor.extractors.classifier.encoder import Encoder
from processor.extractors.classifier.judge import ADAPTERS, Judge, Kind, Relation
from processor.intake.conversation import Conversation, Turn
from processor.learning import Learner
from processor.profile import Profile
from processor.profile.encoder import ENCODER_IN_BUNDLE, MODELS, EncoderUnavailable, find_encoder
from processor.settings import Learning
from sandbox.deployment import run_program
from sandbox.jobs import payload, stage
from sandbox.local import Sandbox
from sandbox.project import STOCK
from sandbox.runtime import THIS_MACHINE, Image, Lambda
from tests.support.encoder import encoder_folder
from tests.support.memory import post, remembered, summary, tell
from tests.support.processes import memctl, required, run
from tests.support.stacks import copy_project, deploy

NOTHING, PREFERENCE, FACT = Kind(1, 0, 0, 0, 0), Kind(0, 1, 0, 0, 0), Kind(0, 0, 1, 0, 0)
ENDING, PRIVATE = Kind(0, 0, 0, 1, 0), Kind(0, 0, 1, 0, 1)
PERHAPS = Kind(0.5, 0.25, 0.25, 0, 0)
BESIDE, REPLACES, ENDS, REPEATS = map(Relation._make, np.eye(4).tolist())
MAY_REPLACE = Relation(0.3, 0.7, 0, 0)
OLD, NEW = "the night shift restocks aisle nine", "robots fill the shelves"
UNCUED = "nobody but the release bot has access to production"


class Scripted:
    """In place of the encoder and the judge. To it all texts are alike."""

    model = "english"

    def __init__(self, kinds, relation):
        self._kinds, self._relation = iter(kinds), relation

    def embed(self, texts):
        return np.ones((len(texts), 1))

    def kinds(self, clauses):
        return [next(self._kinds)] * len(clauses)

    def relations(self, earlier, later):
        return [self._relation] * len(earlier)


def scripted(*kinds, relation=BESIDE, profile="coding"):
    model = Scripted(kinds, relation)
    return extractor.Classifier(Profile.load(profile), model, model)


def learned(learner, *sessions):
    lines = [[evaluation.Line(text)] for text in sessions]
    return sorted(map(summary, evaluation.remember(lines, learner, 0.7, Counter())))


def judged(*sessions, **options):
    """Each session is one turn, with the chances that its clauses are given."""
    texts, kinds = zip(*sessions, strict=True)
    return learned(replace(Learner.of(Learning()), extractor=scripted(*kinds, **options)), *texts)


def trained(profile="coding", model="english"):
    folder = str(encoder_folder(model))
    return Learner.of(Learning(extractor="classifier", profile=profile, encoder_folder=folder, classifier_model=model))


@pytest.mark.parametrize(
    ("text", "kind", "kept"),
    [
        (OLD, FACT, [OLD]),
        (OLD, NOTHING, []),
        (OLD, PERHAPS, []),
        ("Always use tabs for Go.", PREFERENCE, ["tabs for Go"]),
        ("Always use tabs for Go.", NOTHING, ["tabs for Go"]),
        ("Always squash the fixup commits.", NOTHING, []),
        ("route reads through load_row", PREFERENCE, ["route reads through load_row"]),
        ("I rarely use Yarn.", PREFERENCE, ["I rarely use Yarn"]),
        ("Nunca uses yarn en los proyectos.", PREFERENCE, ["Nunca uses yarn en los proyectos"]),
    ],
)
def test_the_judge_says_what_lasts_and_rules_words_it(text, kind, kept):
    assert judged((text, kind)) == kept


def test_private_life_is_kept_only_under_a_personal_profile():
    said = ("peaches give me a rash", PRIVATE)
    assert (judged(said), judged(said, profile="general")) == ([], ["peaches give me a rash"])


@pytest.mark.parametrize(
    ("kind", "relation", "kept"),
    [
        (FACT, BESIDE, [NEW, OLD]),
        (FACT, REPLACES, [NEW]),
        (FACT, REPEATS, [NEW]),
        (ENDING, ENDS, []),
        (ENDING, REPLACES, [NEW]),
        (ENDING, BESIDE, [OLD]),
        (FACT, MAY_REPLACE, [NEW, OLD]),
        (ENDING, MAY_REPLACE, [NEW, OLD]),
        (NOTHING, REPLACES, [OLD]),
    ],
)
def test_what_a_later_statement_does_to_one_with_other_words(kind, relation, kept):
    assert judged((OLD, FACT), (NEW, kind), relation=relation) == kept


@pytest.mark.parametrize("kind", [FACT, ENDING])
@pytest.mark.parametrize(("relation", "rivals"), [(MAY_REPLACE, 1), (BESIDE, 0)])
def test_in_doubt_the_later_names_the_earlier_as_its_rival(kind, relation, rivals):
    learner = replace(Learner.of(Learning()), extractor=scripted(FACT, kind, relation=relation))
    found = evaluation.remember([[evaluation.Line(OLD)], [evaluation.Line(NEW)]], learner, 0.7, Counter())
    assert [content["value"] for content in found if "may_outdate" in content] == [NEW] * rivals


@pytest.mark.parametrize(("opening", "kept"), [("", 2), ("Actually, ", 1)])
def test_within_a_window_only_a_correction_replaces(opening, kept):
    assert len(judged((f"{OLD}. {opening}{NEW}.", FACT), relation=REPLACES)) == kept


@pytest.mark.parametrize("later", ["Always use single quotes for Go.", "Always use two spaces for Ruby."])
def test_another_question_or_scope_is_never_replaced(later):
    assert len(judged(("Always use tabs for Go.", PREFERENCE), (later, PREFERENCE), relation=REPLACES)) == 2


@pytest.mark.parametrize(("limit", "seconds", "left"), [(1, 60, 2), (9, 1, 3)])
def test_past_its_limit_or_its_time_rules_reads_the_rest(monkeypatch, limit, seconds, left):
    monkeypatch.setattr(extractor, "MAX_CLAUSES", limit)
    turns = [Turn(role="USER", text=text, index=at) for at, text in enumerate(["Hello.", OLD, "Always use tabs."])]
    window = Conversation(actor="ann", session="s", turns=turns, seconds_left=lambda: seconds)
    assert [found.value for found in scripted(NOTHING)(window) if found.key[:5] != "avoid"] == ["tabs"]
    assert window.metrics["ClausesNotClassified"] == left


def test_numpy_gives_the_chances_that_the_training_network_gave():
    noted = json.loads((STOCK / "training/reference.json").read_text("utf-8"))
    judge = Judge(Encoder(encoder_folder()))
    assert np.array(judge.kinds(noted["passage"])) == pytest.approx(np.array(noted["kinds"]), abs=0.005)
    relations = judge.relations(noted["earlier"], noted["later"])
    assert np.array(relations) == pytest.approx(np.array(noted["relations"]), abs=0.005)
    assert sum(adapter.stat().st_size for adapter in ADAPTERS.iterdir()) <= 10_000_000


def test_a_texts_vector_does_not_depend_on_those_beside_it():
    embed = Encoder(encoder_folder()).embed
    texts = ["a kitten", "word " * 5000, "", "[SEP] \0 😀 日本語", *["a young cat", "tax law"] * 80]
    together = embed(texts)
    assert together[:6] == pytest.approx(np.vstack([embed([text]) for text in texts[:6]]), abs=1e-4)
    assert together[0] @ together[-2] > 0.6 > 0.3 > together[0] @ together[-1]


@pytest.mark.parametrize(
    ("profile", "sessions", "kept"),
    [
        ("coding", [f"Shrink the hero image. {UNCUED}."], [UNCUED]),
        ("coding", ["Write a chess clock in Lua. Never let it go below zero. Use one file."], []),
        ("coding", ["I'm diabetic."], []),
        ("general", ["Rhubarb gives me hives. What else goes in a crumble?"], ["Rhubarb gives me hives"]),
        ("general", ["my umbrella just blew inside out. is the museum open?"], []),
        ("general", ["I drive a Corsa.", "my car is a Duster now"], ["my car is a Duster now"]),
        ("general", ["I play the oboe.", "I keep bees."], ["I keep bees", "I play the oboe"]),
        ("general", ["I keep bees.", "sold the hives, no more beekeeping for me"], []),
    ],
)
def test_the_trained_model(profile, sessions, kept):
    assert learned(trained(profile), *sessions) == kept


@pytest.mark.parametrize(
    ("lasting", "passing"),
    [
        ("Soy alérgica al kiwi", "¿A qué hora cierra el museo?"),
        ("Ich bin gegen Kiwis allergisch", "Wann schließt das Museum?"),
        ("Je suis allergique au kiwi", "À quelle heure ferme le musée ?"),
        ("Tenho alergia a kiwi", "A que horas fecha o museu?"),
        ("私はキウイのアレルギーがあります", "美術館は何時に閉まりますか？"),
        ("我对猕猴桃过敏", "博物馆几点关门？"),
    ],
)
def test_the_multilingual_model(lasting, passing):
    assert learned(trained("general", "multilingual"), f"{lasting}. {passing}", passing) == [lasting]


def test_it_runs_in_the_sandbox_and_loses_nothing_that_it_is_told():
    with Sandbox(deploy(extractor="classifier", encoderFolder=str(encoder_folder()))) as sandbox:
        tell(sandbox, UNCUED)
        post(sandbox, text="Rename the helper")
        assert remembered(sandbox) == ["Rename the helper", UNCUED]


def test_a_folder_that_lacks_a_file_or_has_another_is_refused_with_the_fix(tmp_path):
    with pytest.raises(EncoderUnavailable, match=r"has no model.safetensors; .*hf download"):
        find_encoder(tmp_path)
    (tmp_path / "model.safetensors").write_text("other weights")
    options = ["--set", "extractor=classifier", "--set", f"encoderFolder={tmp_path.name}"]
    for command in (["run", "-"], ["eval"]):
        refusal = memctl(*command, *options, given='{"text": "hello"}', status=2, cwd=tmp_path.parent).stderr
        assert MODELS["english"].digests["model.safetensors"] in refusal


@pytest.mark.parametrize("package", ["tokenizers", "huggingface_hub"])
def test_without_the_extra_it_says_what_to_install(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(EncoderUnavailable, match=r"install agentcore-memory\[classifier\]"):
        find_encoder()


def test_a_failed_download_says_how_to_do_without(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(EncoderUnavailable, match=r"could not be downloaded .* set encoderFolder"):
        find_encoder()


def test_those_who_do_not_choose_it_neither_ship_nor_import_it(monkeypatch):
    monkeypatch.setenv(bundle.SOURCES_ONLY, "1")
    with zipfile.ZipFile(bundle.build({})) as archive:
        assert [name for name in archive.namelist() if "classifier" in name] == []
    code = "import sys, processor.handler as h; h.Learner.of(h.Learning()); print(*sys.modules)"
    loaded = run(sys.executable, "-c", code).stdout.split()
    assert "processor.extractors.rules" in loaded
    assert [name for name in loaded if name.endswith(("numpy", "tokenizers", ".classifier"))] == []


def test_a_bundle_too_large_to_upload_goes_through_a_private_bucket(tmp_path):
    project = copy_project(tmp_path)
    program = tmp_path / "__main__.py"
    program.write_text("import components.bundle\ncomponents.bundle.MAX_ZIPPED_BYTES = 0\n" + program.read_text())
    deployment = run_program(project)
    function, stored = deployment.one("lambda/Function", "processor").state, deployment.one("s3/BucketObjectv2").state
    assert (function["s3Bucket"], function["s3Key"], function.get("code")) == (stored["bucket"], stored["key"], None)
    block = deployment.one("s3/BucketPublicAccessBlock", "code").state
    assert (block["bucket"], block["restrictPublicBuckets"]) == (stored["bucket"], True)


@pytest.mark.skipif(sys.platform != "linux", reason="Lambda's runtime client needs Linux")
@pytest.mark.parametrize("model", MODELS)
def test_its_bundle_fits_lambda_and_runs_alone_in_its_least_memory(model):
    python = required(bundle.runtime_python(), "Python 3.12")
    archive = bundle.build({}, encoder=encoder_folder(model), platform=THIS_MACHINE)
    with zipfile.ZipFile(archive) as files:
        assert sum(file.file_size for file in files.infolist()) <= bundle.MAX_UNZIPPED_BYTES
    settings = {"EXTRACTOR": "classifier", "CLASSIFIER_MODEL": model, "ENCODER_FOLDER": ENCODER_IN_BUNDLE}
    with Sandbox(deploy(), real_time=True) as sandbox, Image.of(archive, python) as image:
        with Lambda(image, sandbox, **settings) as function:
            function.invoke(stage(sandbox, payload(sandbox, UNCUED)))
            assert function.peak_bytes() < 0.9 * MODELS[model].lambda_mb * 2**20
        assert remembered(sandbox) == [UNCUED]
