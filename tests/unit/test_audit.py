"""`audit`, with a stand-in for a served model."""

import json
import random
import shlex
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

import stumper
from stumper import InputError, ServerError
from stumper._kinds.clips.formats.probabilities import read_probabilities
from tests.choosers import Chooser, generated, gold_by_question, knows, modalities_of, options_of, question_of
from tests.clips import write_clip
from tests.helpers import cli, dump, load, table
from tests.stand_in import KEY, StandIn, completion, error

NO_TORCH = Path(__file__).parents[1] / "server/no_torch"
SMALL = {"count": 4, "clips": 2}


@pytest.fixture
def audit(stand_in, tmp_path):
    def audit(model=None, **options):
        served, files = (
            stand_in.model(**model or {}),
            (tmp_path / name for name in ("bench.json", "clips", "out")),
        )
        return stumper.audit(*files, model=served, **{"frames": 2} | options)

    return audit


def scores(tmp_path):
    return list(map(json.loads, (tmp_path / "out/probabilities.jsonl").read_text().splitlines()))


def has_favourites(request):
    return random.Random(question_of(request)).choice(sorted(options_of(request)))


@pytest.mark.parametrize(
    "plant", [None, "longest_option", "shortest_option", "position", "question_overlap", "subtitle_overlap"]
)
def test_each_planted_shortcut_is_found_and_none_in_a_clean_set(stand_in, audit, tmp_path, plant):
    generated(tmp_path, count=32, clips=8, plant=plant)
    Chooser(stand_in, has_favourites, logprobs=True)
    found = audit(modalities="text")
    assert {shortcut["name"] for shortcut in found["shortcuts"]} == ({plant} if plant else set())
    assert (found["giveaways"], found["above_chance"], found["conclusions"]) == ([], False, [])
    assert any("draws no conclusion on modalities" in notice for notice in found["notices"])
    assert load(tmp_path / "out/cleaned/bench.json") == load(tmp_path / "bench.json")


def test_a_shortcut_in_one_category_is_found_there_even_outside_the_sample(stand_in, audit, tmp_path):
    generated(tmp_path, clips=6, plant="position", where=lambda row: row["task_type"] == "Counting")
    Chooser(stand_in, has_favourites, logprobs=True)
    found = audit(modalities="text", sample=5)
    assert [
        (one["name"], one["column"], one["value"], one["accuracy"]["questions"]) for one in found["shortcuts"]
    ] == [
        ("position", "", "", 96),
        ("position", "task_type", "Counting", 48),
    ]
    assert "Counting, taking the option in position 3 gets 100.0%" in found["shortcuts"][1]["detail"]
    assert (found["audited"], len(scores(tmp_path)), len(load(tmp_path / "out/cleaned/bench.json"))) == (
        5,
        5,
        5,
    )


@pytest.mark.parametrize("logprobs", [False, True])
def test_it_tells_what_each_modality_does_and_which_questions_give_themselves_away(
    stand_in, audit, tmp_path, logprobs
):
    rows = generated(tmp_path, count=16, clips=16)
    rows[0]["question"] = "=<script>alert(1)</script>?"
    dump(tmp_path / "bench.json", rows)
    easy = {row["question"] for row in rows[:4]}
    Chooser(
        stand_in,
        knows(rows, lambda request: request.images > 1 or question_of(request) in easy),
        logprobs=logprobs,
    )
    found = audit(modalities=["image", "text"])

    assert found["giveaways"] == ["q0", "q1", "q2", "q3"]
    assert load(tmp_path / "out/cleaned/bench.json") == rows[4:]
    accuracy = {shown: row["estimate"] for shown, row in found["accuracy"].items()}
    assert (accuracy["none"], accuracy["image"], accuracy["all"]) == (accuracy["text"], 1, 1)
    assert max(accuracy["one_frame"], accuracy["text"]) < 0.7
    assert "the frames alone answer some questions" in found["conclusions"][0]
    assert "subtitles alone" not in " ".join(found["conclusions"])
    assert ("gives no log-probabilities" in " ".join(found["notices"])) != logprobs
    # Four masks and one frame. With log-probabilities, only the question alone takes all four orders too.
    assert len(stand_in.asked) == 16 * (5 + 4 if logprobs else 5 * 4)
    assert found["usage"]["calls"] == len(stand_in.requests)

    assert load(tmp_path / "out/summary.json").items() < found.items()
    assert found["notices"][0].startswith("These are a model's findings")
    assert read_probabilities(tmp_path / "out/probabilities.jsonl").modalities == ["image", "text"]
    page = (tmp_path / "out/report.html").read_text()
    assert ("<script" in page, page.count("data:image/jpeg")) == (False, 16)
    assert table(tmp_path / "out/tables/giveaways.csv")[0]["question"].startswith("'=")
    assert {row["column"] for row in table(tmp_path / "out/tables/by_category.csv")} == {"task_type"}


