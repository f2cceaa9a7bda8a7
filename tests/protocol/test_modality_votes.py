"""Who is asked what in a modality study, and what their votes decide."""

import json
from collections import Counter

import pytest

import stumper
from stumper import InputError
from tests.helpers import table
from tests.studies.browser import Browser
from tests.studies.people import catch_up, people, refused, settled, slots
from tests.studies.viewers import OPTIONS, columns, cut, question, tables, viewers, vote, work_through

READ = {"modalities": ["text"], "rehearsal": True}


def votes(study, *options, role=None):
    for person, option in zip(viewers(study, len(options), role), options, strict=True):
        vote(study, person, option)


def is_over(study):
    return viewers(study, 1)[0].next_task() is None and settled(study)["rounds"][-1]["finished"]


def labels(study, folder):
    return columns(tables(study, folder)["labels"], "modality", "solvable", "correct_votes", "valid_votes")


@pytest.mark.parametrize(
    ("options", "settings", "chosen", "label"),
    [
        (5, {}, ["right"] * 3, ("1", "3", "3")),
        (5, {}, ["right", "wrong 1", "right", "wrong 2", "right"], ("1", "3", "5")),
        (5, {}, ["wrong 1", "wrong 2", "wrong 3", "wrong 4"], ("0", "0", "4")),
        (5, {"early_stopping": False}, ["right"] * 5, ("1", "5", "5")),
        (2, {}, ["right"] * 4 + ["wrong 1"], ("0", "4", "5")),
    ],
    ids=["three of three", "three of five", "scattered", "no early stopping", "two options"],
)
def test_votes_are_asked_for_until_they_decide(
    server, modality_study, tmp_path, options, settings, chosen, label
):
    study = modality_study(server, [question(1, options=OPTIONS[:options])], **READ, **settings)
    votes(study, *chosen)
    assert is_over(study)
    assert labels(study, tmp_path / "out") == [("text", *label)]
    assert study.suspects() == []


def test_seen_before_answers_are_replaced_up_to_the_limit(server, modality_study, tmp_path):
    study = modality_study(server, 2, **READ, max_replacements=1)
    for number, person in enumerate(viewers(study, 4)):
        while task := person.next_task():
            seen = number == 0 or task["data"]["question"] == "Question 1?"
            person.choose(task, "right", seen_before=seen)
            catch_up(study)
    assert is_over(study)
    found = tables(study, tmp_path / "out")
    assert columns(found["labels"], "id", "solvable", "valid_votes") == [("q0", "1", "3")]
    assert columns(found["unlabelled"], "id", "reason") == [("q1", "seen_before")]
    assert Counter(columns(found["votes"], "id", "seen_before", "label")) == {
        ("q0", "0", "0"): 3,
        ("q0", "1", ""): 1,
        ("q1", "1", ""): 4,
    }


def test_a_suspect_gold_answer_can_be_dropped_or_corrected(server, modality_study, tmp_path):
    study = modality_study(server, **READ)
    votes(study, *["wrong 2"] * 3)
    assert is_over(study)
    assert [each["id"] for each in study.suspects()] == ["q0"]
    assert "wrong 2" in server.cli("suspects", study.name).stdout
    assert "stumper suspects" in study.status()["warnings"][0]
    with pytest.raises(InputError, match="C: wrong 2"):
        study.correct("q0", "2")
    with pytest.raises(InputError, match="no question with the id 'q9'"):
        study.drop("q9")

    server.cli("drop", study.name, "q0")
    found = tables(study, tmp_path / "out")
    assert (found["labels"], len(found["votes"]), study.suspects()) == ([], 3, [])
    assert columns(found["unlabelled"], "reason") == [("dropped",)]

    server.cli("correct", study.name, "q0", "c")
    assert labels(study, tmp_path / "out") == [("text", "1", "3", "3")]
    instance = tables(study, tmp_path / "out")["instances"]["q0"]
    assert (instance["answer"], instance["answer_in_file"], instance["gold"]) == (2, 0, "corrected")


def test_a_promoted_check_is_out_only_while_its_gold_answer_is_corrected(server, modality_study):
    def checks():
        return [
            (each["retired"], each["groups"], each["scored"], each["right"]) for each in study.checks.list()
        ]

    study = modality_study(server, 2, **READ)
    first, *others = viewers(study, 3)
    for person in (first, *others):
        vote(study, person, "right")
    assert study.checks.promote()["added"] == 1
    [check] = study.checks.list()
    key = "q0" if check["question"] == "Question 0?" else "q1"
    vote(study, viewers(study, 1)[0], "right")
    assert checks() == [(False, ["read"], 1, 1)]
    study.correct(key, "B")
    assert checks() == [(True, [], 0, 0)]
    study.correct(key, undo=True)
    assert checks() == [(False, ["read"], 1, 1)]

    study.checks.retire(check["id"])
    study.correct(key, "B"), study.correct(key, undo=True)
    assert checks() == [(True, ["read"], 0, 0)]


