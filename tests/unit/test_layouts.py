"""Published benchmarks' questions and media, as they come."""

import csv
import hashlib
import json

import pytest

import stumper
from stumper import InputError
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.layouts import LAYOUTS
from stumper._kinds.clips.formats.reading import reading_of
from stumper._kinds.clips.formats.video_qa import NO_GOLD
from stumper._kinds.clips.instances import StoredLines
from tests.helpers import cli, dump, load
from tests.layouts import ASKED, ROWS, lettered, rows_in, write_parquet, write_shards

IDS = {
    "tvqa": ["0", "1"],
    "next-qa": ["den_0", "den_1"],
    "video-mme": ["001-0", "001-1"],
    "longvideobench": ["den_0", "den_1"],
    "perception-test": ["den_0", "den_1"],
    "star": ["Seq_0", "Seq_1"],
    "egoschema": ["00000", "00001"],
    "avqa": ["0", "1"],
}
OWN = {"question": "Who?", "options": ["Ann", "Bo"], "answer": "B"}


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


WRITERS = {"json": dump, "parquet": write_parquet, "csv": write_csv}


def data_set(*roots, **reading):
    return DataSet(list(roots), reading_of(**reading))


def questions_of(*roots, **reading):
    [(_, questions)] = data_set(*roots, **reading).questions
    return questions


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("00:00:01,000 --> 00:00:02,000\n<font color='white'>Hello.</font>\n")


def said(data, scratch, clip="den"):
    stored = StoredLines.model_validate_json(data.sources(clip, scratch)["subtitles"].read_bytes())
    return [(line.start, line.end, line.text) for line in stored.lines]


def test_every_layout_has_rows_here():
    assert {layout.name for layout in LAYOUTS} == {*ROWS, "tvqa+"}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("layout", ROWS)
def test_each_layout_is_read_rightly(tmp_path, layout, form):
    questions = questions_of(WRITERS[form](tmp_path / f"q.{form}", rows_in(layout)))
    rows = questions.rows.values()
    # STAR is known by its objects, which CSV has only as text.
    assert questions.kind == layout or (layout, form) == ("star", "csv")
    assert questions.problems == []
    assert [(row.question, row.options, row.answer) for row in rows] == ASKED
    span = (1, 2) if layout in ("tvqa", "mvbench", "star") else (0, None)
    assert {(row.clip, row.start, row.end) for row in rows} == {("den", *span)}
    assert layout not in IDS or [row.id for row in rows] == IDS[layout]


@pytest.mark.parametrize("name", ["video_mme", "daily_omni", "long_video_bench"])
def test_the_reference_layouts_are_read_alike_as_json_and_parquet(reference, tmp_path, name):
    path = reference / f"layouts/{name}.json"
    rows = questions_of(path).rows
    assert questions_of(write_parquet(tmp_path / "q.parquet", load(path))).rows == rows
    assert [(row.clip, row.options[row.answer]) for row in rows.values()] == [
        ("friday", "A clock."),
        ("friday", "3."),
        ("friday", "Both “A hat” and “A telephone”."),
    ]


@pytest.mark.parametrize("hidden", [None, -1, "gone"])
@pytest.mark.parametrize(
    ("layout", "column"),
    [("egoschema", "answer"), ("longvideobench", "correct_choice"), ("perception-test", "answer_id")],
)
def test_a_test_split_is_known_without_its_answers(tmp_path, layout, column, hidden):
    rows = [
        {name: cell for name, cell in row.items() if cell != "gone"}
        for row in rows_in(layout, **{column: hidden})
    ]
    questions = questions_of(write_parquet(tmp_path / "q.parquet", rows))
    assert [(row.id, row.answer) for row in questions.rows.values()] == [(id, None) for id in IDS[layout]]
    assert [problem.reason for problem in questions.problems] == [NO_GOLD] * 2


def test_only_longvideobench_pads_its_options(tmp_path):
    padded = {f"option{place}": text for place, text in enumerate(["x", "y", "z", "N/A", "N/A"])}
    [row, _] = rows_in("longvideobench", **padded)
    del row["candidates"]
    assert stumper.check(write_parquet(tmp_path / "a.parquet", [row]))["first"]["options"] == ["x", "y", "z"]
    own = {"clip": "den", "question": "Who?", **padded, "option4": "", "answer": "D"}
    assert stumper.check(dump(tmp_path / "b.json", [own]))["first"]["options"] == ["x", "y", "z", "N/A"]


def test_the_hubs_object_of_lists_is_read_as_options(tmp_path):
    rows = rows_in("star", choices={"choice_id": [0, 1], "choice": ["x", "y"]}, answer="y")
    found = stumper.check(write_parquet(tmp_path / "q.parquet", rows))
    assert (found["kind"], found["first"]["options"], found["first"]["answer"]) == ("star", ["x", "y"], 1)