def test_a_model_that_hears_gets_the_real_sound_and_only_what_each_mask_shows(stand_in, audit, tmp_path):
    rows = generated(tmp_path, count=1, clips=1)
    Chooser(stand_in, knows(rows, lambda request: modalities_of(request) >= {"audio", "image"}))
    assert "transcript" not in " ".join(audit()["notices"])
    [row] = scores(tmp_path)
    gold = {mask: shares[row["answer"]] for mask, shares in row["probabilities"].items()}
    assert {mask for mask in gold if gold[mask] == 1} == {"audio+image", "audio+image+text"}
    assert (len(gold), set(gold.values())) == (8, {0.25, 1})
    sounds = [request.sound for request in stand_in.asked if request.sound is not None]
    assert len(sounds) == 16
    assert all(len(sound) == pytest.approx(16000, abs=800) and sound.max() > 5000 for sound in sounds)


@pytest.mark.slow
@pytest.mark.parametrize("hears_seconds", [0, 30])
def test_sound_that_the_server_would_drop_or_cut_becomes_a_transcript(
    stand_in, audit, tmp_path, small_encoders, hears_seconds
):
    rows = generated(tmp_path, count=2, clips=2)
    write_clip(tmp_path / "clips/clip1.mp4", seconds=31)
    Chooser(stand_in, knows(rows), hears_seconds, logprobs=True)
    found = audit(modalities="audio", encoders=small_encoders)
    with_sound = [question_of(request) for request in stand_in.asked if request.sound is not None]
    assert with_sound == ([rows[0]["question"]] if hears_seconds else [])
    assert sum("A transcript" in request.text for request in stand_in.asked) == 2 - len(with_sound)
    assert ("did not show that it hears" in " ".join(found["notices"])) == (not hears_seconds)
    assert [omission["ids"] for omission in found["omitted"]] == ([["q1"]] if hears_seconds else [])


@pytest.mark.parametrize("cuts_in_silence", [False, True])
def test_long_subtitles_go_whole_or_else_by_retrieval_which_is_named(
    stand_in, audit, tmp_path, cuts_in_silence
):
    [row] = generated(tmp_path, count=1, clips=1)
    answer = f"{row['question']} It is {gold_by_question([row])[row['question']]}."
    lines = [f"Line {number} says nothing of note." for number in range(1500)] + [answer]
    cues = (f"00:00:00,100 --> 00:00:00,900\n{line}\n" for line in lines)
    (tmp_path / "clips/subtitle/clip0.srt").write_text("\n".join(cues))
    reads = knows([row], lambda request: answer in request.text)
    Chooser(stand_in, reads)
    assert audit(modalities="text")["omitted"] == []
    assert any(all(line in request.text for line in lines) for request in stand_in.asked)

    refusal = completion("A", usage=(2000, 1)) if cuts_in_silence else error(400, "The context is too long.")
    Chooser(stand_in, lambda request: refusal if len(request.text) > 8000 else reads(request))
    found = audit({"name": "small"}, modalities="text")
    assert found["accuracy"]["text"]["estimate"] == 1
    assert "all of the subtitles for 1 question (q0): only the passages nearest" in " ".join(found["notices"])


@pytest.mark.parametrize("most_images", [1, 4])
def test_a_server_that_takes_few_images_gets_the_frames_in_one(stand_in, audit, tmp_path, most_images):
    Chooser(stand_in, knows(generated(tmp_path, **SMALL)), most_images=most_images)
    found = audit(modalities="image", frames=5)
    assert found["accuracy"]["image"]["estimate"] == 1
    assert "side by side" in " ".join(found["notices"])


