"""Options lose their letters, and make sense in any order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stumper
from stumper._kinds.clips.formats.gold import GivenGold, index_of
from stumper._kinds.clips.formats.options import without_letters
from stumper._kinds.clips.formats.references import in_any_order
from tests.helpers import dump

WORDS = st.lists(
    st.from_regex(r"[k-m][a-z]{3,7}( [k-m][a-z]{3,7})?", fullmatch=True), min_size=2, max_size=8, unique=True
)
LABELS = st.sampled_from(["{}. ", "({}) ", "{}) ", "{}: ", "{}.", "({})"])
THINGS = ["A hat.", "A map.", "A dog."]


def labelled(options, label, letters="ABCDEFGHIJ"):
    return [label.format(letter) + option for letter, option in zip(letters, options, strict=False)]


@given(WORDS, LABELS, st.sampled_from(["ABCDEFGHIJ", "abcdefghij"]))
def test_letters_come_off_and_every_form_of_gold_still_fits(options, label, letters):
    written = labelled(options, label, letters)
    assert without_letters(written) == (options, "")
    for place in range(len(options)):
        for answer, notation in (
            (letters[place], "letter"),
            (written[place], "letter"),
            (written[place], "text"),
            (options[place], "text"),
        ):
            assert index_of(GivenGold(answer, options, lettered=True), notation) == place


@given(WORDS, LABELS, st.data())
def test_letters_stay_unless_all_are_there_in_order(options, label, data):
    written = labelled(options, label)
    place = data.draw(st.integers(0, len(options) - 1))
    for changed in ([*written[:place], options[place], *written[place + 1 :]], written[::-1]):
        assert without_letters(changed)[0] == changed


@pytest.mark.parametrize(
    "options", [["A. Lincoln", "G. Washington"], ["A.D.", "B.C."], ["A.", "B."], ["A cat", "B movie"]]
)
def test_a_letter_that_is_part_of_an_option_stays_with_no_note(options):
    assert without_letters(options) == (options, "")


@pytest.mark.parametrize(("answer", "gold"), [("B", 1), ("B. A", 1), ("A. B.", 0), ("A. C", None)])
def test_a_gold_letter_is_not_taken_for_an_options_text(tmp_path, answer, gold):
    row = {"clip": "c", "question": "Which?", "options": ["A. B", "B. A", "C. C"], "answer": answer}
    assert stumper.check(dump(tmp_path / "q.json", [row])).get("first", {}).get("answer") == gold


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("None of the above.", "None of the other options."),
        ("none of the above options is correct", "none of the other options is correct"),
        ("All of the above", "All of the other options"),
        ("All the above are seen.", "All of the other options are seen."),
        ("The above statements are all wrong.", "The other options are all wrong."),
        ("Both A and B.", "Both “A hat” and “A map”."),
        ("Both (a) and (c) are correct", "Both “A hat” and “A dog” are correct"),
        ("Neither A nor B", "Neither “A hat” nor “A map”"),
        ("A and C", "“A hat” and “A dog”"),
        ("A, B, and C.", "“A hat”, “A map”, and “A dog”."),
        ("Option A and option B", "“A hat” and “A map”"),
    ],
)
def test_an_option_that_refers_to_others_is_reworded_with_a_note(written, shown):
    options, [note] = in_any_order("What does the team find?", [*THINGS, written])
    assert options == [*THINGS, shown]
    assert "is reworded" in note


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (["x", "y", "All of the above", "z"], ["x", "y", "All of “x” and “y”", "z"]),
        (["All of the above", "x", "y"], ["All of the other options", "x", "y"]),
        (
            ["x", "y", "All of the above", "None of the above"],
            ["x", "y", "All of “x” and “y”", "None of the other options"],
        ),
        (["x", "y", "Both A and B.", "Neither."], ["x", "y", "Both “x” and “y”.", "Neither “x” nor “y”."]),
        (["A", "B", "All of the above"], ["A", "B", "All of the other options"]),
    ],
)
def test_the_options_that_are_meant_depend_on_the_whole_row(written, shown):
    assert in_any_order("Which?", written)[0] == shown


@pytest.mark.parametrize(
    "options",
    [
        ["Vitamins A and B", "Iron", "Zinc"],
        ["Team A", "Team B", "Neither"],
        ["A and B", "B and C", "A and C"],
        ["A", "B", "Both A and B"],
        ["Ann", "Bo", "Both", "None of these"],
        ["All of the above-ground pipes", "None of the previous owners", "Above the door", "Below."],
    ],
)
def test_options_that_stand_alone_stay_with_no_note(options):
    assert in_any_order("Which?", options) == (options, [])


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Which vitamins does she name?", ["Iron", "Zinc", "A and B"]),
        ("Who wins, player A or player B?", ["Nobody", "The referee", "Both A and B"]),
        ("Who wins?", ["Team B", "Team A", "Both A and B"]),
        ("In which order?", ["x", "y", "z", "B, A, C"]),
        ("Which?", ["x", "y", "Both 1 and 2"]),
        ("Which?", ["x", "y", "The first two options"]),
        ("Which?", ["x", "y", "None of the above colours"]),
        ("Which?", ["x" * 1500, "y" * 1500, "Both A and B"]),
    ],
)
def test_a_doubtful_option_stays_with_a_note(question, options):
    shown, [note] = in_any_order(question, options)
    assert shown == options
    assert "stays as it is" in note


@given(WORDS, st.data())
def test_a_reworded_row_means_the_same_in_any_order(options, data):
    first, second = data.draw(
        st.lists(st.sampled_from(range(len(options))), min_size=2, max_size=2, unique=True)
    )
    last = data.draw(st.sampled_from(["All of the above", "None of the above."]))
    shown, notes = in_any_order(
        "Which?", [*options, f"Both {'ABCDEFGH'[first]} and {'ABCDEFGH'[second]}", last]
    )
    assert shown[:-1] == [*options, f"Both “{options[first]}” and “{options[second]}”"]
    assert len(notes) == 2
    shuffled = data.draw(st.permutations(shown))
    assert in_any_order("Which?", shuffled) == (shuffled, [])


PIECES = st.sampled_from(
    ["Both", "A", "B", "(c)", "J", "and", "nor", "the", "above", "All of", "Option", ",", "."]
)


@given(st.lists(st.lists(PIECES, min_size=1, max_size=5).map(" ".join), min_size=2, max_size=5))
def test_no_option_is_ever_lost_or_changed_in_silence(options):
    shown, notes = in_any_order("Which?", options)
    changed = sum(before != after for before, after in zip(options, shown, strict=True))
    assert all(shown)
    assert changed == sum("is reworded" in note for note in notes)
