"""A served model as a study's masked model, and a crowd that checks an audit."""

import shlex

import pytest

import stumper
from stumper import InputError
from tests.choosers import Chooser, generated, gold_by_question, knows, modalities_of, question_of
from tests.helpers import dump, table
from tests.stand_in import KEY, error
from tests.studies.authors import TWO, WRONG, ready
from tests.studies.people import catch_up, refused
from tests.studies.viewers import cut, rows_of, viewers, work_through

# Four masks, in five orders.
CALLS = 20


@pytest.fixture
def source(server, modality_study, stand_in, monkeypatch):
    """Its model answers rightly from the subtitles."""
    monkeypatch.setenv("STUMPER_KEY_LAB", KEY)

    def reads(request):
        return (
            ("a kite" if "a kite" in request.text else "right") if "text" in modalities_of(request) else None
        )

    Chooser(stand_in, reads)
    model = stand_in.model(key="STUMPER_KEY_LAB", price={"input": 1000, "output": 0})
    usual = {
        "modalities": TWO,
        "frames": 1,
        "votes": 1,
        "rehearsal": True,
        "sensitive_size": 0,
        "model": model,
    }
    return lambda questions, **settings: modality_study(server, questions, **usual | settings)


def changed(server, study, **settings):
    return server.client.create(study.settings | settings)


def test_extend_counts_prices_and_caps_its_calls_and_asks_nothing_twice(server, source, stand_in, tmp_path):
    study = source(3, max_model_calls=2 * CALLS + 10)
    found = study.extend(wait=True)
    assert (found["run"]["state"], found["run"]["scored"], len(stand_in.asked)) == ("stopped", 2, 2 * CALLS)
    assert "max_model_calls is 50" in found["run"]["detail"]
    [used] = found["served_models"]
    assert 2 * CALLS < used["calls"] <= 50
    assert used["cost"] == pytest.approx(used["input_tokens"] / 1000)

    study = changed(server, study, max_model_calls=1000, max_model_cost=used["cost"])
    assert "max_model_cost" in study.extend(wait=True)["run"]["detail"]
    dearer = study.settings["model"] | {"price": {"input": 2000, "output": 0}, "calls_at_once": 2}
    study = changed(server, study, max_model_cost=None, model=dearer)
    found = study.extend(wait=True)
    assert (found["run"]["state"], found["run"]["scored"], len(stand_in.asked)) == ("done", 3, 3 * CALLS)
    assert found["served_models"][0]["cost"] == pytest.approx(found["served_models"][0]["input_tokens"] / 500)
    assert [
        (row["probabilities"]["text"][0], row["probabilities"]["image"][0]) for row in rows_of(study)
    ] == [(1, 0.2)] * 3
    assert found["run"]["version"] in server.cli("status", study.name).stdout

    study.export(tmp_path / "out")
    exported = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert stand_in.address.encode() not in exported
    assert KEY not in server.everything()


def test_a_failure_stops_the_run_with_its_cause_and_what_was_not_got_reaches_the_map(
    source, stand_in, tmp_path
):
    study = source(2)
    (tmp_path / study.name / "clip-1.srt").write_text("")
    says, stand_in.says = stand_in.says, lambda request: error(429, "Spent.", code="insufficient_quota")
    found = study.extend(tmp_path / study.name, wait=True)
    assert "quota" in found["run"]["detail"]
    assert found["served_models"][0]["failed"] == len(stand_in.asked) > 0
    stand_in.says = says
    assert study.extend(wait=True)["run"]["scored"] == 2
    for person in viewers(study, 2):
        work_through(study, person)
    notice = "of the subtitles for 1 question (q1): no subtitle line is in the time span."
    assert notice in " ".join(study.report(tmp_path / "map")["notices"])


def test_a_model_that_does_not_see_is_refused_when_the_study_is_made(source, stand_in):
    stand_in.proves = lambda request: "A dog."
    with pytest.raises(InputError, match="without seeing the image"):
        source(0, model=stand_in.model("blind"))


def test_writers_get_its_feedback_until_the_sources_limit_is_reached(server, source, writing_study, stand_in):
    study = writing_study(server, 3, original := source(3, max_model_calls=CALLS + 10))
    first, second, third = viewers(study, 3, "write")
    tasks = first.next_task(), second.next_task()
    assert not stand_in.asked
    panel = first.draft(tasks[0], "What is it?", "a kite", WRONG)
    assert (panel["drafts"][0]["model_calls_out"], panel["tries_left"]) == (["text"], 0)
    assert original.status()["served_models"][0]["calls"] > len(stand_in.asked) == CALLS

    assert len(first.draft(tasks[0], "And now?", "a kite", WRONG)["drafts"]) == 1
    first.submit(tasks[0], draft={"number": 1})
    with refused(409, "gone"):
        second.draft(tasks[1], "What is it?", "a kite", WRONG)
    assert (third.next_task(), len(stand_in.asked)) == (None, CALLS)
    assert "Writing has stopped: in " in " ".join(ready(study)["warnings"])
    changed(server, original, max_model_calls=1000)
    assert third.draft(third.next_task(), "What is it?", "a kite", WRONG)["tries_left"] == 9


@pytest.mark.parametrize("has_other_questions", [False, True])
def test_an_audits_commands_run_a_study_that_sets_people_against_it(
    server, stand_in, tmp_path, monkeypatch, has_other_questions
):
    rows = generated(tmp_path, count=12, clips=6)
    if has_other_questions:
        dump(tmp_path / "clips/other.json", [rows[0] | {"question_id": "other"}])
    monkeypatch.chdir(tmp_path)
    gold = gold_by_question(rows)
    Chooser(stand_in, knows(rows, lambda request: request.images and question_of(request)[-2] in "02468"))
    found = stumper.audit("bench.json", "clips", "out", model=stand_in.model(), modalities="image", sample=8)
    with (tmp_path / "out/study.yaml").open("a") as file:
        file.write("rehearsal: true\nvotes: 1\n")
    for command in found["commands"][1:-2]:
        done = server.cli(*shlex.split(command)[1:])
        assert done.returncode == 0, done.stderr
    study = server.client.study("bench-check")
    status = cut(study)
    assert (status["questions"], status["run"]["scored"], status["sample"]["random"]) == (12, 8, 8)

    [looker] = viewers(study, 1, "look")
    assert len(work_through(study, looker, lambda task: gold[task["data"]["question"]])) == 8
    catch_up(study)
    study.report(tmp_path / "map")
    solved = round((found["accuracy"]["image"]["estimate"] * 8 - 2) / 0.75)
    assert [
        (row["shown"], row["model"], int(row["questions"]), row["people_solve"])
        for row in table(tmp_path / "map/tables/against_people.csv")
    ] == [("image", "solves", solved, "1.0"), ("image", "does not solve", 8 - solved, "1.0")]
