"""Keeping a task, getting it back, and giving back one that does not load."""

import pytest
from PIL import Image

from stumper._core.home import Home
from tests.studies.paid import NO_QUALIFYING, image_checks, is_check, is_right, page_of, person, verify_all
from tests.studies.people import answer_blind, people, refused, settled, slots, stump
from tests.studies.viewers import viewers


def about_media(study):
    return [warning for warning in settled(study)["warnings"] if "load" in warning]


def test_people_whose_leases_ran_out_get_their_own_tasks_back(each_server, new_study):
    study = new_study(each_server, images=2, writers=2)
    writers = people(study, 4)
    held = [writer.next_task()["id"] for writer in writers]
    assert held[0] == held[1] != held[2] == held[3]
    each_server.pass_time(hours=2)
    assert slots(study, "write") == {"open": 4}
    assert [writer.next_task()["id"] for writer in reversed(writers)] == held[::-1]


def test_a_lapsed_task_comes_before_older_work_in_another_stage_unless_it_is_taken(server, new_study):
    study = new_study(server, images=3, writers=1)
    [author], [slow], [quick] = people(study, 1, "write"), people(study, 1), people(study, 1, "write")
    first, own = author.next_task(), slow.next_task()
    assert stump(study, author)["id"] == first["id"]
    server.pass_time(hours=2)
    slow.project = None
    assert slow.next_task()["id"] == own["id"]
    server.pass_time(hours=2)
    assert quick.next_task()["id"] == own["id"]
    with refused(409, "gone"):
        slow.keep(own)
    assert slow.next_task()["id"] != own["id"]


def test_being_at_work_renews_a_lease_and_a_check_answers_as_a_task_does(server, new_study, tmp_path):
    study = new_study(server, lease_minutes=10, quality={"review_tasks": 0})
    [writer] = people(study, 1)
    study.annotator("annotator-1").approve()
    task = writer.next_task()
    for _ in range(3):
        server.pass_time(minutes=8)
        assert slots(study, "write")["leased"] == 1
        assert writer.keep(task) == {"task": task["id"]}
    study.checks.add(image_checks(tmp_path / "checks", 3))
    [newcomer] = people(study, 1)
    check = newcomer.next_task()
    assert is_check(check)
    assert newcomer.keep(check) == {"task": check["id"]}
    for browser, left in ((writer, task), (newcomer, check)):
        browser.skip(left)
        with refused(409, "gone"):
            browser.keep(left)


def test_a_task_that_is_given_back_is_no_skip_and_comes_again_later(each_server, new_study):
    study = new_study(each_server, images=2, writers=2, verifiers=1, quality=NO_QUALIFYING)
    for writer, question in zip(people(study, 2, "write"), ("First?", "Second?"), strict=True):
        stump(study, writer, question)
        stump(study, writer, question)
    [verifier] = people(study, 1, "verify")
    broken = verifier.next_task()
    for _ in range(2):
        verifier.fail(broken, give_back=True)
    assert slots(study, "verify") == {"open": 4}
    # The other question on that picture would fail too.
    while task := verifier.next_task():
        assert task["data"]["image"] != broken["data"]["image"]
        verifier.answer(task, "a kite", "yes")
    assert slots(study, "verify") == {"open": 2, "done": 2}
    each_server.pass_time(minutes=6)
    assert verifier.next_task()["id"] == broken["id"]
    verifier.fail(broken, give_back=True)
    each_server.pass_time(minutes=6)
    assert verifier.next_task() is None
    assert "that you gave back are offered again" in page_of(verifier)
    assert person(study, "annotator-3")["tasks_done"] == 2


def test_giving_back_at_the_second_step_keeps_the_stored_answer(server, new_study):
    study = new_study(server, writers=1, verifiers=1)
    writer, verifier = people(study, 2)
    stump(study, writer)
    task = verifier.next_task()
    assert answer_blind(verifier, task, "a toy")
    verifier.fail(task, give_back=True)
    assert slots(study, "verify")["done"] == 1
    assert person(study, "annotator-2")["tasks_done"] == 1


def test_a_late_report_takes_no_other_task_away(server, modality_study):
    study = modality_study(server, 2, rehearsal=True)
    [looker] = viewers(study, 1, "look")
    looker.choose(done := looker.next_task(), "right")
    held = looker.next_task()
    looker.fail(done, give_back=True)
    looker.fail(held, "audio", give_back=True)
    assert slots(study, "look")["leased"] == 1


def test_qualifying_tasks_that_are_given_back_do_not_count_and_cannot_be_picked_over(
    server, new_study, tmp_path
):
    study = new_study(server, quality={"review_tasks": 0})
    study.checks.add(image_checks(tmp_path / "checks", 12))
    [newcomer], served = people(study, 1), []
    for _ in range(10):
        served.append((task := newcomer.next_task())["id"])
        for _ in range(2):
            newcomer.fail(task, give_back=True)
    assert len(set(served[:4])) == len(set(served)) == 4
    for _ in range(3):
        newcomer.answer(newcomer.next_task(), "cat", "yes", accepts=is_right)
    shown = person(study, "annotator-1")
    assert (shown["state"], shown["qualifying"]["tasks"], shown["qualifying"]["accuracy"]) == ("active", 3, 1)


