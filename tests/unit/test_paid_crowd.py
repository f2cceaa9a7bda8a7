import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stumper
from stumper._core.crowd_settings import FIRST_TASKS, Quality
from stumper._core.formats.bonus_files import bonus_files
from stumper._core.rules import money, rewards, watching
from stumper._core.rules.estimate import Load, Workload, estimate
from stumper._core.rules.identities import gives_away
from stumper._core.rules.qualifying import CheckResult, consistency, next_step
from stumper._kinds.adversarial.formats.image_checks import read_image_checks
from stumper._kinds.adversarial.rules.answers import CrowdAnswer
from stumper._kinds.adversarial.rules.majority import agrees_with
from stumper._kinds.clips.formats.clip_checks import checks_among, read_clip_checks
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.registry import parse_settings

RESULTS = {"+": CheckResult(True), "-": CheckResult(False), "s": CheckResult(False, seen_before=True)}


@pytest.mark.parametrize(
    ("answers", "checks_left", "settings", "step"),
    [
        ("", True, {}, "automatic"),
        ("--", True, {}, "automatic"),
        ("+--", True, {}, "failed"),
        ("+-+", True, {}, "batch"),
        ("+-+", True, {"review_tasks": 0}, "passed"),
        ("+s+", True, {}, "automatic"),
        ("+++" + "-" * 9, True, {}, "batch"),
        ("+++" + "-" * 10, True, {}, "review"),
        ("sss" + "+" * 13, True, {}, "review"),
        ("+ss+ss", True, {}, "failed"),
        ("+" * 12 + "sssss", True, {}, "batch"),
        ("+" * 12 + "ssssss", True, {}, "failed"),
        ("", False, {}, "passed"),
        ("+", False, {}, "review"),
        ("+-", False, {}, "failed"),
        ("s", False, {}, "failed"),
        ("", True, {"qualifying_tasks": 0, "review_tasks": 0}, "passed"),
    ],
)
def test_qualification(answers, checks_left, settings, step):
    assert next_step([RESULTS[each] for each in answers], checks_left, Quality(**settings)).name == step


def test_feeling_sure_should_go_with_being_right():
    assert consistency([(True, True), (False, False), (True, False), (False, True)]) == 0.5
    assert consistency([]) is None


@given(st.integers(), st.integers(0, 10), st.integers(2, 30))
def test_each_stretch_of_tasks_has_just_its_number_of_checks(seed, first, every):
    settings = Quality(first_checks=first, check_every=every)
    checks = [watching.is_check(seed, at, settings) for at in range(FIRST_TASKS + 3 * every)]
    assert sum(checks[:FIRST_TASKS]) == first
    assert [sum(checks[at : at + every]) for at in range(FIRST_TASKS, len(checks), every)] == [1, 1, 1]


def test_checks_come_at_other_places_for_other_people():
    assert (
        len({tuple(watching.is_check(seed, at, Quality()) for at in range(40)) for seed in range(20)}) == 20
    )


