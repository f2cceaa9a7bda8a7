"""A target and a budget end a study in time, and early stopping saves verifiers."""

from functools import partial

import pytest

from stumper import InputError
from stumper._kinds.registry import parse_settings
from stumper_plugin.adversarial import limits
from stumper_plugin.models import Study
from tests.studies import routes
from tests.studies.authors import ready
from tests.studies.paid import image_checks, is_right, verify_all
from tests.studies.people import at_once, change, exported, only_row, people, settled, slots, stump
from tests.studies.recruits import Recruit, to_be_paid
from tests.studies.viewers import OPTIONS, viewers, work_through

PAY = {"per_task": {"write": 0.2, "other": 0.05}, "per_success": 0.25}
IN_TRAIN = {"split": {"train": 100, "val": 0, "test": 0}, "writers": 1, "early_stopping": True}


def assert_all_verified(study, folder):
    rows = exported(study, folder)
    assert not [
        row for row in rows if row["status"] == "pending" or "too_few_answers" in row.get("drop_reasons", ())
    ]
    return rows


@pytest.mark.parametrize("with_checks", [False, True])
def test_a_rehearsal_ends_within_its_budget_with_every_claim_verified(
    server, new_study, tmp_path, with_checks
):
    settings = {"rehearsal": True, "writers": 2, "verifiers": 3, "quality": {"review_tasks": 0}}
    study = new_study(server, 30, budget=8, pay=PAY, **settings)
    if with_checks:
        study.checks.add(image_checks(tmp_path / "checks", 5, wrong="dog"))
    assert study.simulate()["finished"]
    status = settled(study)
    # One image can cost $1.40, and the checks of one more person $0.25.
    assert 6 < study.pay()["earned"] == status["spending"]["cost"] <= 8
    assert len(assert_all_verified(study, tmp_path / "out")) >= 8
    assert (status["next_round"]["waits_for"], status["next_step"]["code"]) == ("limit", "pay")

    change(server, study, budget=10)
    assert study.simulate()["finished"]
    assert status["spending"]["cost"] < study.pay()["earned"] <= 10
    assert_all_verified(study, tmp_path / "out")


def test_a_rehearsal_stops_at_its_target(each_server, new_study, tmp_path):
    study = new_study(each_server, 12, rehearsal=True, writers=2, verifiers=3, target=5)
    assert study.status()["images_waiting"] == 9
    study.simulate()
    status = settled(study)
    assert status["goal"]["done"] in (5, 6)
    assert "target of 5" in status["next_step"]["detail"]
    assert (
        sum(row["status"] == "confirmed" for row in assert_all_verified(study, tmp_path))
        == status["goal"]["done"]
    )


def test_a_lowered_limit_takes_back_only_what_nobody_has_seen(server, new_study):
    study = new_study(server, 6, writers=1, verifiers=1, pay=PAY)
    [writer] = people(study, 1)
    task = writer.next_task()
    change(server, study, target=3)
    assert slots(study, "write") == {"leased": 1, "open": 2}
    change(server, study, target=None, budget=0.5)
    assert (slots(study, "write"), writer.next_task()["id"]) == ({"leased": 1}, task["id"])
    change(server, study, budget=None)
    assert slots(study, "write") == {"leased": 1, "open": 5}


def test_a_budget_that_covers_nothing_says_what_it_lacks(server, new_study):
    status = settled(new_study(server, 2, writers=1, verifiers=1, invalid_flags=1, pay=PAY, budget=0.3))
    assert (status["rounds"], status["next_step"]["code"]) == ([], "raise_limit")
    assert "$0.25 short" in status["next_step"]["detail"]


def test_replacing_excluded_people_never_passes_the_budget(each_server, new_study):
    study = new_study(each_server, 1, writers=1, verifiers=2, invalid_flags=1, pay={"per_task": 1}, budget=5)
    stump(study, *people(study, 1, "write"))
    for number, verifier in enumerate(people(study, 3, "verify"), 2):
        verify_all(study, verifier)
        study.annotator(f"annotator-{number}").exclude()
        settled(study)
    others = people(study, 2, "verify")
    assert sum(map(bool, at_once([other.next_task for other in others]))) == 1
    for other in others:
        verify_all(study, other)
    assert (study.pay()["earned"], settled(study)["next_step"]["code"]) == (5, "raise_limit")


