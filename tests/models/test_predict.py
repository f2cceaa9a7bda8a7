import json

import pytest
from PIL import Image

import stumper
from stumper import InputError
from tests.helpers import cli, dump, load
from tests.layouts import hub_image, write_parquet, write_shards


@pytest.fixture
def photos(tmp_path):
    for name, colour in {
        "val2014/COCO_val2014_000000000025.jpg": "red",
        "000000000071.png": "blue",
        "a/café.png": "black",
        "a/twin.png": "white",
        "b/twin.png": "yellow",
    }.items():
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (20, 20), colour).save(path)
    (tmp_path / "photos/000000000071.txt").write_text("a label file")
    return tmp_path / "photos"


def questions(tmp_path, *rows):
    rows = [{"question_id": number, "question": "What colour?", **row} for number, row in enumerate(rows)]
    return dump(tmp_path / "questions.json", {"questions": rows})


def test_the_command_finds_images_by_coco_number_or_name(photos, example_plugin, tmp_path):
    file = questions(
        tmp_path,
        {"image_id": 71},
        {"image_id": 25, "question_id": "007"},
        {"image": "cafe\u0301.png"},
        {"file_name": "photos\\b\\twin.png"},
    )
    arguments = [
        "--images",
        photos,
        "--model",
        "nearest-colour",
        "--out",
        tmp_path / "new/out.json",
        "--json",
    ]
    result = cli("predict", file, *arguments, PYTHONPATH=example_plugin)
    assert json.loads(result.stdout)["answers"] == 4, result.stderr
    assert load(tmp_path / "new/out.json") == [
        {"question_id": key, "answer": answer}
        for key, answer in [(0, "blue"), ("007", "red"), (2, "black"), (3, "yellow")]
    ]
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["out.json"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"image_id": 9}, "there is no image 9"),
        ({"image": "../outside.png"}, "there is no image"),
        ({"image": "twin.png"}, "could be a/twin.png or b/twin.png"),
        ({}, "neither 'image' nor 'image_id'"),
        ({"image_id": 25, "question": " "}, "a question has 1 to"),
    ],
)
def test_a_bad_row_is_named_before_any_model_loads(photos, tmp_path, row, cause):
    Image.new("RGB", (20, 20)).save(tmp_path / "outside.png")
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        stumper.predict(
            questions(tmp_path, {"image_id": 25}, row), photos, tmp_path / "out.json", model="./none"
        )


def test_a_wrong_model_device_or_target_leaves_nothing_behind(photos, own_model, tmp_path):
    file, out = questions(tmp_path, {"image_id": 25}), tmp_path / "out.json"
    for target, options, cause in [
        (out, {"model": "./none"}, "no such folder"),
        (out, {"model": own_model, "device": "gpu"}, "the device must be"),
        (out, {"model": own_model, "device": "cuda:99"}, "no device cuda:99"),
        (file, {"model": own_model}, "this is the input"),
        (file / "out.json", {"model": own_model}, "out.json: "),
    ]:
        with pytest.raises(InputError, match=cause):
            stumper.predict(file, photos, target, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photos", "questions.json"]


def test_a_damaged_image_loses_no_other_answer(photos, own_model, tmp_path, monkeypatch):
    from nearest_colour import NearestColour

    file = questions(tmp_path, {"image_id": 71}, {"image_id": 25}, {"image": "a/twin.png"})
    out, asked = tmp_path / "out.json", []
    (photos / "000000000071.png").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"row 1: .*71.png: not a JPEG.* 1 of 3 questions have no answer"):
        stumper.predict(file, photos, out, model=own_model)
    assert not out.exists()

    with out.with_name("out.json.unfinished").open("a") as journal:
        journal.write('\n[1, "cut sh')
    Image.new("RGB", (20, 20), "blue").save(photos / "000000000071.png")
    Image.new("RGB", (20, 20), "green").save(photos / "a/twin.png")
    stock = NearestColour._name
    monkeypatch.setattr(NearestColour, "_name", lambda *given: asked.append(stock(*given)) or asked[-1])
    progress = []
    stumper.predict(file, photos, out, model=own_model, progress=lambda *counts: progress.append(counts))
    assert (progress[0], progress[-1]) == ((0, 3), (3, 3))
    assert [row["answer"] for row in load(out)] == ["blue", "red", "green"]
    assert "red" not in asked


def test_a_model_that_keeps_failing_stops_the_run_and_its_traceback_goes_to_a_file(
    photos, own_model, tmp_path, monkeypatch
):
    from nearest_colour import NearestColour

    stock, asked = NearestColour._name, set()

    def name(self, pixels, question):
        asked.add(question)
        return {}["gone"] if question.isdigit() else stock(self, pixels, question)

    monkeypatch.setattr(NearestColour, "_name", name)
    file = questions(tmp_path, *({"image_id": 25, "question": str(number)} for number in range(200)))
    with pytest.raises(
        stumper.ServerError, match=r"row 1: .*KeyError.* 200 of 200 .*The log is .*out.json.log"
    ):
        stumper.predict(file, photos, tmp_path / "out.json", model=own_model)
    assert "KeyError: 'gone'" in (tmp_path / "out.json.log").read_text()
    assert len(asked) < 50


def test_the_command_takes_images_from_the_hubs_parquet(example_plugin, tmp_path):
    rows = [
        {
            "image": hub_image(Image.new("RGB", (20, 20), colour), "../x.png"),
            "question": "What colour?",
            "question_id": id,
        }
        for id, colour in ((7, "red"), (8, "blue"), (9, "red"))
    ]
    for source in (
        write_parquet(tmp_path / "q.parquet", rows),
        write_shards(tmp_path / "val", [rows[:1], rows[1:]], "val"),
    ):
        result = cli(
            "predict",
            source,
            "--model",
            "nearest-colour",
            "--out",
            tmp_path / "out.json",
            PYTHONPATH=example_plugin,
        )
        assert result.returncode == 0, result.stderr
        assert [tuple(row.values()) for row in load(tmp_path / "out.json")] == [
            (7, "red"),
            (8, "blue"),
            (9, "red"),
        ]
