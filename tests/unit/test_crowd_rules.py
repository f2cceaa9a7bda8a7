from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stumper._rules.answers import Answer
from stumper._rules.confirm import is_confirmed
from stumper._rules.filtering import reasons_to_drop
from stumper._rules.majority import majority
from stumper._rules.outcome import Outcome, decide
from stumper._rules.split import split_of_image
from stumper._settings import parse_settings

WORDS = ["cat", "Cat.", "dog", "two", "2", *"bcdefghijk"]
ten_answers = st.lists(
    st.builds(Answer, st.sampled_from(WORDS), st.sampled_from(["yes", "maybe", "no"])),
    min_size=10,
    max_size=10,
)
splits = st.sampled_from(["train", "val", "test"])


def crowd(texts, confident=10):
    return [Answer(text, "yes" if index < confident else "no") for index, text in enumerate(texts)]


def study(**settings):
    return parse_settings({"name": "s", "kind": "adversarial", **settings})


@pytest.mark.parametrize(
    ("answers", "both", "either"),
    [
        (crowd("bcdefghijk", 5), ["low_confidence", "no_agreement"], ["low_confidence", "no_agreement"]),
        (crowd("bcdefghijk", 6), [], ["no_agreement"]),
        (crowd(["two", "2", *"bcdefghi"], 5), [], ["low_confidence"]),
        (crowd("bbdefghijk", 6), [], []),
    ],
)
def test_filter_at_its_thresholds(answers, both, either):
    assert reasons_to_drop(answers, "both") == both
    assert reasons_to_drop(answers, "either") == either


@pytest.mark.parametrize(
    ("texts", "confirmed"),
    [
        ("bbbbbbbbmm", True),
        ("bbbbbbbmmm", False),
        ("mmbcdefghi", False),
        ("mmbbcdefgh", False),
        ("mmbbbcdefg", True),
    ],
)
def test_model_is_wrong_with_under_three_votes_and_no_lead(texts, confirmed):
    assert is_confirmed("M.", crowd(texts)) is confirmed


@pytest.mark.parametrize(("said", "typed"), [("3 : 25", "3:25"), ("2. 5", "2.5"), ("joe ' s", "Joe's")])
def test_a_models_spacing_does_not_make_it_wrong(said, typed):
    assert not is_confirmed(said, crowd(["b", *[typed] * 9]))


def test_a_tie_is_reported_and_goes_to_the_more_confident():
    assert majority(crowd("zzbb", confident=2)) == ("z", True)
    assert majority(crowd("zzbb")) == ("b", True)
    assert majority(crowd(["Two", "2", "b"])) == ("2", False)


@given(ten_answers, splits, st.randoms())
def test_outcome_ignores_the_order_of_votes(answers, split, random):
    shuffled = random.sample(answers, 10)
    assert decide("cat", answers, 0, split, study()) == decide("cat", shuffled, 0, split, study())


@given(ten_answers)
def test_either_drops_whatever_both_drops(answers):
    assert set(reasons_to_drop(answers, "both")) <= set(reasons_to_drop(answers, "either"))


@given(ten_answers, splits, st.sampled_from(WORDS))
def test_evaluation_holds_only_confirmed_questions_and_its_images_never_train(answers, split, model_answer):
    outcome = decide(model_answer, answers, 0, split, study())
    expected = {"confirmed": split, "refuted": "train" if split == "train" else "held_out", "dropped": ""}
    assert outcome.split == expected[outcome.status]


def test_a_setting_lets_refuted_questions_on_test_images_train():
    outcome = decide("m", crowd("bmmmmmmmmm"), 0, "test", study(train_on_held_out_images=True))
    assert outcome == Outcome("refuted", "m", False, "train")


def test_flags_and_missing_answers_drop_a_question():
    assert decide("m", crowd("b" * 10), 2, "val", study()).status == "confirmed"
    assert decide("m", crowd("b" * 5), 3, "val", study()).drop_reasons == ["flagged_invalid"]
    assert decide("m", crowd("b" * 9), 0, "val", study()).drop_reasons == ["too_few_answers"]


def test_images_split_60_10_30_by_seed():
    first, second = ([split_of_image(f"{n}.jpg", seed, 60, 10) for n in range(20_000)] for seed in (0, 1))
    shares = {name: count / 20_000 for name, count in Counter(first).items()}
    assert shares == pytest.approx({"train": 0.6, "val": 0.1, "test": 0.3}, abs=0.01)
    assert first != second


def test_the_split_of_an_image_is_the_same_in_every_release():
    assert (
        "".join(split_of_image(f"{n}.jpg", 0, 60, 10)[:2] + " " for n in range(12))
        == "tr tr tr tr te tr te te tr tr tr te "
    )