def test_rewards_and_the_fee_count_and_prolific_stops_sending_people(server, on_prolific, prolific, tmp_path):
    recruit = {"role": None, "places": 50, "tasks_per_visit": 3}
    study = on_prolific(
        30, recruit, writers=1, verifiers=2, invalid_flags=1, budget=12, pay={"per_task": 0.1}
    )
    [listed] = prolific.studies.values()
    for number in range(25):
        server.pass_time(minutes=1)
        if listed["status"] != "ACTIVE":
            break
        Recruit(prolific, f"p{number}").start().finish()
        server.catch_up()
    cost = settled(study)["spending"]["cost"]
    assert listed["status"] == "PAUSED"
    assert 7 < cost == pytest.approx(to_be_paid(study).total() / 100 * 4 / 3, abs=0.001)
    assert cost <= 12
    assert assert_all_verified(study, tmp_path)


def test_a_modality_study_puts_only_the_questions_to_the_vote_that_it_can_pay_for(server, modality_study):
    settings = {"rehearsal": True, "modalities": ["text"], "votes": 3, "max_replacements": 0}
    study = modality_study(server, 8, pay={"per_task": 1}, budget=10, **settings)
    assert slots(study, "read")["open"] <= 9
    for reader in (readers := viewers(study, 3, "read")) * 3:
        work_through(study, reader)
    status = ready(study)
    # Two right votes decide a question, and what is then left would not cover a third on a fifth.
    assert (study.pay()["earned"], status["goal"]["done"], status["rounds"][-1]["finished"]) == (8, 4, True)
    assert "short of what one more question" in status["next_step"]["detail"]
    change(server, study, budget=None)
    for reader in readers:
        work_through(study, reader)
    assert ready(study)["goal"] == {"counts": "sampled questions decided", "done": 8, "target": 8}


@pytest.mark.parametrize(
    "limit", [{"target": 2}, {"budget": 11, "pay": {"per_task": 1}, "max_replacements": 0}]
)
def test_a_multimodal_study_keeps_to_its_limit(server, writing_study, limit):
    study = writing_study(server, 6, **limit)
    assert study.simulate()["finished"]
    counts = ready(study)["questions"]
    assert (counts["pending"], counts["undecided"]) == (0, 0)
    assert counts["kept"] == 2 if "target" in limit else 7 < study.pay()["earned"] <= 11


@pytest.mark.parametrize(
    ("answers", "asked_at_once"),
    [(["a kite"] * 2, [2, 1]), (["a kite", "bird", "kites", "kite"], [2, 1, 2, 1])],
)
def test_early_stopping_asks_only_until_one_answer_leads_by_three(
    server, new_study, tmp_path, answers, asked_at_once
):
    study = new_study(server, **IN_TRAIN)
    stump(study, *people(study, 1, "write"))
    for answer, expected in zip(answers, asked_at_once, strict=True):
        assert slots(study, "verify")["open"] == expected
        verify_all(study, *people(study, 1, "verify"), answer)
    row = only_row(study, tmp_path)
    assert (row["set"], row["status"], len(row["answers"])) == ("train", "confirmed", 1 + len(answers))
    assert slots(study, "verify") == {"done": len(answers)}


def test_doubt_about_the_model_and_any_held_out_image_get_every_verifier(server, new_study):
    held_out = new_study(server, **IN_TRAIN | {"split": {"train": 0, "val": 50, "test": 50}})
    stump(held_out, *people(held_out, 1, "write"))
    assert slots(held_out, "verify") == {"open": 9}
    study = new_study(server, **IN_TRAIN)
    stump(study, *people(study, 1, "write"))
    for verifier, accepts in zip(people(study, 2, "verify"), (is_right, bool), strict=True):
        verifier.answer(verifier.next_task(), "a kite", "yes", accepts=accepts)
    assert slots(study, "verify") == {"done": 2, "open": 7}


