"""Looking through questions, and editing them. The dashboard's figures are the export's after each step."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest

from stumper import InputError
from stumper._kinds.adversarial.api import EVALUATION
from tests.helpers import load, pictures
from tests.studies import figures, routes
from tests.studies.authors import Groups, ready, write
from tests.studies.paid import NO_QUALIFYING, verify_all
from tests.studies.people import change, exported, people, reported, settled, slots, stump, use_up_tries
from tests.studies.viewers import viewers, work_through

IN_TEST = {"split": {"train": 0, "val": 0, "test": 100}, "writers": 1, "verifiers": 3}


@pytest.fixture
def verified(each_server, new_study):
    """Three confirmed test questions, each on its own image, and a try whose answer was accepted."""
    study = new_study(
        each_server, 4, tries=1, pay={"per_task": 1, "per_success": 2}, quality=NO_QUALIFYING, **IN_TEST
    )
    [writer] = people(study, 1, "write")
    for question in ("Which \u00c9clair?", "Is it 100% _real_?", "Who is it?"):
        stump(study, writer, question)
    use_up_tries(writer, task := writer.next_task(), ["correct"])
    writer.submit(task)
    for verifier in people(study, 3, "verify"):
        verify_all(study, verifier)
    return study


def test_edits_reach_the_export_the_report_and_the_card_and_can_be_undone(each_server, verified, tmp_path):
    study, out = verified, tmp_path / "out"
    tried, third, second, first = (question["id"] for question in study.questions())
    before, earned = exported(study, out), study.pay()["earned"]
    model_answer = before[0]["model_answer"]
    assert study.checks.promote()["added"] == 3
    edits = [
        (study.drop, first),
        (study.drop, tried),
        (study.correct, second, "A Glider."),
        (study.withdraw, "003.png"),
    ]
    for action, *arguments in edits:
        action(*arguments)
        status = figures.assert_as_exported(each_server, study, out)

    rows = {row["question_id"]: row for row in exported(study, out)}
    assert [(rows[id]["set"], rows[id]["drop_reasons"]) for id in (first, tried)] == [
        ("dropped", ["manager"])
    ] * 2
    assert (third in rows, [image["id"] for image in load(out / "images.json")["images"]]) == (
        False,
        [1, 2, 4],
    )
    assert {(one["answer"], one["annotator"]) for one in rows[second]["answers"]} == {("glider", "manager")}
    assert {one["answer"] for one in rows[second]["crowd_answers"]} == {"kite"}
    assert [example[4] for example in EVALUATION.call(study._remote)["examples"]] == [["glider"] * 4]
    assert [
        (row["questions"], row["accuracy"]) for row in reported(study, tmp_path / "report", "people")
    ] == [("1", "0.0")] * 2
    study.publish(tmp_path / "public")
    said = "dropped 2 questions, corrected the answer of 1 question and withdrew 1 image with 1 question"
    assert all(
        said in path.read_text() for path in (tmp_path / "public/README.md", tmp_path / "report/methods.txt")
    )
    assert (status["crowd"]["checks"], study.pay()["earned"]) == (0, earned)

    assert study.correct(second, model_answer)["status"] == "refuted"
    assert figures.assert_as_exported(each_server, study, out)["goal"]["done"] == 0
    for action, which, *_ in edits:
        action(which, undo=True)
        status = figures.assert_as_exported(each_server, study, out)
    assert (exported(study, out), status["crowd"]["checks"], study.pay()["earned"]) == (before, 3, earned)
    assert not any(status["edits"].values())
    for name, action in (("annotator-2", "exclude"), ("annotator-1", "exclude"), ("annotator-1", "include")):
        getattr(study.annotator(name), action)()
        figures.assert_as_exported(each_server, study, out)


def test_questions_are_filtered_searched_and_paged(each_server, verified):
    study = verified

    def found(**filters):
        return [question["question"][:5] for question in study.questions(**filters)]

    listed = json.loads(each_server.cli("questions", study.name, "--status", "confirmed", "--json").stdout)
    assert [(one["label"], one["split"], len(one["answers"])) for one in listed] == [("kite", "test", 4)] * 3
    assert listed[0]["answers"][1]["judgments"] == {"model": "refused", "writer": "gave"}
    assert (
        found(search="\u00e9CLAIR")
        == found(search=str(listed[-1]["id"]), status="confirmed")[-1:]
        == ["Which"]
    )
    assert found(search="%") == found(search="_") == ["Is it"]
    assert found(split="held_out") == found(status="unverified") == found(limit=1) == ["Quest"]
    assert found(person="ANNOTATOR-2") == found(split="test") == found(person="annotator-1")[1:]
    assert found(model=listed[0]["model_answers"][0]["model"]) == found(round=1) == found()
    assert found(round=2) == []
    for filters, cause in (
        ({"status": "kept"}, "must be confirmed"),
        ({"person": "kim"}, "no annotator named"),
    ):
        with pytest.raises(InputError, match=cause):
            found(**filters)
    assert "must be confirmed" in figures.page(each_server, study, "questions/?status=kept")

    manager, route = each_server.as_manager(), f"/api/stumper/studies/{study.name}/questions/"
    newest = manager.get(route, params={"count": 3}).json()
    oldest = manager.get(route, params={"count": 3, "before": newest["before"]}).json()
    assert (newest["after"], oldest["before"], len(oldest["questions"])) == (None, None, 1)
    assert manager.get(route, params={"count": 3, "after": oldest["after"]}).json() == newest


def test_a_claim_that_is_taken_out_is_verified_no_further_until_it_is_back(server, new_study, tmp_path):
    study = new_study(server, 3, **IN_TEST | {"writers": 2})
    (writer, holder), verifiers = people(study, 2, "write"), people(study, 3, "verify")
    stump(study, writer)
    [claim], held = study.questions(), holder.next_task()
    with pytest.raises(InputError, match="no label to correct"):
        study.correct(claim["id"], "bird")
    study.drop(claim["id"])
    assert verifiers[0].next_task() is None
    study.drop(claim["id"], undo=True)
    assert slots(study, "verify")["open"] == 3

    assert study.withdraw(1) == {"image_id": 1, "withdrawn": True, "questions": 1}
    study.withdraw(2), study.withdraw(3)
    assert stump(study, holder, "And this?")["id"] == held["id"]
    assert (verifiers[0].next_task(), writer.next_task(), exported(study, tmp_path / "out")) == (
        None,
        None,
        [],
    )
    assert [one["status"] for one in study.questions(status="withdrawn")] == ["withdrawn"] * 2
    assert study.add(pictures(tmp_path / study.name, 3))["duplicates"] == 3
    assert figures.assert_as_exported(server, study, tmp_path / "out")["images"] == 0
    study.withdraw(1, undo=True)
    ready(study)
    for verifier in verifiers:
        verify_all(study, verifier)
    assert figures.assert_as_exported(server, study, tmp_path / "out")["goal"]["done"] == 2
    for action, given in (
        (study.drop, "x"),
        (study.drop, 10**12),
        (study.withdraw, "other.png"),
        (study.withdraw, 9),
    ):
        with pytest.raises(InputError, match=r"has no (question|image)"):
            action(given)


def half_written(server, new_study, **settings):
    """Image 1 has had one of its two writers, and withdrawing it has ended round 1."""
    study = new_study(server, 1, writers=2, verifiers=1, **settings)
    [first], [verifier] = people(study, 1, "write"), people(study, 1, "verify")
    stump(study, first)
    verify_all(study, verifier)
    study.withdraw(1)
    assert settled(study)["rounds"][0]["finished"]
    return study, first, verifier


def test_a_round_that_a_withdrawal_ended_goes_on_when_that_is_undone(each_server, new_study, tmp_path):
    study, first, verifier = half_written(each_server, new_study)
    study.withdraw(1, undo=True)
    [round] = settled(study)["rounds"]
    assert (round["finished"], round["slots"]["write"]["open"], first.next_task()) == (False, 1, None)
    stump(study, *people(study, 1, "write"), "And this?")
    verify_all(study, verifier)
    assert [round["finished"] for round in settled(study)["rounds"]] == [True]
    assert [row["status"] for row in exported(study, tmp_path / "out")] == ["confirmed"] * 2


def test_an_image_that_is_back_after_the_next_round_began_gets_its_writers_there(server, new_study, tmp_path):
    study, first, verifier = half_written(server, new_study, retrain=False)
    study.add(pictures(tmp_path / "more", 1, start=2))
    assert settled(study)["rounds"][1]["slots"]["write"]["open"] == 2
    study.withdraw(1, undo=True)
    assert [round["slots"]["write"]["open"] for round in settled(study)["rounds"]] == [0, 3]
    [second] = people(study, 1, "write")
    for number, writer in enumerate((first, second, second)):
        stump(study, writer, f"Question {number}?")
    verify_all(study, verifier)
    status = figures.assert_as_exported(server, study, tmp_path / "out")
    assert [round["finished"] for round in status["rounds"]] == [True, True]
    rounds = {question["id"]: question["round"] for question in study.questions()}
    rows = exported(study, tmp_path / "out")
    assert sorted((row["image_id"], rounds[row["question_id"]]) for row in rows) == [
        (1, 1),
        (1, 2),
        (2, 2),
        (2, 2),
    ]


def test_an_excluded_lookers_work_stays_in_its_rounds_row(server, modality_study, tmp_path):
    study = modality_study(server, 2, rehearsal=True, modalities=["image", "text"], votes=1, escalate_above=0)
    for group, answer in (("look", "wrong 1"), ("read", "wrong 2"), ("look+read", "right")):
        work_through(study, *viewers(study, 1, group), lambda task, answer=answer: answer)
    before = figures.assert_as_exported(server, study, tmp_path)["rounds"]
    study.annotator("annotator-1").exclude()
    rounds = figures.assert_as_exported(server, study, tmp_path)["rounds"]
    assert (rounds[:2], rounds[2]["slots"]["look"]) == (
        before,
        {"open": 2, "leased": 0, "done": 0, "closed": 0},
    )

    study.advance()
    assert figures.assert_as_exported(server, study, tmp_path)["groups"][0]["filtered"] == 2
    for action, *arguments in ((study.drop, "q0"), (study.correct, "q1", "b")):
        action(*arguments)
        status = figures.assert_as_exported(server, study, tmp_path)
    assert status["edits"] == {"questions_dropped": 1, "questions_corrected": 1}
    [dropped] = study.questions(status="dropped")
    assert [(one["stage"], one["answer"]) for one in dropped["answers"]] == [
        ("read", "wrong 2"),
        ("look+read", "right"),
    ]
    assert study.questions(split=dropped["split"], search="clip-0") == [dropped]
    study.drop("q0", undo=True), study.correct("q1", undo=True)
    assert not any(figures.assert_as_exported(server, study, tmp_path)["edits"].values())
    assert [(one["status"], one["label"]) for one in study.questions()] == [("solved", "right")] * 2


def test_an_excluded_multimodal_writer_leaves_the_figures_and_the_checks(server, writing_study, tmp_path):
    study = writing_study(server, 3, quality=NO_QUALIFYING)
    [writer], groups = viewers(study, 1, "write"), Groups(study)
    write(study, writer), groups.keep()
    write(study, writer, "Undecided?")
    assert study.checks.promote()["added"] == 1
    study.advance(), study.advance()
    assert figures.assert_as_exported(server, study, tmp_path)["questions"]["undecided"] == 1
    [name] = [one["name"] for one in study.annotators() if one["role"] == "write"]

    study.annotator(name).exclude()
    status = figures.assert_as_exported(server, study, tmp_path)
    assert (sum(group["votes"] for group in status["groups"]), status["crowd"]["checks"]) == (0, 0)
    assert len(study.questions(status="excluded")) == 2
    study.annotator(name).include()
    assert figures.assert_as_exported(server, study, tmp_path)["crowd"]["checks"] == 1
    study.drop("1")
    assert figures.assert_as_exported(server, study, tmp_path)["edits"]["questions_dropped"] == 1


@pytest.mark.parametrize("what", ["export", "dataset"])
def test_the_dashboards_download_is_the_commands_and_goes_when_the_data_changes(
    server, tiny_model, tmp_path, what
):
    study = server.client.create(
        {"name": "v\u00f6gel 2", "kind": "adversarial", "models": tiny_model, **IN_TEST}
    )
    change(server, study, retrain=False)
    study.add(pictures(tmp_path / "photos", 1))
    stump(study, *people(study, 1, "write"))
    for verifier in people(study, 3, "verify"):
        verify_all(study, verifier)
    routes.post(study, "downloads/", {"what": what})
    server.sweep(), server.sweep()
    assert "download.zip" in figures.page(server, study, "export/")
    [path] = (server.home / "cache/downloads").iterdir()
    (study.export if what == "export" else study.publish)(out := tmp_path / f"{study.name}-{what}")
    with ZipFile(BytesIO(path.read_bytes())) as archive:
        own = {file.relative_to(tmp_path).as_posix(): file for file in out.rglob("*.*")}
        assert sorted(archive.namelist()) == sorted(own)
        assert all(
            archive.read(name) == file.read_bytes() for name, file in own.items() if file.suffix != ".json"
        )

    study.drop(study.questions()[0]["id"])
    server.sweep()
    assert ("download.zip" in figures.page(server, study, "export/"), path.exists()) == (False, False)
