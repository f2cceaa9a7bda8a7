"""Parquet as a table, the images inside it, and copies of some of a table's rows."""

import csv
import gzip
import io
import json
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook, load_workbook

import stumper
from stumper import InputError
from stumper._core import limits
from stumper._core.formats import parquet
from stumper._core.formats.subset import write_subset
from stumper._kinds.adversarial.formats.hub_images import read_images
from stumper._kinds.adversarial.formats.image_questions import unpack_parquet
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import Reading
from tests.helpers import dump, load
from tests.layouts import hub_image, write_parquet, write_shards

ROWS = [
    {"clip": "007", "question": f"Who, {n}?", "a": "=1+1", "b": "Zo\u00eb;\nBo", "answer": "AB"[n % 2]}
    for n in range(4)
]


def tables_in(*roots):
    return dict(DataSet(list(roots), Reading()).questions)


def questions_of(root):
    [questions] = tables_in(root).values()
    return questions


def test_shards_are_one_table_whose_rows_are_numbered_through(tmp_path):
    write_shards(tmp_path / "data", [ROWS[:2], [ROWS[0], *ROWS[2:]]])
    for root in (tmp_path, tmp_path / "data", tmp_path / "data/test-*.parquet"):
        found = stumper.check(root)
        assert (found["records"], list(questions_of(root).rows)) == (4, [1, 2, 4, 5])
        assert found["problems"] == [{"row": 3, "reason": "it repeats row 1", "left_out": True}]
    write_shards(tmp_path / "data", [ROWS[:1], ROWS[1:2]], "train")
    assert list(tables_in(tmp_path)) == ["data/test-*.parquet", "data/train-*.parquet"]
    assert list(tables_in(*tmp_path.glob("data/train*"))) == ["train-*.parquet"]


def test_a_missing_shard_and_a_foreign_one_are_named(tmp_path):
    write_shards(tmp_path, [[row] for row in ROWS])
    (tmp_path / "test-00002-of-00004.parquet").unlink()
    assert "only 3 of the 4 shards" in stumper.check(tmp_path)["problems"][0]["reason"]
    write_parquet(tmp_path / "votes.parquet", [{"item": 1, "worker": "w", "label": "x"}])
    assert {problem["file"] for problem in stumper.check(tmp_path)["problems"] if problem["left_out"]} == {
        "votes.parquet"
    }
    with pytest.raises(InputError, match=r"votes\.parquet: it is no shard of the same table"):
        parquet.columns_of(parquet.files_of(tmp_path))
    assert stumper.check(tmp_path / "votes.parquet")["kind"] == "votes"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-20], "not a whole Parquet file"),
        (lambda data: data[:4] + bytes(200) + data[204:], "not a whole Parquet file"),
        (lambda data: b"", "not a whole Parquet file"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_damaged_file_names_the_cause(tmp_path, damage, message):
    path = write_parquet(tmp_path / "q.parquet", ROWS)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"q.parquet: .*{message}"):
        stumper.check(path)


def test_the_limit_counts_text_as_it_is_unpacked_and_not_the_media(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 10**5)
    with pytest.raises(InputError, match="GB of text"):
        stumper.check(write_parquet(tmp_path / "a.parquet", [{**ROWS[0], "note": "x" * 5000}] * 100))
    row = {**ROWS[0], "video": {"bytes": bytes(10**6), "path": "007.mp4"}}
    del row["clip"]
    assert stumper.check(write_parquet(tmp_path / "b.parquet", [row]))["first"]["clip"] == "007"


def test_typed_cells_become_the_text_that_they_stand_for(tmp_path):
    table = pa.Table.from_pylist(
        [{**ROWS[0], "day": date(2024, 2, 1), "cost": Decimal("1.50"), "__index_level_0__": 9}]
    )
    table = table.append_column("start", pa.array([1.1], pa.float32())).append_column(
        "end", pa.array([None], pa.int8())
    )
    pq.write_table(table, tmp_path / "q.parquet")
    row = questions_of(tmp_path / "q.parquet").rows[1]
    assert (row.start, row.end, row.columns) == (1.1, None, {"day": "2024-02-01", "cost": "1.50"})


def as_csv(delimiter=","):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows(
        [["Pilot", "May", "2024"], [], [name.title() for name in ROWS[0]], *(row.values() for row in ROWS)]
    )
    return text.getvalue()