def test_many_invited_people_cannot_spend_on_checks_what_a_claim_needs(each_server, new_study, tmp_path):
    settings = {"writers": 1, "verifiers": 2, "invalid_flags": 1, "quality": {"review_tasks": 0}}
    study = new_study(each_server, 1, pay={"per_task": 1}, budget=21, **settings)
    stump(study, *people(study, 1, "write"))
    study.checks.add(image_checks(tmp_path / "checks", 5, wrong="dog"))
    crowd = people(study, 12, "verify")
    assert sum(bool(person.next_task()) for person in crowd) == 2
    for person in crowd:
        verify_all(study, person)
    assert study.pay()["earned"] <= 21
    assert len(assert_all_verified(study, tmp_path / "out")[0]["answers"]) == 3


def test_a_study_with_no_limit_is_left_alone_by_the_sweep(each_server, new_study):
    names = [
        new_study(each_server, 0, **limit).name for limit in ({}, {"target": 1}, {"budget": 5, "pay": PAY})
    ]
    limited = Study.objects.filter(limits.IS_SET, name__in=names)
    assert sorted(limited.values_list("name", flat=True)) == sorted(names[1:])


def test_a_budget_that_keeps_pairs_from_being_asked_says_so(server, modality_study):
    settings = {"modalities": ["image", "text"], "votes": 1, "min_correct": 1, "max_replacements": 0}
    study = modality_study(
        server, 1, rehearsal=True, pay={"per_task": 1}, budget=2, escalate_above=0, **settings
    )
    for role in ("look", "read"):
        work_through(study, *viewers(study, 1, role), lambda task: OPTIONS[1])
    assert "one more question with several modalities" in ready(study)["next_step"]["detail"]


def test_a_file_that_names_no_limit_lifts_none(server, new_study):
    study = new_study(server, 0, target=3, budget=5, pay=PAY)
    silent = {name: value for name, value in study.settings.items() if name not in ("target", "budget")}
    again = server.client.create(silent | {"target": None}).settings
    assert (again["target"], again["budget"]) == (None, 5)


@pytest.mark.parametrize("pay", [{}, {"per_task": 0, "per_visit": 0}])
def test_a_budget_that_nothing_counts_against_is_refused(server, new_study, pay):
    limits_nothing = partial(pytest.raises, InputError, match="the budget would limit nothing.*pay.per_task")
    with limits_nothing():
        new_study(server, 0, budget=5, pay=pay)
    study = new_study(server, 0, pay=pay)
    with limits_nothing():
        routes.post(study, "settings/", {"settings": {"budget": 5}})
    for priced in ({"reward": 2}, {"per_success": 1}, PAY):
        assert change(server, study, budget=5, pay=priced).settings["budget"] == 5
    silent = {name: value for name, value in study.settings.items() if name != "budget"}
    with limits_nothing():
        server.client.create(silent | {"pay": pay})


def test_a_study_links_usual_reward_is_enough_for_a_budget(server, new_study):
    study = new_study(server, 1)
    study.recruit()
    assert change(server, study, budget=50).settings["budget"] == 50


def test_a_stored_study_whose_budget_limits_nothing_still_runs(server, new_study):
    study = new_study(server, 1)
    Study.objects.filter(name=study.name).update(definition=study.settings | {"budget": 5})
    routes.post(study, "settings/", {"settings": {"target": 3}})
    assert people(study, 1)[0].next_task()
    assert (study.status()["goal"]["target"], study.status()["spending"]["budget"]) == (3, 5)


def test_a_models_price_does_not_count_against_the_budget():
    model = {"model": "omni", "base_url": "http://127.0.0.1:9/v1", "price": {"input": 1, "output": 1}}
    with pytest.raises(InputError, match="would limit nothing"):
        parse_settings({"name": "tv", "kind": "modality", "budget": 5, "model": model}).check_budget()
