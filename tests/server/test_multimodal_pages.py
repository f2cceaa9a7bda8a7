"""Writing a multimodal question, in Chromium."""

import pytest
from playwright.sync_api import expect

import stumper
from tests.server.pages import MARKUP, keep_picture, look, open_dashboard, open_tab, part, press
from tests.studies.authors import Groups, lines
from tests.studies.viewers import cut, viewers, vote, write_data_set

pytestmark = pytest.mark.release


def test_in_chromium_the_real_model_calls_a_question_out_and_the_revised_one_is_exported(
    server, modality_study, writing_study, reference, visit, tmp_path
):
    [row] = [each for each in lines(reference / "clips/questions.jsonl") if each["qid"] == 4]
    write_data_set(tmp_path / "film", [row | {"ts": "11-21"}], media=False)
    source = modality_study(server, 0, rehearsal=True, votes=1, frames=4)
    source.add(tmp_path / "film", *(reference / "clips").glob("sintel*"))
    cut(source)
    vote(source, viewers(source, 1, "read")[0], "the gatekeepers'")
    study = writing_study(server, source=source)
    page = visit(study.invite(role="write")[0]["link"])
    expect(part(page, "easy-by")).to_have_text("Reading alone solves it.")
    page.wait_for_function("document.querySelector('video')?.videoWidth > 0")
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(10, abs=0.2)
    look(page, "multimodal-start")

    part(page, "edit").click()
    part(page, "check").click()
    expect(part(page, "verdict")).to_contain_text("eading")
    expect(page.locator("[data-mask=text] .called-out")).to_be_visible()
    expect(page.locator("[data-mask=image] .called-out")).to_have_count(0)
    look(page, "multimodal-called-out")
    expect(part(page, "unchanged")).to_be_visible()
    expect(part(page, "submit")).to_be_hidden()

    revised = [
        "Who is on screen when the words 'searching for someone' are said?",
        "a young woman with red hair",
        *("an old man with a beard", "a woman and an old man", "nobody, just a fire", MARKUP),
    ]
    for box, text in zip(
        page.locator("[data-part=writing] :is(textarea, input)").all(), revised, strict=True
    ):
        box.fill(text)
    expect(part(page, "submit")).to_be_hidden()
    page.reload()
    page.get_by_label("Right answer").press("Enter")
    expect(page.get_by_label("Wrong option 1")).to_be_focused()
    page.get_by_label("Wrong option 4").press("Enter")
    expect(part(page, "tries")).to_have_text("8 tries left")
    expect(page.locator("[data-mask=text] .called-out")).to_have_count(0)
    expect(part(page, "history")).to_contain_text(MARKUP)
    look(page, "multimodal-revised")
    part(page, "submit").click()
    expect(page.get_by_role("heading", name="No work is left")).to_be_visible()
    assert page.faults == []

    Groups(study, *revised[1:3]).keep()
    assert study.export(tmp_path / "out")["questions"] == 1
    checked = stumper.check(tmp_path / "out/questions.jsonl")
    assert (checked["kind"], checked["records"], checked["problems"]) == ("tvqa", 1, [])
    assert checked["first"]["options"][checked["first"]["answer"]] == "a young woman with red hair"
    [kept], [written] = lines(tmp_path / "out/questions.jsonl"), lines(tmp_path / "out/written.jsonl")
    assert (kept["vid_name"], kept["ts"], kept["q"], kept["simulated"]) == (
        "sintel_trailer",
        "11-21",
        revised[0],
        True,
    )
    assert kept[f"a{kept['answer_idx']}"] == revised[1]
    assert [each["is_edit"] for each in written["tries"]] == [True, False]
    assert {name: each["solvable"] for name, each in written["labels"].items()} == {
        "image": False,
        "text": False,
        "audio": False,
        "audio+image+text": True,
    }

    manager = open_dashboard(server, visit, study)
    keep_picture(manager, "multimodal-overview")
    for tab in ("Annotators", "Waiting", "Questions", "Checks", "Pay", "Models", "Report"):
        open_tab(manager, tab)
    press(manager, "Write the report")
    report = manager.frame_locator("iframe")
    expect(
        report.get_by_role("row", name="The originals on their scenes").get_by_role("cell").last
    ).to_contain_text("100.0")
    keep_picture(manager, "multimodal-report")
