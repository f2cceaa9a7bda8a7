"""How options are put to a model and read back, and how shortcuts are told from luck."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stumper._core.chat.replies import Token
from stumper._kinds.clips.rules import by_clip, choosing, giveaways, omissions, passages, shortcuts
from stumper._kinds.clips.rules.giveaways import Blind

OPTIONS = ["A clock.", "A mirror.", "3", "None of the other options"]


@pytest.mark.parametrize(
    ("reply", "place"),
    [
        *(
            (reply, 1)
            for reply in ("B", "b", " B.", "(B)", "**B**", "B. A mirror.", "B) a mirror", "Option B")
        ),
        *((reply, 1) for reply in ("Answer: B", "The answer is (B).", "\\boxed{B}", "<answer>B</answer>")),
        ("A mirror", 1),
        ("The answer is a mirror.", 1),
        ("I cannot see the video, but my guess is B.", 1),
        ("A clock would tick, and nothing does.\n\nB", 1),
        ("The answer is A. No, wait. The answer is C.", 2),
        ("Answer: A", 0),
        ("A\nIt ticks.", 0),
        ("3", 2),
        ("The correct answer is B. Choice D is a distractor.", 1),
        ("Answer: B\n\nWhy not the others:\n- Choice A: it ticks\n- Choice C: a number", 1),
        ("B. A mirror\n\nAnswer C would need a number.", 1),
        ("B. A mirror\n\nExplanation:\nA. A clock is not there.", 1),
        ("Based on the frames, it is:\n\nB. A mirror", 1),
        ("What hangs there is **B. A mirror**.", 1),
        *(
            (reply, 1)
            for reply in ("Option B is correct.", "B (a mirror)", "b. a mirror", "\u7b54\u6848\uff1aB")
        ),
        ("The correct letter is **B**.", 1),
        ("The answer is A because it ticks.", 0),
        ("The answer is B, I think.", 1),
        ("A. A clock: no.\nB. A mirror: yes.\nC. 3: no.\n\nB", 1),
        *(
            (reply, None)
            for reply in ("", "E", "A or B", "Answer: B or C", "A dog hangs there.", "I don't know.")
        ),
        ("The answer is A dog.", None),
        ("A. A clock.\nB. A mirror.", None),
        ("I'm sorry, I need the video to answer. A frame would help.", None),
        ("Answer: Both", None),
    ],
)
def test_a_reply_means_one_option_or_none(reply, place):
    assert choosing.chosen(reply, OPTIONS) == place


def test_an_options_own_letters_are_not_taken_for_a_choice():
    assert choosing.chosen("C. S. Lewis", ["C. S. Lewis", "Tolkien", "Le Guin"]) == 0
    assert choosing.chosen("B. Choice A", ["Choice B", "Choice A"]) == 1
    assert choosing.chosen("A", ["B", "A"]) == 0


@given(st.lists(st.text(min_size=1), min_size=2, max_size=10, unique=True), st.randoms())
def test_each_option_stands_once_in_each_place_whatever_the_files_order(options, luck):
    def seen(listed):
        return [[listed[index] for index in order] for order in choosing.orders("Why?", listed)]

    assert all(sorted(column) == sorted(options) for column in zip(*seen(options), strict=True))
    assert seen(luck.sample(options, len(options))) == seen(options)
    orders, always_first = choosing.orders("Why?", options), [1] + [0] * (len(options) - 1)
    assert choosing.mean_over([always_first] * len(orders), orders) == [1 / len(options)] * len(options)


def test_shares_come_from_the_letters_token_in_all_its_spellings():
    def token(text, share, *rivals):
        return Token(token=text, logprob=math.log(share), top_logprobs=list(rivals))

    rivals = token(" B", 0.5), token("B", 0.1), token(" A", 0.2), token(" The", 0.2)
    tokens = [token("Answer", 1), token(":", 1), token(" B", 0.5, *rivals)]
    assert choosing.shares_of(tokens, 1, 3) == pytest.approx([0.25, 0.75, 0])
    assert choosing.shares_of([token("B", 1)], 1, 3) is None
    assert choosing.shares_of([token("hm", 1)] * 30 + tokens, 1, 3) is None


def test_overlap_is_the_share_of_an_options_own_words():
    options = ["the red car", "the blue car", "a very old green car", "the"]
    assert shortcuts.overlaps(options[:3], "Why is THE car red, and old?") == [1, 0, 1 / 3]
    assert shortcuts.overlaps(["\u7ea2\u8272", "\u84dd\u8272"], "\u8f66\u662f\u7ea2\u7684") == [1, 0]
    assert shortcuts.overlaps(options[2:], "the") == [0, 0]


def guesses(luck, count, bias=0.0):
    for _ in range(count):
        scores = [luck.randrange(4) for _ in range(luck.choice([2, 4, 5]))]
        gold = scores.index(max(scores)) if luck.random() < bias else luck.randrange(len(scores))
        yield shortcuts.highest(scores, gold)


def test_luck_is_seldom_a_shortcut_and_a_real_lean_is_one():
    luck = random.Random(0)
    assert sum(shortcuts.is_shortcut(list(guesses(luck, 100)), 1) for _ in range(500)) <= 8
    assert all(shortcuts.is_shortcut(list(guesses(luck, 400, bias=0.35)), 10) for _ in range(20))


def test_a_certain_but_useless_lean_is_no_shortcut():
    lean = [shortcuts.highest([1, 0, 0, 0], 0 if number % 100 < 26 else 1) for number in range(100_000)]
    assert shortcuts.luck_of(lean) < 1e-9
    assert not shortcuts.is_shortcut(lean, 1)


def blind_answers(luck, count):
    """Of a model that has its favourites, and knows nothing."""
    for number in range(count):
        weights = [luck.random() ** 6 for _ in range(4)]
        yield str(number), Blind([weight / sum(weights) for weight in weights], luck.randrange(4))


def test_a_model_that_is_only_sure_of_itself_seldom_has_a_question_listed():
    luck = random.Random(0)
    assert sum(bool(giveaways.find(dict(blind_answers(luck, 100))).ids) for _ in range(300)) <= 8


def test_questions_that_give_themselves_away_are_listed_and_the_lucky_ones_estimated():
    planted = {f"planted {number}": Blind([0.998, 0.002, 0, 0], 0) for number in range(20)}
    found = giveaways.find(dict(blind_answers(random.Random(0), 200)) | planted)
    assert planted.keys() <= set(found.ids)
    assert found.sureness == 0.99
    assert found.lucky == pytest.approx(len(found.ids) - 20, abs=3)


def test_an_interval_is_wider_where_a_clips_questions_go_together():
    apart = by_clip.share((str(number), number % 2) for number in range(100))
    together = by_clip.share((str(number % 10), number % 2) for number in range(100))
    assert apart == pytest.approx((0.5, 0.403, 0.597), abs=0.001)
    assert together == pytest.approx((0.5, 0.226, 0.774), abs=0.001)
    assert by_clip.share([("one", 1)] * 10) == pytest.approx((1, 0.722, 1), abs=0.001)


def test_a_gain_is_clear_by_its_clips_and_not_by_its_questions():
    assert by_clip.is_clear((str(clip), 1) for clip in range(6))
    assert by_clip.is_clear((str(clip), -1) for clip in range(6))
    assert not by_clip.is_clear(((str(clip), 1) for clip in range(8)), tests=8)
    assert not by_clip.is_clear((str(number % 5), 1) for number in range(500))
    assert not by_clip.is_clear((str(clip), 0) for clip in range(50))


@given(st.lists(st.text("ab \n", max_size=300), max_size=40), st.integers(0, 40), st.integers(250, 2000))
def test_the_passage_with_the_questions_word_is_kept_wherever_it_stands(lines, place, most):
    text = "\n".join([*lines[:place], "The key is under the mat.", *lines[place:]])
    kept = passages.nearest(text, "Where is the key?", most)
    assert len(kept) <= most
    assert "The key is under the mat." in kept
    assert kept == text or len(text) > most


def test_omissions_are_counted_and_named():
    late = {"image": "the time span starts at 70 s, and the clip ends at 6.1 s"}
    found = omissions.grouped(
        [("a", {"text": "none"}), ("b", late), ("c", {"image": late["image"].replace("70", "9")})]
    )
    assert list(map(omissions.sentence, found)) == [
        f"The model lacked some or all of the frames for 2 questions (b, c): {late['image']}.",
        "The model lacked some or all of the subtitles for 1 question (a): none.",
    ]