def test_a_question_whose_gold_answer_was_corrected_makes_no_check(server, modality_study):
    study = modality_study(server, **READ)
    votes(study, *["wrong 2"] * 3)
    study.correct("q0", "C")
    assert (study.status()["solved_alone"], study.checks.promote()["added"]) == (1, 0)


def test_no_question_with_suspect_gold_or_solved_with_no_clip_is_listed_as_multimodal(
    server, modality_study, tmp_path
):
    settings = {"modalities": ["image", "text"], "votes": 2, "question_only": True, "escalate_above": 100}
    study = modality_study(server, 4, rehearsal=True, **settings)
    for number, person in enumerate(viewers(study, 6)):

        def choose(task, number=number):
            asked, group = task["data"]["question"], task["stumper"]["stage"]
            if (asked, group) == ("Question 1?", "question-only"):
                return "right"
            return "wrong 4" if asked == "Question 2?" else f"wrong {1 + number // 3}"

        work_through(study, person, choose)
    study.drop("q3")
    assert [each["id"] for each in study.suspects()] == ["q2"]
    study.report(tmp_path / "report")
    study.export(out := tmp_path / "out")
    stumper.modality_map(out / "probabilities.jsonl", out / "crowd_labels.csv", tmp_path / "map")
    for folder in ("report", "map"):
        assert columns(table(tmp_path / folder / "multimodal.csv"), "id") == [("q0",)]


def test_a_correction_asks_for_more_votes_where_those_given_no_longer_decide(
    server, modality_study, tmp_path
):
    study = modality_study(server, modalities=["image", "text"], rehearsal=True)
    votes(study, "right", "right", "right", role="look")
    votes(study, "wrong 1", "wrong 1", "wrong 2", role="read")
    assert is_over(study)
    corrected = study.correct("q0", "B")["labels"]
    assert (corrected["image"]["solvable"], corrected["text"]["solvable"]) == (False, None)
    votes(study, "wrong 1", role="read")
    assert is_over(study)
    assert labels(study, tmp_path / "out") == [("image", "0", "0", "3"), ("text", "1", "3", "4")]


def test_unsolved_questions_go_on_to_pairs_and_triples_with_new_people(each_server, modality_study, tmp_path):
    study = modality_study(each_server, 3, votes=1, rehearsal=True)
    solving = {"Question 0?": {"look"}, "Question 1?": {"look+read"}, "Question 2?": {"look+read+listen"}}

    def choose(task):
        return "right" if task["stumper"]["stage"] in solving[task["data"]["question"]] else "wrong 1"

    crowd, tasks_done = [], []
    for needed in (
        {"look": 1, "read": 1, "listen": 1},
        {"look+read": 1, "look+listen": 1, "read+listen": 1},
        {"look+read+listen": 1},
    ):
        assert [person.next_task() for person in crowd] == [None] * len(crowd)
        status = settled(study)
        assert status["people_needed"] == needed
        assert f"invite {len(needed)} more" in status["warnings"][0]
        crowd += viewers(study, len(needed))
        assert settled(study)["people_needed"] == {}
        tasks_done += [len(work_through(study, person, choose)) for person in crowd[-len(needed) :]]
    assert tasks_done == [3, 3, 3, 2, 2, 2, 1]
    assert is_over(study)
    found = tables(study, tmp_path / "out")
    assert columns([row for row in found["labels"] if row["solvable"] == "1"], "id", "modality") == [
        ("q0", "image"),
        ("q1", "image+text"),
        ("q2", "audio+image+text"),
    ]
    assert study.suspects() == []


def test_few_unsolved_questions_go_on_only_if_the_manager_lowers_the_bar(server, modality_study):
    study = modality_study(
        server, 2, modalities=["image", "text"], votes=1, escalate_above=50, rehearsal=True
    )
    for person in viewers(study, 2):
        work_through(study, person, lambda task: "right" if "0" in task["data"]["question"] else "wrong 1")
    assert is_over(study)
    server.client.create({**study.settings, "escalate_above": 49})
    [task] = work_through(study, viewers(study, 1)[0])
    assert (task["stumper"]["stage"], task["data"]["question"]) == ("look+read", "Question 1?")


