"""An audit's report in a browser, and audits with real models."""

from pathlib import Path

import pytest

import stumper
from stumper._kinds.clips.formats.probabilities import read_probabilities
from stumper._ops.demo.modality import CLIPS
from tests.choosers import Chooser, generated, knows, question_of
from tests.helpers import cli, dump, load
from tests.server.pages import keep_picture, serious_faults


def test_the_report_shows_its_findings_as_text_on_any_screen(chromium, stand_in, tmp_path):
    rows = generated(
        tmp_path, 32, 16, plant="longest_option", where=lambda row: row["task_type"] == "Counting"
    )
    rows[0]["question"] = "<img src=x onerror=alert(1)>" + "w" * 200 + "?"
    dump(tmp_path / "bench.json", rows)
    easy = {row["question"] for row in rows[:5]}
    Chooser(
        stand_in, knows(rows, lambda request: request.images or question_of(request) in easy), logprobs=True
    )
    files = (tmp_path / name for name in ("bench.json", "clips", "out"))
    found = stumper.audit(*files, model=stand_in.model(), modalities="image,text", frames=2)
    page, requests = chromium.new_page(bypass_csp=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path(found["report"]).as_uri())
    assert page.locator(".question b").first.inner_text() == rows[0]["question"]
    assert (
        page.evaluate(
            "[...document.querySelectorAll('.frames img')].filter((one) => one.naturalWidth).length"
        )
        == 20
    )
    assert page.locator("tr.own th").all_inner_texts() == [
        "The longest option",
        "The model's choice with no clip",
    ]
    gains = page.locator("h2:text('What each modality adds') ~ .scroll").first
    assert gains.locator("td:nth-of-type(3)").all_inner_texts() == ["yes", "no", "yes", "no", "yes", "no"]
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    for width in (360, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert serious_faults(page) == []
        keep_picture(page, f"audit-{width}")
    page.close()


@pytest.mark.release
def test_the_local_model_audits_real_clips(reference, tmp_path):
    clips = reference / "clips"
    done = cli("audit", clips / "questions.jsonl", clips, "--out", tmp_path, "--frames", 3, timeout=1500)
    assert done.returncode == 0, done.stderr
    found = load(tmp_path / "summary.json")
    assert (found["audited"], found["above_chance"], found["giveaways"]) == (10, True, [])
    assert read_probabilities(tmp_path / "probabilities.jsonl").modalities == ["audio", "image", "text"]


@pytest.mark.release
def test_transformers_serve_gets_frames_and_a_transcript_and_votes(
    transformers_serve, small_encoders, tmp_path
):
    options = {"model": transformers_serve, "frames": 1, "sample": 1, "encoders": small_encoders}
    found = stumper.audit(CLIPS / "questions.jsonl", CLIPS, tmp_path, **options)
    assert (found["audited"], found["unfinished"]) == (1, None)
    assert found["usage"]["calls"] > 45
    said = " ".join(found["notices"])
    assert "did not show that it hears" in said
    assert "gives no log-probabilities" in said
    # Each reply was read as a choice, and half of the calls had a frame of 64 tokens.
    assert found["omitted"] == []
    assert found["usage"]["input_tokens"] > 25 * 64 + 45 * 50