def test_ids_stay_what_they_were_while_letters_were_kept(tmp_path):
    options = lettered(["Ann", "Bo", "None of the above"])
    [row] = questions_of(
        dump(tmp_path / "q.json", [{"clip": "den", **OWN, "options": options}])
    ).rows.values()
    assert row.id == hashlib.sha256(json.dumps(["den", "Who?", options, 0, None]).encode()).hexdigest()[:12]
    rows = [{"video_name": "den", "question_id": "7", **OWN}]
    assert questions_of(dump(tmp_path / "own.json", rows)).rows[1].id == "7"


def test_how2qa_is_told_which_header_it_needs(tmp_path):
    path, row = tmp_path / "how2qa.csv", "den,[7.2:18.0],red,blue,green,What colour?,grey\n"
    path.write_text(row)
    with pytest.raises(InputError, match=r"How2QA.*Put the line (\S+) .*--column answer=option4") as raised:
        stumper.check(path)
    path.write_text(str(raised.value).split("the line ")[1].split()[0] + "\n" + row)
    [row] = questions_of(path, columns={"answer": "option4"}).rows.values()
    assert (row.start, row.end, row.options[row.answer]) == (7.2, 18, "grey")


def test_of_two_columns_the_one_with_files_names_the_clip(tmp_path):
    path = dump(tmp_path / "q.json", [{"video_id": "001", "video_name": "den", **OWN}])
    with pytest.raises(InputError, match=r"none of them.*--column clip=video_id or --column clip=video_name"):
        stumper.check(path)
    assert stumper.check(path, columns={"clip": "Video ID"})["first"]["clip"] == "001"
    touch(tmp_path, "videos/den.mp4")
    assert stumper.check(path)["first"]["clip"] == questions_of(tmp_path).rows[1].clip == "den"
    touch(tmp_path, "videos/001.mp4")
    with pytest.raises(InputError, match="more than one of them names files"):
        data_set(tmp_path)


def test_columns_that_agree_and_the_column_clip_need_no_files(tmp_path):
    rows = [{"video_id": "den", "video_path": "videos/den.mp4", **OWN}]
    assert stumper.check(dump(tmp_path / "a.json", rows))["problems"] == []
    found = stumper.check(dump(tmp_path / "b.json", [{"clip": "den", "video_id": "7", **OWN}]))
    assert found["first"]["clip"] == "den"
    assert "not by video_id" in found["problems"][0]["reason"]


def test_any_other_layout_is_read_by_naming_its_columns(tmp_path):
    row = {"film": "den", "prompt": "Who?", "x": "Ann", "y": "Bo", "key": "Bo", "from": 1, "to": 2, "n": 7}
    path = write_csv(tmp_path / "q.csv", [row])
    named = {"clip": "film", "question": "prompt", "options": "x, y", "answer": "key"}
    named |= {"start": "from", "end": "to", "id": "n"}
    questions = questions_of(path, columns=named)
    assert questions.problems == []
    assert questions.rows[2].model_dump() == {
        **{"id": "7", "clip": "den", "start": 1, "end": 2, "columns": {}},
        **OWN | {"answer": 1},
    }
    result = cli("check", path, *(f"--column={role}={name}" for role, name in named.items()), "--json")
    assert json.loads(result.stdout)["first"] == {"clip": "den", **OWN, "answer": 1}


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ({"columns": {"clip": "vidoe"}}, "--column clip=vidoe names no column"),
        ({"columns": {"film": "video_id"}}, "--column takes id, clip"),
        ({"columns": {"clip": " "}}, "needs a column's name"),
        ({"media": "video.mp4"}, "--media needs {clip}"),
        ({"media": "{clip}/{clip.__class__}"}, "no braces but"),
    ],
)
def test_a_slip_in_a_setting_is_refused(tmp_path, reading, message):
    path = dump(tmp_path / "q.json", rows_in("video-mme"))
    for read in (stumper.check, data_set):
        with pytest.raises(InputError, match=message):
            read(path, **reading)


def test_video_mme_takes_the_files_of_its_videoid(tmp_path):
    touch(tmp_path, "data/001.mp4", "data/den.mp4", "subtitle/den.srt")
    write_shards(tmp_path / "videomme", [rows_in("video-mme")])
    data = data_set(tmp_path)
    assert data.sources("den", tmp_path / "scratch")["video"] == tmp_path / "data/den.mp4"
    assert (said(data, tmp_path / "scratch"), data.problems) == ([(1, 2, "Hello.")], [])
    assert data.questions[0][1].rows[1].columns == {"video_id": "001", "duration": "short"}


def test_daily_omnis_files_are_found_among_their_parts_with_no_table(tmp_path):
    touch(tmp_path, *(f"den/den_{name}" for name in ("video.mp4", "video_0.mp4", "audio.wav", "audio_0.wav")))
    assert data_set(tmp_path).sources("den", tmp_path) == {
        "video": tmp_path / "den/den_video.mp4",
        "audio": tmp_path / "den/den_audio.wav",
    }