def paused_share(accuracy, tasks, good_start=0):
    luck, paused, settings = random.Random(0), 0, Quality()
    for _ in range(1000):
        latest = [True] * good_start
        for _ in range(7 + (tasks - FIRST_TASKS) // 10):
            latest.append(luck.random() < accuracy)
            if watching.should_pause(latest[-watching.WINDOW :], settings):
                paused += 1
                break
    return paused / 1000


def test_checks_alone_pause_nine_in_ten_guessers_within_twenty_tasks_and_few_honest_people():
    assert paused_share(1 / 5, 20) >= 0.95
    assert paused_share(1 / 4, 20) >= 0.9
    assert paused_share(0.9, 20) <= 0.02
    assert paused_share(0.9, 500) <= 0.05
    assert paused_share(1 / 5, 100, good_start=100) >= 0.9


@pytest.mark.parametrize(
    ("signs", "flags"),
    [
        ({"compared": 9, "claims": 9, "refuted": 9, "asked_if_seen": 9, "seen_before": 9}, []),
        (
            {"compared": 10, "agreed": 5, "claims": 10, "refuted": 5, "asked_if_seen": 10, "seen_before": 3},
            [],
        ),
        ({"compared": 10, "agreed": 4}, ["low_agreement"]),
        ({"claims": 10, "refuted": 6}, ["often_refuted"]),
        ({"asked_if_seen": 10, "seen_before": 4}, ["seen_before"]),
        ({"pace": {"verify": 4, "look": 1}}, []),
        ({"checks_skipped": 4, "checks_done": 5}, []),
        ({"checks_skipped": 4, "checks_done": 4}, ["skips_checks"]),
        ({"pace": {"write": 19}}, ["too_fast"]),
        ({"tasks": 10, "pasted": 2, "left_tab": 5}, []),
        ({"tasks": 10, "pasted": 3, "left_tab": 6}, ["pastes", "leaves_tab"]),
    ],
)
def test_flags(signs, flags):
    assert list(watching.flags(watching.Signs(**signs), {"write": 60, "verify": 10}, Quality())) == flags


def test_a_verifier_is_compared_only_with_a_majority():
    others = [CrowdAnswer(text, "yes") for text in ("two", "2", "3")]
    assert [agrees_with(each, others) for each in ("Two", "3", None)] == [True, False, False]
    assert agrees_with("2", others[1:]) is None


@given(st.lists(st.integers(0, 10**5), max_size=30))
def test_payouts_add_up_to_what_was_earned_less_under_a_cent(earnings):
    earned = listed = 0
    for more in earnings:
        earned += more
        listed += money.payable(earned, listed)
        assert 0 <= earned - listed < 100
        assert money.payable(earned, listed) == listed % 100 == 0


def test_amounts_are_shown_to_the_cent_unless_that_hides_a_rate():
    amounts = [(0, "USD"), (0.1, "GBP"), (0.025, "USD"), (1234.567, "CHF")]
    assert [money.shown(*each) for each in amounts] == ["$0.00", "£0.10", "$0.025", "1,234.57 CHF"]


def test_the_bonus_files_are_prolifics_bulk_form_for_each_of_its_studies():
    rows = [("a" * 24, "prolific", "s1", 1.5), ("b" * 24, "prolific", "s2", 30), ("=1+1", "", "", 0.07)]
    rows += [("c" * 24, "prolific", "s1", 4.25), ("A1B2C3D4E5F6G", "connect", "p1", 2)]
    payments = [
        dict(zip(("name", "platform", "study", "amount"), row, strict=True), submission="x") for row in rows
    ]
    assert bonus_files(2, payments) == {
        "payout-2-prolific-s1.csv": f"{'a' * 24},1.50\n{'c' * 24},4.25\n",
        "payout-2-prolific-s2.csv": f"{'b' * 24},30.00\n",
        "payout-2-connect.csv": "id,submission,amount\r\nA1B2C3D4E5F6G,x,2.00\r\n",
        "payout-2-invited.csv": "name,amount\r\n'=1+1,0.07\r\n",
    }


def test_an_estimate_worked_out_by_hand():
    pay = {"per_task": {"write": 0.2, "other": 0.05}, "per_success": 0.1, "per_visit": 1, "fee": 50}
    settings = parse_settings(
        {"name": "s", "kind": "adversarial", "pay": pay, "recruit": {"visits_per_person": 3}}
    )
    offer = rewards.offer(settings, 20)
    work = Workload({"write": Load(100, 72, False), "verify": Load(1030, 18, True)}, 10, 60, [])
    # Each of the ten has 13 to qualify, 7 with their first 13 votes, and 10 with the other 90.
    found = estimate(work, settings, offer, with_checks=True)
    assert (found["votes"], found["checks"], found["visits"]) == (1130, 300, 29)
    assert found["hours"] == pytest.approx(2 + 6.65)
    assert found["cost"] == pytest.approx(1.5 * (20 + 66.5 + 6 + 29))
    assert found["hourly_wage"] == pytest.approx(121.5 / 8.65)
    assert estimate(work, settings, offer, with_checks=False)["checks"] == 0


@pytest.mark.parametrize(
    ("text", "telling"),
    [
        ("write to kim.lee+x@example.org", True),
        ("my id is 5F8A1B2C3D4E5F6A7B8C9D0E", True),
        ("A1" * 16, True),
        ("I am aownidentity", True),
        ("What costs 3@2.50, or is @home?", False),
        ("Does it say ADMINISTRATION or A1234?", False),
    ],
)
def test_text_that_would_give_someone_away(text, telling):
    assert gives_away(text, ["AOWNIDENTITY"]) == telling


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pay": {"per_task": "$0.05"}}, "a plain number, such as 0.05"),
        ({"pay": {"per_success": "0,10"}}, "a plain number, such as 0.05"),
        ({"pay": {"per_tasks": 1}}, "did you mean 'pay.per_task'"),
        ({"quality": {"qualifying_correct": 4}}, "only 3 qualifying tasks"),
        ({"quality": {"min_accuracy": 0.8}}, "a percentage: write 80"),
        ({"pay": {"per_task": {"write": "0", "15": ""}}}, "a plain number, such as 0.05"),
        ({"quality": {"check_every": 1}}, "every task would be a check"),
    ],
)
def test_bad_crowd_settings_are_named(settings, message):
    with pytest.raises(stumper.InputError, match=message):
        parse_settings({"name": "s", "kind": "modality", **settings})


