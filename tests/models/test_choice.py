"""The masked multiple-choice models."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from stumper import InputError
from stumper._kinds.clips.masking import recipe_of
from stumper._kinds.clips.rules.masks import masks_of
from stumper._kinds.modality.settings import ModalitySettings
from stumper._ops.demo.modality import CLIPS
from stumper_backend.bench import masks as bench
from stumper_backend.bench.clips import questions_in
from stumper_backend.choice import head, joint
from stumper_backend.choice.encoders import Listener, Watcher, omissions
from stumper_backend.choice.encoders.listener import Heard
from stumper_backend.choice.interface import Encoded
from stumper_backend.choice.loading import load
from stumper_backend.choice.question import Question, modalities_of
from tests import tiny_models
from tests.helpers import picture

MASKS = masks_of(["image", "text", "audio"])


def recipe(**settings):
    return recipe_of(ModalitySettings(name="test", kind="modality", **settings))


def encoded(model, question):
    return Encoded(modalities_of(question), model.encode(question), lambda: question)


def scores(model, question, weights=None):
    return np.array(model.score(encoded(model, question), MASKS, weights))


@pytest.fixture(scope="module")
def asked():
    """Six questions on one clip, and one on the next."""
    return questions_in(CLIPS, recipe(frames=2), 7)


@pytest.fixture(scope="module", params=["fusion", "joint"])
def trained(request, small_encoders, tiny_smolvlm, asked, tmp_path_factory):
    model = load(recipe(model=request.param, encoders=small_encoders | {"joint": tiny_smolvlm}))
    weights = tmp_path_factory.mktemp("weights") / "half.safetensors"
    model.fit([(encoded(model, question), row.answer) for row, question in asked], weights, 0, print)
    return model, weights


@pytest.mark.parametrize(
    ("modality", "field"), [("image", "frames"), ("text", "subtitles"), ("audio", "audio")]
)
def test_changing_a_masked_modality_changes_no_output(trained, asked, modality, field):
    model, weights = trained
    question = replace(asked[4][1], options=["red", "yes", "no"])
    other = {"frames": [picture(1), picture(2)], "subtitles": "Red is it.", "audio": question.audio[:16000]}[
        field
    ]
    before, after = (scores(model, each, weights) for each in (question, replace(question, **{field: other})))
    # The masks are scored in one batch, whose shape changes the rounding.
    is_same = np.isclose(before, after, rtol=1e-4, atol=0).all(axis=1)
    assert is_same.tolist() == [modality not in mask for mask in MASKS]


def test_the_order_of_options_changes_nothing_and_fine_tuning_does(trained, asked):
    model, weights = trained
    question = replace(asked[4][1], options=["red", "yes or no", "no"])
    found = scores(model, question, weights)
    turned = scores(model, replace(question, options=question.options[::-1]), weights)
    assert turned[:, ::-1] == pytest.approx(found, abs=1e-4)
    assert found.sum(axis=1) == pytest.approx(1)
    assert (scores(model, question) != found).any()


def test_the_head_learns_to_ignore_a_modality_that_misleads():
    luck = np.random.default_rng(0)
    gold = luck.integers(4, size=400)

    def notes(answer):
        noise = {
            name: luck.normal(size=(4, 2)) * (1 + 4 * (name == "image")) - 5 for name in head.STREAMS[:3]
        }
        noise["text"][answer] += 4
        return {name: each.tolist() for name, each in noise.items()}

    train, test = (head.batch_of(list(map(notes, each))) for each in (gold[:200], gold[200:]))
    right = [
        (head.logits(weights, test, torch.ones(16, 200, 3))[0].argmax(-1).numpy() == gold[200:]).mean()
        for weights in (head.untrained(), head.fit(train, torch.tensor(gold[:200]), 0))
    ]
    assert right[0] < 0.7 < 0.9 < right[1]


def test_the_joint_model_resumes_to_the_same_weights(tiny_smolvlm, asked, tmp_path, monkeypatch):
    monkeypatch.setattr(joint, "_CHECKPOINT_EVERY", 4)
    model = load(recipe(model="joint", modalities=["image", "text"], encoders={"joint": tiny_smolvlm}))
    options = ["red", "yes", "no", "1", "2"]
    examples = [
        (encoded(model, replace(each, options=options, audio=None)), row.answer) for row, each in asked
    ]
    model.fit(examples, tmp_path / "whole", 0, print)
    with pytest.raises(ZeroDivisionError):
        model.fit(examples, tmp_path / "resumed", 0, lambda done, total: 1 / (done - 6))
    steps = []
    model.fit(examples, tmp_path / "resumed", 0, lambda done, total: steps.append(done))
    assert steps == [5, 6, 7]
    whole, resumed = (load_file(tmp_path / name) for name in ("whole", "resumed"))
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


@pytest.mark.release
def test_the_real_joint_model_looks_and_reads(smolvlm, asked):
    model = load(recipe(model="joint", modalities=["image", "text"]))
    for (row, question), name in ((asked[0], "image"), (asked[2], "text")):
        blind, found = model.score(encoded(model, question), [frozenset(), frozenset([name])], None)
        assert found[row.answer] > max(0.5, blind[row.answer])


@pytest.mark.long
def test_the_default_model_answers_the_reference_clips(reference):
    settings = recipe(frames=3)
    model, asked = load(settings), questions_in(reference / "clips", settings)
    # Two for the eye on one span, and one that is spoken there.
    notes = [encoded(model, question) for _, question in asked[-3:]]
    for (row, _), each in zip(asked[-3:], notes, strict=True):
        for name in row.columns["written_for"].split(", "):
            assert np.argmax(model.score(each, [frozenset([name])], None)) == row.answer, (row.id, name)
    reworded = replace(asked[-2][1], text="What is not in the picture?")
    assert model.encode(reworded)["image"] != notes[1].notes["image"]
    assert len(model.encode(replace(reworded, frames=None, audio=np.tile(reworded.audio, 6)))["audio"]) == 5


def test_ones_own_model_gets_only_what_is_shown(example_plugin, monkeypatch, asked):
    monkeypatch.syspath_prepend(example_plugin)
    model, (row, question) = load(recipe(model="word-overlap:5")), asked[2]
    assert model.version == "word-overlap@1"
    assert scores(model, question)[:, row.answer] == pytest.approx(
        [0.6 if "text" in mask else 0.2 for mask in MASKS]
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "fusoin"}, "fusion, joint or an installed plug-in, not 'fusoin'"),
        ({"encoders": {"image": "/no/such/folder"}}, "cannot load /no/such/folder: there is no such folder"),
    ],
)
def test_a_model_that_cannot_load_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        assert load(recipe(**settings)).version


def test_the_benchmarks_sides_give_the_same_probabilities(small_encoders, monkeypatch):
    # The real listener would take most of the time, and is the same on all sides.
    heard = []
    monkeypatch.setattr(Listener, "_listen", lambda _, audio: heard.append(audio) or Heard("It is red.", []))
    settings = recipe(model="fusion", frames=2, encoders=small_encoders)
    result = json.loads(json.dumps(bench.run(CLIPS, settings, 2, print)))
    assert result["largest_difference"] < 1e-4
    assert result["ratios"].keys() == {"whole_run", "shared_encoders"}
    # To warm up, for the run, for each question, and for each question's four masks that have sound.
    assert len(heard) == 1 + 1 + 2 + 2 * 4


def test_questions_score_the_same_together_as_alone(trained, asked):
    model, weights = trained
    wordings = {"Is it red?": ["yes", "no"], "How many is it, 1 or 2?": ["1", "1 or 2", "1 or 3 or 2"]}
    span = replace(asked[0][1], subtitles="It is red. How many? 2.")
    questions = [replace(span, text=text, options=options) for text, options in wordings.items()]
    for question, together in zip(
        questions, model.score_all(model.span(questions), MASKS, weights), strict=True
    ):
        alone = [model.score(encoded(model, question), [mask], weights)[0] for mask in MASKS]
        assert np.array(together) == pytest.approx(np.array(alone), abs=1e-4)


def test_what_a_model_did_not_get_is_named(trained, asked):
    model, plain = trained[0], replace(asked[0][1], audio=None)
    questions = {
        "question": (omissions.LONG_QUESTION, replace(plain, text="Is it red? " * 100)),
        "text": (omissions.NEAREST, replace(plain, subtitles="It is red.\n" * 400)),
    }
    for name, (phrase, question) in questions.items():
        assert model.span([question])[0].omitted[name] == phrase
    long_option = replace(plain, options=["no", "red or " * 100])
    assert model.span([long_option])[0].omitted["question"] == omissions.LONG_OPTION
    chinese, song = (replace(plain, subtitles=text) for text in ("钥匙在垫子下面", "♪ It is red, café ♪"))
    assert model.span([chinese])[0].omitted == {"text": omissions.UNKNOWN_LETTERS}
    assert model.span([song])[0].omitted == {}


def test_a_caption_that_the_looker_cuts_is_named(small_encoders, asked):
    model = load(recipe(model="fusion", encoders=small_encoders))
    question = replace(asked[0][1], text="Is it red? " * 20, audio=None)
    assert model.span([question])[0].omitted == {"image": omissions.LONG_CAPTION}


def test_a_fact_in_the_last_minute_of_an_hour_is_found(small_encoders):
    model, places = load(recipe(model="fusion", encoders=small_encoders)), ["mat", "sofa", "lamp", "pillow"]
    talk = [f"Anna: We counted {number} birds by the river that day." for number in range(1200)]
    for answer, place in enumerate(places):
        subtitles = "\n".join([*talk[:-5], f"Ben: The key is under the {place}.", *talk[-5:]])
        question = Question(
            "Where is the key?", [f"under the {name}" for name in places], subtitles=subtitles
        )
        assert model.score(encoded(model, question), [frozenset(["text"])], None)[0][answer] > 0.7


def test_smolvlm2_loads_and_encodes_a_frame_once(tmp_path, asked, monkeypatch):
    model = load(
        recipe(model="joint", modalities=["image"], encoders={"joint": tiny_models.smolvlm2(tmp_path)})
    )
    see, seen = Watcher._see, []
    monkeypatch.setattr(Watcher, "_see", lambda self, frames: seen.extend(frames) or see(self, frames))
    frames = [picture(1), picture(2)]
    both, one = (
        model.score(encoded(model, Question("Is it red?", ["yes", "no"], shown)), MASKS[-1:], None)
        for shown in (frames, frames[1:])
    )
    assert both != one
    assert seen == frames


def test_each_epoch_goes_on_from_the_last_and_raises_the_gold_probability(trained, asked, tmp_path):
    model, _ = trained
    examples = [(encoded(model, replace(each, options=["red", "yes", "no"])), 1) for _, each in asked[:2]] * 2
    weights, gold = [None, tmp_path / "1", tmp_path / "2"], []
    for before, after in pairwise(weights):
        model.epoch(examples, before, after, 0, print)
    for each in weights:
        gold.append(np.mean([model.score(one, MASKS, each) for one, _ in examples[:2]], axis=(0, 1))[1])
    assert gold[0] < gold[1] < gold[2]


@pytest.mark.parametrize(("device", "name"), [("cpu", "fusion"), ("mps", "fusion"), ("cuda", "joint")])
def test_the_default_suits_the_device_and_a_run_keeps_its_own(monkeypatch, device, name):
    monkeypatch.setattr("stumper_backend.models.device.choose_device", lambda wanted: torch.device(device))
    assert type(load(recipe())).__name__.lower() == name
    assert isinstance(load(recipe().pinned_to("joint some/model@1, scoring 2")), joint.Joint)
    assert recipe().gives_the_scores_of(recipe(model=name))
    assert not recipe(model="fusion").gives_the_scores_of(recipe(model="joint"))
    assert not recipe(language="de").gives_the_scores_of(recipe())
