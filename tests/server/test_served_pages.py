"""A writer against served models, in Chromium."""

import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stumper._ops.demo.photos import sample_photos
from tests.helpers import cli, dump, load
from tests.server.harness import Server
from tests.server.pages import (
    give_verdict,
    inspect,
    judge_others,
    keep_picture,
    open_dashboard,
    open_tab,
    part,
    type_into,
)
from tests.stand_in import error
from tests.studies.people import exported, only_row, reported, settled

NO_TORCH = Path(__file__).with_name("no_torch")


def test_a_writer_sees_a_panels_answers_arrive_and_judges_each(server, new_study, stand_in, visit, tmp_path):
    may_answer, said = threading.Event(), {"alpha": "**A cat.**", "beta": error(402, "Pay"), "gamma": "Cats"}
    stand_in.says = lambda request: (request.model != "beta" or may_answer.wait(60)) and said[request.model]
    models = [stand_in.model(name, price={"input": 100, "output": 100}) for name in said]
    study = new_study(server, images=0, models=models, must_fool="all", writers=1, verifiers=1)
    study.add(sample_photos()[-1])
    writer, verifier = study.invite(2)
    page = visit(writer["link"])
    type_into(page, "Your question", "What is on the saucer?\n")
    expect(part(page, "model-answer")).to_contain_text(["cat"])
    page.reload()
    expect(part(page, "thinking")).to_be_visible()
    expect(part(page, "judging")).to_be_hidden()
    keep_picture(page, "panel-arriving")
    may_answer.set()
    expect(part(page, "message")).to_contain_text("One of the models is not available")
    expect(part(page, "tries")).to_have_text("5 tries left")
    keep_picture(page, "panel-failed")
    said["beta"] = "<think>Hm.</think>A <b>fork</b>"
    type_into(page, "Your question", "\n")
    expect(part(page, "judged-answer")).to_contain_text("Answer 1 of 2")
    give_verdict(page, "1")
    page.reload()
    expect(part(page, "judged-answer")).to_contain_text("Answer 2 of 2")
    inspect(page, "panel-judging")
    for key in "u22":
        give_verdict(page, key)
    type_into(page, "What is the right answer?", "a spoon\n1\n")
    expect(page.get_by_role("heading", level=1)).to_contain_text("No work is left")
    assert len(stand_in.asked) == 4

    settled(study)
    page = visit(verifier["link"])
    type_into(page, "Your answer", "spoon\n1\n")
    assert "a <b>fork</b>" in judge_others(page, lambda other: False)
    expect(page.get_by_role("heading", level=1)).not_to_contain_text("Answer")
    assert only_row(study, tmp_path / "out")["status"] == "confirmed"
    page = open_dashboard(server, visit, study)
    open_tab(page, "Models")
    expect(page.get_by_role("row").filter(has_text="beta@api").last).to_contain_text("$0.011")
    keep_picture(page, "dashboard-served")


@pytest.mark.release
def test_a_round_against_transformers_serve_needs_no_torch_and_no_weights(
    migrated_home, transformers_serve, chromium, tmp_path
):
    model, downloads = transformers_serve, tmp_path / "downloads"
    settings = {"writers": 1, "tries": 2, "verifiers": 3, "rehearsal": True, "model_timeout_seconds": 120}
    with Server(migrated_home, PYTHONPATH=NO_TORCH, HF_HOME=downloads) as server:
        split = {"train": 0, "val": 0, "test": 100}
        study = server.client.create(
            {"name": "s", "kind": "adversarial", "models": [model], "split": split} | settings
        )
        study.add(sample_photos()[-1])
        page = chromium.new_page()
        page.goto(study.invite(role="write")[0]["link"])
        type_into(page, "Your question", "What drink is in the cup?\n")
        expect(part(page, "model-answer")).to_contain_text("coffee", timeout=120_000)
        give_verdict(page, "1")
        type_into(page, "Your question", "Which brand made the spoon?\n")
        give_verdict(page, "2")
        type_into(page, "What is the right answer?", "no brand is shown\n1\n")
        expect(page.get_by_role("heading", level=1)).to_contain_text("No work is left")
        page.close()
        study.add(*sample_photos()[:2])
        assert study.simulate()["finished"]
        [row] = reported(study, tmp_path / "report", "attacked_by_evaluated")
        assert row["evaluated"] == row["attacked"]
        assert row["evaluated"].startswith("smol@api-")
        assert row["accuracy"]
        replies = [reply for one in exported(study, tmp_path / "out") for reply in one["model_replies"]]
        assert all(reply["input_tokens"] > 64 and "/" not in reply["served_name"] for reply in replies)
        assert server.errors() == 0

        questions = dump(
            tmp_path / "q.json", [{"image": sample_photos()[-1].name, "question": "What drink?"}]
        )
        options = [
            "--images",
            sample_photos()[-1].parent,
            "--model",
            model["model"],
            "--base-url",
            model["base_url"],
        ]
        done = cli("predict", questions, "--out", tmp_path / "said.json", *options, PYTHONPATH=NO_TORCH)
        assert done.returncode == 0, done.stderr
        assert "coffee" in load(tmp_path / "said.json")[0]["answer"]
    assert not downloads.exists()
