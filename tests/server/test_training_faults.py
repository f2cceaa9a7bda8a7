"""Training that is killed, cancelled, or whose version the backend cannot load."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from uuid import UUID

import psutil
import pytest
from playwright.sync_api import expect

from stumper import InputError
from stumper._kinds.adversarial.rules.training_data import Example, data_hash
from tests.helpers import eventually, pictures
from tests.server.pages import keep_picture, open_dashboard, open_tab, part, press
from tests.studies.people import catch_up, exported, people, stump, use_up_tries
from tests.studies.rounds import (
    FACTS,
    SETTINGS,
    material,
    report_table,
    step,
    stored_names,
    trained,
    training,
)

pytestmark = pytest.mark.release


def test_only_train_images_are_trained_on_and_a_version_that_fails_to_load_is_kept(
    server, new_study, learner, tmp_path
):
    base = shutil.copytree(learner, tmp_path / "base")
    changes = {"writers": 2, "verifiers": 2, "refuting_answers": 2, "min_agreeing": 1}
    study = new_study(
        server,
        images=0,
        models=[str(base)],
        **changes,
        retrain=True,
        training={"min_steps": 1, "min_train": 1},
    )
    images, _ = material(tmp_path, FACTS[:1])
    study.add(*(images / f"0{number}.png" for number in (2, 3, 4)))
    said = {}
    for writer, question in zip(people(study, 2, "write"), ("is it red", "is it 2"), strict=True):
        while task := writer.next_task():
            use_up_tries(writer, task, ["correct", "unsure"], question)
            attempt = writer.ask(task, question)["attempts"][-1]
            said[question] = attempt["answers"][0]
            writer.answer(task, "kite", "yes", attempt=attempt["number"])
    catch_up(study)
    with server.paused("backend"):
        for verifier in people(study, 2, "verify"):
            while task := verifier.next_task():
                refuting = task["data"]["question"] == "is it 2"
                verifier.answer(task, said["is it 2"] if refuting else "kite", "yes")
        eventually(lambda: "ML backend" in str(training(study).get("progress")), seconds=180)
        (base / "changed.json").write_text("{}")

    [outcome], [old, new] = trained(study), study.versions()
    assert (outcome["outcome"], old["live"]) == ("failed", True)
    assert "is stored, but" in outcome["detail"]
    rows, names = exported(study, tmp_path / "out"), stored_names(server, study)

    def examples(**uses):
        return [
            Example(
                "",
                1,
                names[row["image_id"]],
                row["question"],
                [each["answer"] for each in row["answers"]],
                uses[row["set"]],
            )
            for row in rows
            if row["set"] in uses and row["image_id"] != 3
        ]

    train = examples(train="train", unverified_train="train")
    held_out = examples(val="val", held_out="check", unverified_held_out="check")
    assert (len(rows), len(train), len(held_out)) == (18, 4, 4)
    assert new["manifest"]["data_hash"] == data_hash(train)
    assert new["manifest"]["validation_hash"] == data_hash(held_out)


def test_a_killed_worker_resumes_and_the_round_advances_once(server, after_one_round, new_study, tmp_path):
    before = set(server.home.glob("models/*"))
    study = after_one_round(min_steps=600)
    study.add(pictures(tmp_path / "second", 6))
    eventually(lambda: (step(study) or 0) > 150, seconds=180)
    [worker], [trainer] = server.processes("models"), server.processes("trainer")
    trainer.suspend()

    # Training holds up no vote.
    other = new_study(server)
    stump(other, people(other, 1)[0])
    assert "training, " in server.cli("status", study.name).stdout
    trainer.resume()
    os.kill(worker.pid, signal.SIGKILL)

    assert psutil.wait_procs([trainer], timeout=30)[1] == [] or trainer.status() == psutil.STATUS_ZOMBIE
    assert set(server.home.glob("models/*")) == before
    assert len(study.status()["rounds"]) == 1
    seen = set()
    eventually(lambda: seen.add(step(study)) or len(study.status()["rounds"]) > 1, seconds=240)
    assert min(seen - {None}) >= 150
    [outcome], [_, new] = trained(study), study.versions()
    assert (outcome["outcome"], new["live"]) == ("live", True)
    assert set(server.home.glob("models/*")) - before == {Path(new["folder"])}
    eventually(lambda: not list(server.home.glob("jobs/*")))
    assert [each["images"] for each in study.status()["rounds"]] == [4, 4]

    # Writers who ask throughout two changes of version all get answers.
    writers, numbers = people(study, 3), count()
    tasks = [writer.next_task() for writer in writers]

    def ask(writer, task):
        attempt = writer.ask(task, f"Is it {next(numbers)}?")["attempts"][-1]
        writer.judge(task, attempt["number"], "unsure")

    with ThreadPoolExecutor(4) as threads:
        for number in (1, 2):
            changing = threads.submit(study.rollback, number)
            list(threads.map(ask, writers, tasks))
            assert changing.result()["live"]
            list(threads.map(ask, writers, tasks))
    rows = [row for row in exported(study, tmp_path / "out") if row["verdict"] == "unsure"]
    base = study.versions()[0]["name"]
    assert len(rows) == 12
    assert {(row["try"], row["model"]) for row in rows if row["try"] in (2, 4)} == {
        (2, base),
        (4, new["name"]),
    }
    with pytest.raises(InputError, match="has no version 3"):
        study.rollback(3)


def test_cancelled_training_waits_for_a_manager_and_the_gate_says_why(
    server, after_one_round, visit, tmp_path
):
    study = after_one_round(min_steps=10**6)
    study.add(pictures(tmp_path / "second", 1))
    [trainer] = eventually(lambda: server.processes("trainer"))
    with pytest.raises(InputError, match="already being trained"):
        study.train()
    with pytest.raises(InputError, match="waits for the models to be retrained"):
        study.approve()
    assert "Training on round 1: cancelled." in server.cli("cancel", study.name).stdout
    assert psutil.wait_procs([trainer], timeout=30)[1] == []
    assert "since training was cancelled" in study.status()["next_round"]["detail"]

    # Base data that contradicts the round, on validation images, is what the new version then forgets.
    [said] = {row["model_answer"] for row in exported(study, tmp_path / "out") if row["set"] == "val"}
    val_image = tmp_path / "first/images/03.png"
    (tmp_path / "base.json").write_text(
        json.dumps([{"image": val_image.name, "question": FACTS[0][0], "answers": [{"answer": said}]}])
    )
    study.add_base(tmp_path / "base.json", tmp_path / "base.json", val_image.parent)
    server.client.create(study.settings | {"training": SETTINGS["training"], "approve_rounds": True})
    done = server.cli("train", study.name, "--wait", timeout=240)
    assert "is not used, since it forgets 1 of 1 held-out answers" in done.stdout, done.stderr
    assert [each["live"] for each in study.versions()] == [True, False]
    assert "Version 2 was rejected, since it forgets" in server.cli("versions", study.name).stdout
    status = study.status()
    assert (len(status["rounds"]), status["next_round"]["waits_for"]) == (1, "approval")
    study.approve()
    eventually(lambda: len(study.status()["rounds"]) == 2)

    page = open_dashboard(server, visit, study)
    open_tab(page, "Models")
    rejected = page.get_by_role("row").filter(has_text="Rejected, since it forgets")
    keep_picture(page, "dashboard-models")
    press(page, "Make live", rejected)
    expect(rejected.locator(".badge")).to_have_text("live")
    assert [each["live"] for each in study.versions()] == [False, True]


def test_a_reports_job_gives_way_and_a_job_that_keeps_dying_fails(server, after_one_round, visit, tmp_path):
    study = after_one_round(min_steps=10**6)
    eventually(lambda: training(study))
    study.cancel()
    job = study.report(tmp_path / "out", compare=True, wait=False)["job"]
    assert {row["accuracy"] for row in report_table(tmp_path / "out", "accuracy")} == {""}

    def states():
        return {each["purpose"]: each["state"] for each in study.status()["model_jobs"]}

    eventually(lambda: states()["report"] == "running")
    study.train()
    eventually(lambda: states() == {"report": "waiting", "training": "running"})
    killed, row = set(), f"from stumper_job where id = {training(study)['id']}"
    [(uid,)] = server.sql(f"select uid {row}")

    def kill_each_trainer():
        if states()["training"] == "failed":
            return True
        # The report may run for a few seconds between two tries, and is spared.
        for trainer in set(server.processes("trainer", having=str(UUID(uid)))) - killed:
            killed.add(trainer)
            trainer.kill()
            psutil.wait_procs([trainer], timeout=30)
        return False

    eventually(kill_each_trainer, seconds=180)
    assert len(killed) == 3
    assert "It stopped 3 times: the training process ended with -9" in trained(study)[0]["detail"]
    assert "since training failed" in study.status()["next_round"]["detail"]
    eventually(lambda: states()["report"] == "running")
    assert [each["id"] for each in study.cancel()] == [job["id"]]
    [failure] = study.retry()
    assert "failed. It stopped 3 times" in failure
    assert study.status()["next_round"]["waits_for"] == "training"
    study.cancel()
    with pytest.raises(InputError, match="nothing has failed"):
        study.retry()

    server.sql(f"update stumper_job set state = 'failed' where id = {training(study)['id']}")
    page = open_dashboard(server, visit, study)
    expect(part(page, "next-step")).to_contain_text("failed")
    keep_picture(page, "dashboard-failure")
    press(page, "Retry")
    expect(part(page, "next-step")).not_to_contain_text("failed")
    assert [each["purpose"] for each in study.cancel()] == ["training"]