def test_what_is_missing_or_declined_is_counted_and_named(stand_in, audit, tmp_path):
    rows = generated(tmp_path, count=4, clips=4)
    for name in ("clip1.mp4", "subtitle/clip1.srt", "subtitle/clip2.srt"):
        (tmp_path / "clips" / name).unlink()
    (tmp_path / "clips/clip3.mp4").write_bytes(b"not a video")
    dump(tmp_path / "bench.json", [*rows, rows[0] | {"question_id": "bad", "options": ["A. one"]}])
    right = knows(rows)
    Chooser(
        stand_in, lambda request: right(request) or completion("I cannot see any video, so I cannot answer.")
    )
    found = audit(modalities="image,text")
    assert {shown: row["questions"] for shown, row in found["accuracy"].items()} == {
        **{"none": 3, "one_frame": 2, "image": 2, "text": 2, "all": 2}
    }
    assert found["accuracy"]["none"]["estimate"] == 0.25
    assert {one["part"]: one["ids"] for one in found["omitted"]} == {
        **{"question": ["q0", "q2", "q3"], "image": ["q3"], "text": ["q2"]}
    }
    said = " ".join(found["notices"])
    assert "clips were not found: 1 question" in said
    assert "could not be used: 1" in said
    assert "no video file is found for 1 of its 4 clips, such as clip1" in said


def test_it_stops_within_its_limits_and_resumes_without_paying_twice(stand_in, audit, tmp_path):
    rows = generated(tmp_path, **SMALL)
    Chooser(stand_in, knows(rows))
    priced = {"price": {"input": 1000, "output": 0}}
    found = audit(priced, modalities="image", max_calls=35)
    assert (found["audited"], "--max-calls" in found["unfinished"]) == (2, True)
    assert found["usage"]["calls"] == len(stand_in.requests) <= 35
    assert found["usage"]["cost"] == pytest.approx(found["usage"]["input_tokens"] / 1000)
    assert "--max-cost" in audit(priced, modalities="image", max_cost=found["usage"]["cost"])["unfinished"]
    assert len(stand_in.asked) == 24

    found = audit(priced, modalities="image")
    assert (found["audited"], found["unfinished"], len(stand_in.asked)) == (4, None, 48)
    assert found["usage"]["calls"] == len(stand_in.requests)
    # Another gold answer costs nothing. Another video does.
    dump(tmp_path / "bench.json", [rows[0] | {"answer": "B" if rows[0]["answer"] == "A" else "A"}, *rows[1:]])
    write_clip(tmp_path / "clips/clip1.mp4", seconds=2)
    assert audit(priced, modalities="image")["accuracy"]["image"]["estimate"] == 0.75
    assert len(stand_in.asked) == 72
    # What is known stays in the report, wherever the limit stops it.
    for clip in ("clip0", "clip1"):
        video = tmp_path / f"clips/{clip}.mp4"
        before = video.read_bytes()
        write_clip(video, seconds=3)
        assert audit(priced, modalities="image", max_calls=len(stand_in.requests) + 10)["audited"] == 2
        video.write_bytes(before)


def test_a_question_that_fails_costs_no_other_and_a_spent_quota_stops_it(stand_in, audit, tmp_path):
    rows = generated(tmp_path, **SMALL)
    right = knows(rows)
    Chooser(
        stand_in,
        lambda request: error(400, "Bad.") if rows[1]["question"] in request.text else right(request),
    )
    found = audit(modalities="image")
    assert (found["audited"], found["unfinished"][:15]) == (3, "on question q1,")
    Chooser(stand_in, lambda request: error(429, "Spent.", code="insufficient_quota"))
    before = len(stand_in.asked)
    with pytest.raises(ServerError, match="quota"):
        audit({"name": "other"}, modalities="image")
    assert len(stand_in.asked) - before <= 2


