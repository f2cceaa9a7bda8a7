"""Steering, curating and exporting a study from the dashboard, and what annotators see of it, in Chromium."""

import re
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from stumper import InputError
from stumper._ops.demo.photos import sample_photos
from tests.helpers import load, pictures, table
from tests.server.pages import (
    MARKUP,
    give_verdict,
    inspect,
    keep_picture,
    open_dashboard,
    open_tab,
    part,
    press,
    type_into,
)
from tests.studies.authors import Groups, write
from tests.studies.browser import Browser
from tests.studies.paid import verify_all
from tests.studies.people import catch_up, people, stump
from tests.studies.viewers import viewers, work_through

SCRIPTS = "<script>alert(1)</script> <img src=x onerror=alert(2)> [Click](javascript:alert(3))"


def expect_step(page, code):
    expect(part(page, "next-step")).to_have_attribute("data-step", code)


def invite(page, name, role):
    page.get_by_label("Or their names").fill(name)
    page.get_by_label("Role").select_option(role)
    page.get_by_role("button", name="Invite").click()
    expect(part(page, "message")).to_contain_text(f"{name}: http")
    return re.search(rf"{name}: (\S+)", part(page, "message").inner_text())[1]


def download(page, folder):
    """Waits for what a worker is writing, and returns the one folder in it."""
    with page.expect_download() as downloaded:
        page.get_by_role("link", name="Download").click(timeout=120_000)
    with ZipFile(downloaded.value.path()) as archive:
        archive.extractall(folder)
    [unpacked] = folder.iterdir()
    return unpacked


def preview(page, stage):
    """From the Setup tab."""
    page.get_by_role("link", name=f"Preview {stage}", exact=True).click()
    expect(part(page, "preview")).to_be_visible()


def leave_preview(page):
    page.get_by_role("link", name="Back to the dashboard").click()


def work_stored(server):
    """The rows that only people's work adds. Others change here whenever an earlier test's lease runs out."""
    ours = ("annotator", "exposure", "vote", "crowd_trial", "adversarial_attempt")
    tables = ("task_completion", "tasks_annotationdraft", *(f"stumper_{name}" for name in ours))
    return {name: server.sql(f"SELECT id FROM {name} ORDER BY id") for name in tables}