def test_image_checks_read_alike_from_a_sheet_and_from_json(tmp_path):
    sheet, lines = tmp_path / "checks.csv", tmp_path / "checks.jsonl"
    sheet.write_text(
        "Image;Question;Accepted;Answer 2\na.png;What is it?;cat | kitten;pet\nb.png;How many?;2;\n"
        "c.png;Why?;;\na.png;what is it;dog;\nd.png;Colour?;red, crimson;\n"
    )
    rows = [
        ("a.png", "What is it?", ["cat", {"answer": "kitten"}, "pet", "cat"]),
        ("b.png", "How many?", 2.0),
    ]
    lines.write_text(
        "".join(json.dumps({"image": i, "question": q, "accepted": a}) + "\n" for i, q, a in rows)
    )
    found, problems = read_image_checks(sheet)
    assert list(found.values())[:2] == list(read_image_checks(lines)[0].values())
    assert found[2].accepted == ["cat", "kitten", "pet"]
    assert [(each.row, each.left_out) for each in problems] == [(4, True), (5, True), (6, False)]
    assert [stumper.check(each)["kind"] for each in (sheet, lines)] == ["image-checks"] * 2


def test_image_checks_may_name_wrong_answers_that_are_not_accepted_too(tmp_path):
    (sheet := tmp_path / "checks.csv").write_text(
        "image,question,accepted,Wrong,Wrong answer 2\na.png,What?,cat,dog|fox,hen\na.png,Who?,man,N/A,-\n"
        'a.png,How many?,2,3|Two,\na.png,Colour?,"[""yellow"", ""gold""]","[""blue""]",\n'
    )
    found, [problem] = read_image_checks(sheet)
    assert [(each.accepted, each.wrong) for each in found.values()] == [
        (["cat"], ["dog", "fox", "hen"]),
        (["man"], []),
        (["yellow", "gold"], ["blue"]),
    ]
    assert (problem.row, problem.reason) == (4, "'Two' is both accepted and wrong")


@pytest.mark.parametrize(("misjudged", "step"), [(1, "batch"), (2, "failed")])
def test_right_answers_do_not_qualify_someone_who_misjudges_the_others(misjudged, step):
    results = [CheckResult(True, misjudged=at < misjudged) for at in range(3)]
    assert next_step(results, True, Quality()).name == step


def test_clip_checks_need_a_gold_answer_and_what_solves_them(tmp_path):
    path = tmp_path / "checks.csv"
    rows = ['A,"Look, text + audio"', "B,smell", ",image", "A,"]
    path.write_text(
        "clip,question,option1,option2,answer,Solved by\n"
        + "".join(f"c,Question {at}?,yes,no,{row}\n" for at, row in enumerate(rows))
    )
    found, problems = checks_among(read_clip_checks(path, Reading(), lambda clip: False))
    assert [each.solved_by for each in found.values()] == [[["image"], ["text", "audio"]]]
    assert [each.reason[:18] for each in problems] == [
        "solved_by is 'smel",
        "it has no gold ans",
        "solved_by is ''; n",
    ]
    assert stumper.check(path)["kind"] == "clip-checks"