SAVED = {
    "q.csv": as_csv().encode(),
    "semicolons.csv": as_csv(";").encode("utf-16"),
    "q.json": json.dumps({"version": 2, "data": ROWS}).encode(),
    "q.jsonl": "\n\n".join(map(json.dumps, ROWS)).encode(),
    "q.json.gz": gzip.compress(json.dumps(ROWS).encode()),
}


@pytest.mark.parametrize("name", [*SAVED, "q.parquet", "shards", "q.xlsx"])
def test_a_subset_reads_as_those_rows_of_its_source(tmp_path, name):
    source = tmp_path / name
    if name in SAVED:
        source.write_bytes(SAVED[name])
    elif name == "q.xlsx":
        book = Workbook()
        for row in (["Pilot"], list(ROWS[0]), *(list(row.values()) for row in ROWS)):
            book.active.append(row)
        for cell in book.active["C"]:
            cell.data_type = "s"
        book.save(source)
    else:
        write_shards(source, [ROWS[:3], ROWS[3:]]) if name == "shards" else write_parquet(source, ROWS)
    questions = questions_of(source)
    keep = list(questions.rows)[1::2]
    written = write_subset(questions.path, keep, tmp_path / "out/v1.0")
    assert written.name == "v1.0." + (name.partition(".")[2] or "parquet")
    assert list(questions_of(written).rows.values()) == [questions.rows[number] for number in keep]
    assert len(keep) == 2
    if name == "q.json":
        assert load(written) == {"version": 2, "data": ROWS[1::2]}
    elif written.suffix == ".parquet":
        assert pq.read_table(written).to_pylist() == ROWS[1::2]
    elif name == "q.csv":
        assert written.read_text().startswith("Clip,Question,A,B,Answer\n007,")
    elif name == "q.xlsx":
        assert load_workbook(written).active["C2"].data_type == "s"


def test_a_subset_never_replaces_its_source(tmp_path):
    with pytest.raises(InputError, match="this is the input"):
        write_subset(dump(tmp_path / "q.json", ROWS), [1], tmp_path / "q")


def test_an_images_path_is_only_a_label(tmp_path):
    paths = ["../../etc/a.png", "C:\\x\\a.png", None, "..", "\0\n" + "b" * 999, "../../etc/a.png"]
    rows = [{"image": hub_image(seed % 5, path)} for seed, path in enumerate(paths)]
    names = [image.name for _, image, _ in read_images([write_parquet(tmp_path / "q.parquet", rows)])]
    assert (names[0], names[5], len(set(names))) == ("a.png", "a.png", 5)
    assert all(name.isprintable() and "/" not in name and 0 < len(name) < 200 for name in names)


def test_each_image_is_unpacked_once_and_ids_run_through_the_shards(tmp_path):
    rows = [{"image": hub_image(seed // 2), "question": "What?"} for seed in range(4)]
    files = parquet.files_of(write_shards(tmp_path / "data", [rows[:1], rows[1:]]))
    (tmp_path / "into").mkdir()
    questions = unpack_parquet(tmp_path, files, tmp_path / "into")
    assert [row.question_id for row in questions] == [1, 2, 3, 4]
    assert [row.image.read_bytes() for row in questions] == [row["image"]["bytes"] for row in rows]
    assert len(list((tmp_path / "into").iterdir())) == 2


def test_check_names_the_rows_whose_images_are_unusable(tmp_path):
    images = [
        hub_image(1),
        None,
        {"bytes": b"no picture", "path": "x.png"},
        {"bytes": None, "path": "/etc/y"},
    ]
    found = stumper.check(write_parquet(tmp_path / "q.parquet", [{"image": image} for image in images]))
    assert (found["kind"], found["records"]) == ("hub-images", 1)
    assert [problem["row"] for problem in found["problems"]] == [2, 3, 4]


@pytest.mark.parametrize("answers", [["red"] * 10, [{"answer": "red"}] * 10, {"answer": ["red"] * 10}])
def test_score_takes_the_hubs_answers(tmp_path, answers):
    rows = [
        {"image": hub_image(1), "question": "What?", "question_id": id, "answers": answers} for id in (5, 6)
    ]
    predictions = dump(
        tmp_path / "p.json", [{"question_id": 5, "answer": "red"}, {"question_id": 6, "answer": "no"}]
    )
    for source in (
        write_parquet(tmp_path / "q.parquet", rows),
        write_shards(tmp_path / "val", [rows[:1], rows[1:]], "validation"),
    ):
        assert stumper.score(source, predictions)["overall"] == 50