def test_a_pattern_is_looked_up_among_the_listed_files_alone(tmp_path):
    touch(tmp_path, "given/den/full.mp4", "given/den/full.wav", "given/hall/full.mp4", "outside/den.mp4")
    given = tmp_path / "given"
    assert data_set(given, media="{clip}/full.mp4").sources("den", tmp_path) == {
        "video": given / "den/full.mp4"
    }
    assert data_set(given, media="{clip}/full").sources("den", tmp_path).keys() == {"video", "audio"}
    for pattern in ("../outside/{clip}.mp4", f"{tmp_path}/outside/{{clip}}.mp4"):
        data = data_set(given, media=pattern)
        assert data.sources("den", tmp_path) == {}
        assert "no file is named like" in data.problems[0]["reason"]
    assert data_set(given, media="{clip}.mp4").sources("../outside/den", tmp_path) == {}
    path = dump(given / "q.json", [{"clip": clip, **OWN} for clip in ("den", "attic")])
    [problem] = stumper.check(path, media="{clip}/full.mp4")["problems"]
    assert problem["reason"] == "no video file is found for 1 of its 2 clips, such as attic"


CUES = [(90, 95, "Too early."), (100, 101.5, "Sit down."), (102, 103, "No.")]
JSON_SUBTITLES = {
    "timestamp": [{"timestamp": [start, end], "text": text} for start, end, text in CUES],
    "line": [
        {"start": f"00:01:{start - 60:06.3f}", "end": f"00:01:{end - 60:06.3f}", "line": text}
        for start, end, text in CUES
    ],
}


@pytest.mark.parametrize("form", JSON_SUBTITLES)
def test_longvideobenchs_subtitles_are_moved_to_the_clips_time(tmp_path, form):
    (tmp_path / "subtitles").mkdir()
    path = dump(tmp_path / "subtitles/whole_en.json", JSON_SUBTITLES[form])
    dump(tmp_path / "subtitles/silent_en.json", [])
    later = {"id": "x", "video_path": "hall.mp4", "starting_timestamp_for_subtitles": 102}
    dump(tmp_path / "lvb_val.json", [*rows_in("longvideobench"), rows_in("longvideobench", **later)[0]])
    data = data_set(tmp_path)
    assert said(data, tmp_path) == [(0, 1, "Sit down."), (1.5, 2.5, "No.")]
    assert said(data, tmp_path, "hall") == [(0, 1, "No.")]
    assert (len(data.questions), data.problems) == (1, [])
    assert stumper.check(path) == {"kind": "subtitles", "records": 3, "problems": []}


def test_a_json_cue_may_lack_its_end_and_a_bad_one_is_named(tmp_path):
    times = ([1, None], [3, 2], "soon", [4, 5])
    dump(tmp_path / "den_en.json", [{"timestamp": each, "text": "Hi."} for each in times])
    data = data_set(tmp_path)
    assert said(data, tmp_path) == [(1, 4, "Hi."), (4, 5, "Hi.")]
    assert [problem["row"] for problem in data.problems] == [2, 3]


def test_cinepiles_subtitles_come_from_its_table(tmp_path):
    data = data_set(write_parquet(tmp_path / "q.parquet", rows_in("cinepile")))
    assert [(start, text) for start, _, text in said(data, tmp_path)] == [(0, "Sit down."), (0, "No.")]


def test_mvbenchs_tasks_share_no_ids(tmp_path):
    for task in ("count", "order"):
        dump(tmp_path / f"{task}.json", rows_in("mvbench", video=f"{task}.mp4"))
    assert len({row.id for _, table in data_set(tmp_path).questions for row in table.rows.values()}) == 4


def test_other_questions_and_an_output_folder_can_be_passed_over(tmp_path):
    path = dump(tmp_path / "q.json", rows_in("avqa"))
    write_parquet(tmp_path / "out/q.parquet", rows_in("avqa"))
    (mark := tmp_path / "out/scores.journal").touch()
    data = DataSet([path, tmp_path], reading_of(), questions_in=path)
    assert (len(data.questions), data.has_other_questions) == (1, False)
    mark.unlink()
    data = DataSet([path, tmp_path], reading_of(), questions_in=path)
    assert (len(data.questions), data.has_other_questions) == (1, True)


def test_the_command_prints_the_first_question(tmp_path):
    printed = cli("check", dump(tmp_path / "q.json", rows_in("daily-omni"))).stdout
    assert "on the clip den: What is on the desk?\n  - A lamp.\n  - A cat.  (gold)\n" in printed


def test_clips_that_are_spelt_nearly_alike_get_a_note(tmp_path):
    found = stumper.check(
        dump(tmp_path / "q.json", [{"clip": clip, **OWN} for clip in ("den", "Den.", "hall")])
    )
    assert [(problem["row"], problem["left_out"]) for problem in found["problems"]] == [(2, False)]


def test_an_empty_json_file_holds_no_questions(tmp_path):
    path = dump(tmp_path / "q.json", [])
    assert (questions_of(path).rows, questions_of(path).problems) == ({}, [])
    with pytest.raises(InputError, match="holds no rows"):
        stumper.check(path)