def test_the_command_needs_no_torch_and_keeps_the_key_to_itself(stand_in, tmp_path):
    Chooser(stand_in, knows(generated(tmp_path, **SMALL)))
    files = [tmp_path / "bench.json", tmp_path / "clips", "--out", out := tmp_path / "clips/my audit"]
    served = ["--model", "alpha", "--base-url", stand_in.url, "--key", "STUMPER_KEY_LAB", "--price", "2.5,10"]
    for more, code in ((["--max-calls", "90"], 1), ([], 0)):
        done = cli("audit", *files, *served, *more, STUMPER_KEY_LAB=KEY, PYTHONPATH=NO_TORCH)
        assert done.returncode == code, done.stderr
    assert shlex.split(done.stdout.splitlines()[-5]) == ["stumper", "create", str(out / "study.yaml")]
    assert (load(out / "summary.json")["problems"], load(out / "summary.json")["audited"]) == ([], 4)
    assert stand_in.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert not any(KEY.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_bad_input_is_named_before_the_model_is_called(stand_in, audit, tmp_path):
    rows = generated(tmp_path, **SMALL)
    questions, model = tmp_path / "bench.json", stand_in.model()
    for arguments, message in (
        ((tmp_path / "none.json", tmp_path / "clips", tmp_path / "out"), "none.json: no such file"),
        ((questions, tmp_path / "clips", tmp_path), "could be overwritten"),
        ((questions, tmp_path / "clips", tmp_path / "first.mp4"), "name a folder"),
        ((questions, tmp_path / "clips", tmp_path / "clips/subtitle"), "not an audit's"),
        (
            (questions, tmp_path / "first.mp4", tmp_path / "out"),
            "no video file is found for 2 of its 2 clips, such as clip0",
        ),
    ):
        with pytest.raises(InputError, match=message):
            stumper.audit(*arguments, model=model)
    for options, message in (
        ({"sample": 0}, "at least 1"),
        ({"max_cost": 1}, "needs a price"),
        ({"frames": 0}, "frames"),
    ):
        with pytest.raises(InputError, match=message):
            audit(**options)
    dump(questions, [row | {"answer": ""} for row in rows])
    with pytest.raises(InputError, match="no usable question with a gold answer"):
        audit()
    assert not stand_in.requests


def test_no_call_passes_the_limit_whatever_it_is_for(stand_in, audit, tmp_path):
    generated(tmp_path, **SMALL)
    Chooser(stand_in, lambda request: error(500, "Try again.", {"Retry-After": "0"}))
    with pytest.raises(InputError, match="the limit on its calls is reached"):
        audit(modalities="image", max_calls=2)
    assert len(stand_in.requests) == 2
    with pytest.raises(InputError, match="the limit on its calls is reached"):
        audit({"parameters": {"top_p": 1}}, modalities="image", max_calls=3)
    assert len(stand_in.requests) == 3
    with FileLock(tmp_path / "out/.lock"), pytest.raises(InputError, match="another audit is at work"):
        audit()


def test_a_reply_that_is_cut_off_is_not_kept_as_a_guess(stand_in, audit, tmp_path):
    right = knows(generated(tmp_path, **SMALL))
    cut_off = completion("<think>Hm", finish="length")
    Chooser(stand_in, lambda request: right(request) if request.body["max_tokens"] > 4000 else cut_off)
    with pytest.raises(ServerError, match="raise max_tokens"):
        audit(modalities="image")
    assert audit({"parameters": {"max_tokens": 8000}}, modalities="image")["accuracy"]["all"]["estimate"] == 1


def test_a_passing_fault_in_a_trial_changes_no_method(stand_in, audit, tmp_path):
    Chooser(stand_in, knows(generated(tmp_path, **SMALL)))
    proves = stand_in.proves
    stand_in.proves = lambda request: proves(request) if request.sound is None else error(502, "Bad gateway")
    with pytest.raises(InputError, match="its gateway gets no answer"):
        audit(modalities="audio")
    stand_in.proves = lambda request: "Well, that depends."
    with pytest.raises(InputError, match="does not answer with a letter"):
        audit(modalities="text")
    assert not stand_in.asked


def test_another_servers_answers_are_not_reused_and_an_edited_study_file_stays(stand_in, audit, tmp_path):
    rows = generated(tmp_path, **SMALL)
    Chooser(stand_in, lambda request: None)
    assert audit(modalities="image", sample=2)["accuracy"]["all"]["estimate"] == 0.25
    with StandIn() as other:
        Chooser(other, knows(rows))
        assert audit({"base_url": other.url}, modalities="image")["accuracy"]["all"]["estimate"] == 1
    study = tmp_path / "out/study.yaml"
    assert "sample_size: 4" in study.read_text()
    study.write_text(edited := study.read_text() + "consent: Please read this.\n")
    audit(modalities="image", sample=1)
    assert study.read_text() == edited


def test_copies_of_an_option_are_one_answer_and_a_second_gold_column_is_no_category(
    stand_in, audit, tmp_path
):
    rows = generated(tmp_path, count=24, clips=4)
    for number, row in enumerate(rows):
        texts = [option[3:] for option in row["options"]]
        texts[("ABCD".index(row["answer"]) + 1 + number % 3) % 4] = texts["ABCD".index(row["answer"])]
        row |= {"options": list(map("{}. {}".format, "ABCD", texts)), "gt_option": row["answer"]}
    dump(tmp_path / "bench.json", rows)
    (tmp_path / "clips/subtitle/clip0.srt").write_text("No cue.")
    Chooser(stand_in, knows(rows, lambda request: True))
    found = audit(modalities="text")
    assert (found["accuracy"]["none"]["estimate"], found["accuracy"]["none"]["chance"]) == pytest.approx(
        (1, 1 / 3)
    )
    assert (len(found["giveaways"]), found["cleaned"]) == (24, [])
    assert {row["column"] for row in table(tmp_path / "out/tables/shortcuts.csv")} == {
        "",
        "task_type",
        "video_id",
    }
    assert "subtitle/clip0.srt: not SRT" in found["problems"][-1]["reason"]
    assert "found only if it gets about 67% of them right" in " ".join(found["notices"])
    assert not any(
        str(tmp_path) in (tmp_path / "out" / name).read_text() for name in ("report.html", "summary.json")
    )


def test_nothing_is_concluded_from_what_the_model_would_not_answer(stand_in, audit, tmp_path):
    reads = knows(generated(tmp_path, count=12, clips=12), modalities_of)
    Chooser(stand_in, lambda request: reads(request) or completion("I cannot see the video."))
    found = audit(modalities="text")
    assert (found["above_chance"], found["conclusions"]) == (True, [])
    assert "With the question alone, the model would not choose on 100%" in " ".join(found["notices"])


def test_a_whole_download_is_audited_once_whatever_else_it_holds(stand_in, tmp_path):
    rows = generated(tmp_path, **SMALL)
    Chooser(stand_in, knows(rows))
    dump(tmp_path / "a_test_split.json", [row | {"answer": None} for row in rows])
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "test-00000-of-00002.parquet")
    for out in ("first", "second"):
        found = stumper.audit(tmp_path, tmp_path, tmp_path / out, model=stand_in.model(), modalities="text")
        assert (found["questions"], found["audited"]) == (4, 4)
        assert [Path(path).name for path in found["cleaned"]] == ["bench.json", "test-00000-of-00002.parquet"]
        assert not any(problem["left_out"] for problem in found["problems"])
    assert "only 1 of the 2 shards" in (tmp_path / "second/report.html").read_text()
    assert "a_test_split" not in " ".join(found["commands"])
    assert stumper.check(tmp_path)["records"] == 12