@pytest.mark.parametrize(("answer", "state"), [("cat", "active"), ("dog", "rejected")])
def test_qualifying_ends_with_the_answers_given_when_the_other_checks_have_lost_their_files(
    server, new_study, tmp_path, answer, state
):
    study = new_study(server, quality={"review_tasks": 0})
    checks = image_checks(tmp_path / "checks", 3)
    # The study's own images must not be among the lost.
    Image.new("RGB", (40, 30), "teal").save(checks.parent / "001.png")
    study.checks.add(checks)
    [newcomer] = people(study, 1)
    newcomer.answer(first := newcomer.next_task(), answer, "yes", accepts=is_right)
    file = Home(server.home).medium(first["data"]["image"].rpartition("/")[2])
    picture = file.read_bytes()
    for _ in range(2):
        # It is there while the task is fetched, since a simulated browser stops at a lost file.
        file.write_bytes(picture)
        task = newcomer.next_task()
        file.unlink()
        newcomer.fail(task, give_back=True)
    shown = person(study, "annotator-1")
    assert (shown["state"], shown["qualifying"]["tasks"]) == (state, 1)
    assert "The server has lost" in about_media(study)[0]
    if state == "active":
        server.pass_time(minutes=6)
        assert not is_check(stump(study, newcomer))


def test_nobody_qualifies_by_giving_back_promoted_checks(server, new_study):
    study = new_study(server, images=4, writers=1, verifiers=3, quality={"review_tasks": 0})
    [writer], verifiers = people(study, 1, "write"), people(study, 3, "verify")
    for number in range(3):
        stump(study, writer, f"Question {number}?")
    for verifier in verifiers:
        verify_all(study, verifier)
    stump(study, writer)
    assert study.checks.promote()["added"] == 3
    [newcomer] = people(study, 1, "verify")
    for _ in range(7):
        task = newcomer.next_task()
        assert task["stumper"]["progress"][0].startswith("Qualifying")
        newcomer.fail(task, give_back=True)
    assert person(study, "annotator-5")["state"] == "qualifying"


def test_a_check_and_a_task_that_were_given_back_cannot_be_told_apart(server, new_study, tmp_path):
    study = new_study(server, images=6, writers=1, verifiers=1, quality=NO_QUALIFYING | {"first_checks": 10})
    [writer], [verifier] = people(study, 1, "write"), people(study, 1, "verify")
    for _ in range(6):
        stump(study, writer)
    study.checks.add(image_checks(tmp_path / "checks", 6))
    given_back = {}
    while task := verifier.next_task():
        if given_back.setdefault(is_check(task), task) is task:
            verifier.fail(task, give_back=True)
        else:
            verifier.answer(task, "cat", "yes", accepts=is_right)
    assert len(given_back) == 2
    for task in given_back.values():
        for action in (verifier.keep, verifier.skip, lambda task: verifier.answer(task, "cat", "yes")):
            with refused(409, "gone", "or you gave it back"):
                action(task)
    server.pass_time(minutes=6)
    assert {task["id"] for task in verify_all(study, verifier)} >= {
        task["id"] for task in given_back.values()
    }
    assert not any(check["skipped"] for check in person(study, "annotator-2")["checks"])


def test_the_manager_is_told_of_files_that_keep_failing_until_one_loads_again(each_server, new_study):
    study = new_study(each_server, images=2, writers=3)
    first, second, third = people(study, 3, "write")
    first.fail(task := first.next_task())
    first.fail(task, give_back=True)
    assert about_media(study) == []
    second.fail(second.next_task())
    [warning] = about_media(study)
    assert f"task {task['id']} (001.png) does not load. Failures: 2. People: 2." in warning
    each_server.pass_time(seconds=1)
    stump(study, third)
    assert about_media(study) == []

    task = first.next_task()
    Home(each_server.home).medium(name := task["data"]["image"].rpartition("/")[2]).unlink()
    reply = first.http.get(task["data"]["image"], params={"width": 320, "height": 320})
    assert (reply.status_code, reply.json()["code"]) == (404, "lost")
    first.fail(task)
    assert f"The server has lost {name}" in about_media(study)[0]
    study.annotator("annotator-1").erase()
    assert about_media(study) == []


def test_the_manager_is_told_when_many_files_fail_for_one_person(server, new_study):
    study = new_study(server, images=5)
    [writer] = people(study, 1)
    while task := writer.next_task():
        assert about_media(study) == []
        writer.fail(task, give_back=True)
    assert "did not load for one person: 5" in about_media(study)[0]