def test_a_correction_during_the_pairs_does_not_cancel_the_triples(server, modality_study):
    study = modality_study(server, 2, votes=1, escalate_above=50, rehearsal=True)
    for number, person in enumerate(viewers(study, 6)):
        if number == 3:
            study.correct("q0", "B")
        work_through(study, person, lambda task: "wrong 1")
    [task] = work_through(study, viewers(study, 1)[0])
    assert (task["stumper"]["stage"], task["data"]["question"]) == ("look+read+listen", "Question 1?")


def test_status_says_when_those_invited_stay_away(server, modality_study):
    study = modality_study(server, **READ, lease_minutes=5)
    study.invite(5)
    assert study.status()["warnings"] == []
    server.pass_time(minutes=6)
    [warning] = study.status()["warnings"]
    assert "If people have left" in warning


def test_nobody_meets_a_clip_in_a_second_modality_after_a_skip_or_a_move(each_server, modality_study):
    rows = [question(number, f"clip-{number // 2}") for number in range(6)]
    study = modality_study(each_server, rows, modalities=["image", "text"])
    clip_of = {row["question"]: row["clip"] for row in rows}
    [invited] = study.invite(role="look")
    person, looked_at = Browser(invited["link"]), []
    for leave in (person.skip, lambda task: person.choose(task, "right"), lambda task: None):
        looked_at.append(task := person.next_task())
        leave(task)
    study.assign(invited["name"], "read")
    later = work_through(study, person)
    study.assign(invited["name"], "look")
    later += work_through(study, person)

    served = {task["id"]: task for task in looked_at + later}.values()
    questions = [task["data"]["question"] for task in served]
    assert sorted(questions) == sorted(clip_of)
    met = {(clip_of[task["data"]["question"]], task["stumper"]["stage"]) for task in served}
    assert len(met) == len(dict(met))
    assert not {task["id"] for task in looked_at[:2]} & {task["id"] for task in later}


def test_a_task_that_ran_out_still_bars_its_clip_in_another_modality(server, modality_study):
    study = modality_study(server, modalities=["image", "text"], lease_minutes=5)
    [invited] = study.invite(role="look")
    person = Browser(invited["link"])
    assert person.next_task()
    server.pass_time(minutes=6)
    assert "leased" not in slots(study, "look")
    study.assign(invited["name"], "read")
    assert person.next_task() is None


def test_the_server_refuses_an_answer_that_left_no_time_to_listen(server, modality_study, reference):
    study = modality_study(server, 0, modalities=["audio"])
    study.add(reference / "clips")
    cut(study)
    [person] = people(study, 1)
    task = person.next_task()
    with refused(422, "not_played"):
        person.choose(task, task["stumper"]["options"][0])
    assert person.next_task()["id"] == task["id"]


def test_closing_early_labels_nothing_undecided_and_keeps_a_late_vote(server, modality_study, tmp_path):
    study = modality_study(server, **READ)
    votes(study, "right", "right")
    [late] = viewers(study, 1)
    task = late.next_task()
    assert study.advance()["ends_round"]
    assert is_over(study)
    assert columns(tables(study, tmp_path / "out")["unlabelled"], "reason") == [("too_few_votes",)]
    late.choose(task, "right")
    catch_up(study)
    assert labels(study, tmp_path / "out") == [("text", "1", "3", "3")]


@pytest.mark.slow
def test_a_simulated_crowd_finishes_a_study_whose_export_adds_up(
    each_server, modality_study, reference, tmp_path
):
    study = modality_study(each_server, 0, rehearsal=True, fully_voted=30)
    study.add(reference / "clips")
    result = json.loads(each_server.cli("simulate", study.name, "--json").stdout)
    assert result["finished"]
    found = tables(study, tmp_path / "out")
    assert len(found["votes"]) == result["answers"]
    assert {row["simulated"] for row in found["votes"] + found["labels"]} == {"1"}

    clip_of = {id: each["clip"] for id, each in found["instances"].items()}
    assert len(set(columns(found["votes"], "worker", "id"))) == len(found["votes"])
    met = {((row["worker"], clip_of[row["id"]]), row["modality"]) for row in found["votes"]}
    assert len(met) == len(dict(met))
    valid = [row for row in found["votes"] if row["seen_before"] == "0"]
    for label in found["labels"]:
        own = [row["correct"] for row in valid if row["item"] == f"{label['id']}/{label['modality']}"]
        assert (own.count("1") >= 3) == (label["solvable"] == "1")
        assert own.count("1") >= 3 or own.count("0") >= 3
        assert len(own) == int(label["valid_votes"]) <= 5
        assert len(own) == 5 or not found["instances"][label["id"]]["fully_voted"]
    assert stumper.aggregate(tmp_path / "out/votes.csv", tmp_path / "chosen.csv")["items"] == len(
        found["labels"]
    )