def test_a_manager_takes_a_rehearsal_from_empty_to_exported(server, new_study, visit, tmp_path):
    errors = server.errors()
    study = new_study(server, images=0, rehearsal=True, writers=1, verifiers=1, target=10)
    page = open_dashboard(server, visit, study)
    expect_step(page, "add")

    (photos := tmp_path / "photos").mkdir()
    for photo in sample_photos():
        (photos / photo.name).symlink_to(photo)
    rows = [f"{photo.name},{'indoors' if at % 2 else 'outdoors'}" for at, photo in enumerate(sample_photos())]
    (photos / "images.csv").write_text("\n".join(["image,place", *rows]))
    study.add(photos)
    page.reload()
    expect_step(page, "invite")
    writers_link, verifiers_link = invite(page, "Kim", "write"), invite(page, "Lee", "verify")
    expect(part(page, "message")).to_contain_text(writers_link)
    keep_picture(page, "steering-invited")

    writer, verifier = Browser(writers_link), Browser(verifiers_link)
    for question in ("What flies?", "A bad question?", "What is on the string?"):
        stump(study, writer, question)
    verify_all(study, verifier)
    catch_up(study)
    page.reload()
    expect(part(page, "goal")).to_have_text("3 of 10")

    press(page, "Pause the study")
    expect_step(page, "resume")
    writers_page = visit(writers_link)
    expect(writers_page.get_by_role("heading")).to_have_text("The researcher has paused this study")
    press(page, "Resume")
    writers_page.get_by_role("link", name="Start the next task").click()
    expect(writers_page.get_by_role("button", name="Skip this task")).to_be_visible()

    open_tab(page, "Questions")
    expect(page.locator("article:visible")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("bad")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    expect(page.locator("article h3:visible")).to_have_text(["A bad question?"])
    page.keyboard.press("j")
    page.keyboard.press("a")
    expect(page.locator("ul.answers")).to_contain_text("Lee")
    with page.expect_event("load"):
        page.keyboard.press("d")
    expect(page.locator("article .badge").first).to_have_text("dropped")
    expect(page.locator("article")).to_be_focused()
    inspect(page, "steering-dropped")

    open_tab(page, "Overview")
    expect(part(page, "goal")).to_have_text("2 of 10")
    press(page, "Stop the study")
    expect(part(page, "message")).to_have_text("Tasks in progress, which can still be finished: 1.")
    writers_page.get_by_role("button", name="Skip this task").click()
    expect(writers_page.get_by_role("heading")).to_have_text("The researcher has stopped this study")
    expect_step(page, "export")
    inspect(page, "steering-stopped")

    press(page, "Export")
    export = download(page, tmp_path / "export")
    inspect(page, "steering-export")
    by_file = {
        path.name: [row["question"] for row in load(path)["questions"]]
        for path in export.glob("round*/*_questions.json")
    }
    assert [name for name, listed in by_file.items() if "A bad question?" in listed] == [
        "dropped_questions.json"
    ]
    assert sum(map(len, by_file.values())) == 3

    page.get_by_label("Creator").fill("The Kite Lab")
    page.get_by_label("URL").fill("https://kites.invalid/data")
    press(page, "Write the data set")
    data_set = download(page, tmp_path / "public")
    metadata = load(data_set / "croissant.json")
    assert (metadata["creator"]["name"], metadata["url"]) == ("The Kite Lab", "https://kites.invalid/data")

    page.get_by_label("Break it down by").select_option("place")
    press(page, "Write the report")
    rows = table(download(page, tmp_path / "report") / "tables/by_column.csv")
    assert {(row["column"], row["value"]) for row in rows} == {("place", "indoors"), ("place", "outdoors")}
    assert (page.faults, writers_page.faults, server.errors()) == ([], [], errors)


def test_a_manager_adds_limits_pages_corrects_withdraws_and_deletes(server, new_study, visit, tmp_path):
    study = new_study(server, images=0, writers=1, verifiers=1, pay={"reward": 2})
    page = open_dashboard(server, visit, study)
    with page.expect_event("load", timeout=120_000):
        page.get_by_label("Add images").set_input_files(sorted(pictures(tmp_path / "photos", 21).iterdir()))
    expect_step(page, "invite")
    open_tab(page, "Setup")
    page.get_by_label("Target").fill("30")
    page.get_by_label("Budget").fill("12.5")
    press(page, "Save the limits")
    assert (study.status()["goal"]["target"], study.status()["spending"]["budget"]) == (30, 12.5)

    [writer], [verifier] = people(study, 1, "write"), people(study, 1, "verify")
    for number in range(21):
        stump(study, writer, f"What is number {number}?")
    verify_all(study, verifier)
    open_tab(page, "Questions")
    for key, count in (("n", 1), ("p", 20), ("n", 1)):
        expect(page.locator("article").first).to_be_visible()
        with page.expect_event("load"):
            page.keyboard.press(key)
        expect(page.locator("article:visible")).to_have_count(count)

    def oldest():
        [found] = study.questions(search="number 0?")
        return found["label"], found["status"]

    before = oldest()
    page.get_by_label("The right answer").fill("glider")
    press(page, "Correct")
    assert oldest() == ("glider", "confirmed")
    press(page, "Undo the correction")
    assert oldest() == before
    press(page, "Withdraw the image")
    assert study.status()["edits"]["images_withdrawn"] == 1
    press(page, "Undo")
    assert oldest() == before

    open_tab(page, "Setup")
    press(page, "Delete the study")
    expect(page).to_have_url(re.compile("/stumper/dashboard/$"))
    with pytest.raises(InputError, match="no study named"):
        study.status()
    assert page.faults == []


def test_instructions_come_before_the_first_task_and_a_preview_stores_nothing(server, new_study, visit):
    study = new_study(server, images=2, writers=1)
    page = open_dashboard(server, visit, study)
    open_tab(page, "Setup")
    page.get_by_role("textbox", name="write").fill(f"Ask about **birds**.\n\n- not cats\n\n{SCRIPTS}")
    press(page, "Save the instructions")
    page.get_by_label("Question", exact=True).fill(MARKUP)
    page.get_by_label("Why").fill("It needs the picture.")
    page.get_by_label("Picture").set_input_files(sample_photos()[1])
    press(page, "Add the example")
    expect(page.locator("article")).to_contain_text(MARKUP)
    inspect(page, "steering-setup")

    before = work_stored(server)
    preview(page, "write")
    page.get_by_role("button", name="Go to the task").click()
    type_into(page, "Your question", "What bird is it?\n")
    give_verdict(page, "2")
    type_into(page, "What is the right answer?", "a gull")
    leave_preview(page)
    for stage in [each["stage"] for each in study.preview()][1:]:
        preview(page, stage)
        keep_picture(page, f"steering-preview-{stage}")
        leave_preview(page)
    assert work_stored(server) == before

    writer = visit(study.invite(role="write")[0]["link"])
    told = writer.get_by_role("dialog")
    expect(told.locator("strong")).to_have_text("birds")
    expect(told).to_contain_text(SCRIPTS)
    expect(told).to_contain_text(MARKUP)
    expect(told.locator("script, a, [onerror]")).to_have_count(0)
    writer.wait_for_function("document.querySelector('dialog img').naturalWidth > 0")
    inspect(writer, "steering-instructions")
    writer.keyboard.press("Escape")
    type_into(writer, "Your question", "Which bird")
    writer.get_by_role("button", name="Instructions").click()
    expect(told.locator("strong")).to_be_visible()
    writer.get_by_role("button", name="Go to the task").click()
    expect(writer.get_by_label("Your question")).to_have_value("Which bird")
    assert (page.faults, writer.faults) == ([], [])


def test_the_overview_stops_asking_for_people_once_they_are_invited(server, new_study, visit):
    study = new_study(server, images=1, writers=2, verifiers=1)
    study.invite(role="write"), study.invite(role="verify")
    page = open_dashboard(server, visit, study)
    too_few = page.locator("p.warning", has_text="Too few people to write")
    expect(too_few).to_have_count(1)
    expect(part(page, "next-step")).to_contain_text("starved of people")
    link = invite(page, "Kim", "write")
    expect(too_few).to_have_count(0)
    expect(part(page, "next-step")).to_contain_text("has enough people")
    invite(page, "Lee", "verify")
    expect(part(page, "message")).to_contain_text(link)
    assert page.faults == []


def test_a_data_set_that_cannot_be_written_yet_is_no_failure_of_the_study(server, new_study, visit):
    page = open_dashboard(server, visit, new_study(server))
    open_tab(page, "Export")
    press(page, "Write the data set")
    expect(page.locator("p.warning")).to_contain_text("has no labelled question")
    open_tab(page, "Overview")
    expect_step(page, "invite")


def test_the_kinds_with_clips_have_the_same_pages(server, writing_study, visit):
    errors = server.errors()
    written = writing_study(server, scenes=2)
    source = server.client.study(written.settings["source"])
    for group in ("look", "read"):
        work_through(source, *viewers(source, 1, group))
    write(written, *viewers(written, 1, "write"))
    Groups(written).keep()

    page = open_dashboard(server, visit, source)
    for study, kind, questions in ((source, "modality", 2), (written, "multimodal", 1)):
        page.get_by_role("link", name="All studies").click()
        page.get_by_role("link", name=study.name, exact=True).click()
        expect(part(page, "next-step")).to_be_visible()
        keep_picture(page, f"steering-{kind}-overview")
        for tab in ("Questions", "Export", "Setup"):
            open_tab(page, tab)
            expect(page.locator("[data-question]")).to_have_count(questions if tab == "Questions" else 0)
            keep_picture(page, f"steering-{kind}-{tab.lower()}")
        before = work_stored(server)
        for stage in [each["stage"] for each in study.preview()]:
            preview(page, stage)
            keep_picture(page, f"steering-{kind}-preview-{stage}")
            leave_preview(page)
        assert work_stored(server) == before
    assert (page.faults, server.errors()) == ([], errors)