def test_each_question_gets_only_the_subtitles_of_its_own_clip_and_span(stand_in, audit, tmp_path):
    rows = generated(tmp_path, count=3, clips=1)
    Chooser(stand_in, lambda request: None, logprobs=True)

    def read(rows, **options):
        dump(tmp_path / "bench.json", rows)
        before, found = len(stand_in.asked), audit(modalities="text", **options)
        return {
            request.text.split("\n\n")[0] for request in stand_in.asked[before:] if modalities_of(request)
        }, found

    cue = "00:00:{0:02},100 --> 00:00:{0:02},900\nSecond {0}.\n\n".format
    (subtitles := tmp_path / "clips/subtitle/clip0.srt").write_text(cue(0) + cue(30))
    assert read(rows)[0] == {"The video's subtitles:\nSecond 0."}
    subtitles.unlink()
    spans = [
        row | {"start": at / 4, "end": (at + 1) / 4, "said": f"Part {at}."} for at, row in enumerate(rows)
    ]
    assert read(spans, columns={"subtitles": "said"})[0] == {
        f"The video's subtitles:\nPart {at}." for at in range(3)
    }
    with pytest.raises(InputError, match="no subtitles file is found"):
        read([row | {"said": row["question"]} for row in rows], columns={"subtitles": "said"})
