"""Benchmarks go into a study as they are published."""

import hashlib
import json

from stumper._kinds.clips import api
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.instances import Line, stored_lines
from stumper._kinds.clips.upload import send_clips
from stumper._kinds.modality import api as modality
from tests.clips import write_clip
from tests.helpers import dump
from tests.layouts import hub_image, lettered, rows_in, write_parquet, write_shards
from tests.studies.viewers import cut, tables


def sources(study, which="all"):
    return {clip["name"]: clip["sources"] for clip in study._remote.pages(api.CLIPS, which=which)}


def test_longvideobench_goes_in_and_its_clips_may_come_later_without_the_table(
    server, modality_study, tmp_path
):
    study, rows = modality_study(server, 0), rows_in("longvideobench")
    write_shards(tmp_path / "questions", [rows[:1], rows[1:]], "validation")
    printed = server.cli("add", study.name, tmp_path / "questions").stdout
    assert "Read 2 questions from validation-*.parquet.\nThe first question, on the clip den" in printed

    (clips := tmp_path / "clips").mkdir()
    write_clip(clips / "den.mp4", seconds=2)
    dump(clips / "whole_en.json", [{"timestamp": [101, 102], "text": "Sit down."}])
    result = study.add(clips)
    assert (result["clips"]["sent"], result["problems"]) == (1, [])
    shifted = stored_lines([Line(start=0.5, end=1.5, speaker="", text="Sit down.")])
    assert sources(study)["den"]["subtitles"] == hashlib.sha256(shifted).hexdigest()
    assert cut(study)["absent"] == []
    assert {id: row["answer"] for id, row in tables(study, tmp_path / "out")["instances"].items()} == {
        "den_0": 1,
        "den_1": 2,
    }
    again = study.add(tmp_path / "questions", clips)
    assert (again["duplicates"], again["clips"]["sent"]) == (2, 0)


def test_inline_subtitles_are_kept_for_the_clips_outside_the_sample(server, modality_study, tmp_path):
    study = modality_study(server, 0, sample_size=1)
    study.add(write_parquet(tmp_path / "q.parquet", [rows_in("cinepile", videoID=clip)[0] for clip in "abc"]))
    assert [list(kinds) for kinds in sources(study).values()] == [["subtitles"]] * 3


def test_named_columns_and_patterns_serve_questions_and_checks(server, modality_study, tmp_path):
    study, row = (
        modality_study(server, 0),
        {"film": "den", "question": "Who?", "options": ["Ann", "Bo"], "answer": "A"},
    )
    for clip in ("den", "hall", "attic"):
        (tmp_path / "clips" / clip).mkdir(parents=True)
        write_clip(tmp_path / "clips" / clip / "full.mp4", seconds=1)
    how = [tmp_path / "clips", "--column", "clip=film", "--media", "{clip}/full.mp4", "--json"]
    result = json.loads(server.cli("add", study.name, dump(tmp_path / "q.json", [row]), *how).stdout)
    assert (result["clips"]["sent"], result["first"]["clip"]) == (1, "den")

    study.add(dump(tmp_path / "more.json", [{**row, "film": "attic"}]), columns={"clip": "film"})
    data = DataSet([tmp_path / "clips"], Reading(media=["{clip}/full"]), with_questions=False)
    assert send_clips(study._remote, data, lambda done, total: None, "all")["without_files"] == []

    checks = dump(tmp_path / "checks.json", [{**row, "film": "hall", "solved_by": "image"}])
    assert json.loads(server.cli("checks", "add", study.name, checks, *how).stdout)["added"] == 1
    assert list(sources(study, "checks")["hall"]) == ["video"]


def test_a_question_stored_with_its_letters_is_changed_and_not_repeated(server, modality_study, tmp_path):
    study, options = modality_study(server, 0), lettered(["Ann", "Bo", "None of the above"])
    row = {"clip": "den", "question": "Who?", "options": options}
    id = hashlib.sha256(json.dumps([*row.values(), 0, None]).encode()).hexdigest()[:12]
    stored = {**row, "id": id, "answer": 1, "start": 0, "end": None, "columns": {}}
    modality.ADD_QUESTIONS.call(study._remote, {"file": "q.json", "rows": {1: stored}})
    result = study.add(dump(tmp_path / "q.json", [{**row, "answer": "B"}]))
    assert (result["added"], result["changed"], result["questions"]) == (0, 1, 1)


def test_an_adversarial_study_takes_the_images_inside_parquet(server, new_study, tmp_path):
    study = new_study(server, 0)
    images = [hub_image(1, "../a.png"), hub_image(1, "../a.png"), hub_image(2, "a.png"), hub_image(3), None]
    rows = [{"image": image, "question": "What?"} for image in images]
    write_shards(tmp_path / "hub", [rows[:3], rows[3:]])
    (tmp_path / "hub/cut.parquet").write_bytes(b"PAR1")
    write_parquet(tmp_path / "hub/credits.parquet", [{"image": "a.png", "author": "Ann"}])
    result = study.add(tmp_path / "hub")
    assert (result["added"], result["duplicates"], result["described"]) == (3, 1, 1)
    assert [each["file"] for each in result["unreadable"]] == ["cut.parquet", "row 5"]
    assert study.add(tmp_path / "hub")["added"] == 0
