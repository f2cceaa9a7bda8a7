import csv
import json
import random

import pytest

import stumper
from stumper import InputError
from tests.helpers import ROOT, annotation, cli, dump, pictures

VOTES = "Task;Worker;Label\n007;w1;None\n007;w2;None\n007;w3;NA\n7;w1;=1+1\n7;w2;b\n"
# From the README of the reference data: items, ties, Dawid-Skene's accuracy and alpha.
FIGURES = {
    "rte": (800, 65, 92.75, 0.241479),
    "bluebird": (108, 0, 88.89, 0.125501),
    "dog": (807, 50, 84.26, 0.519418),
}


def rows_in(path):
    return list(csv.reader(path.read_text().splitlines()))


def accuracy(labels, truth):
    given = {item: label for item, label, *_ in rows_in(labels)[1:]}
    return 100 * sum(given[item] == label for item, label in rows_in(truth)[1:]) / len(given)


@pytest.fixture
def votes(tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    return tmp_path / "votes.csv"


def test_the_majority_marks_ties_and_keeps_text_as_text(votes, tmp_path):
    result = cli("aggregate", votes, "--out", tmp_path / "labels.csv", "--json")
    assert json.loads(result.stdout) == {"items": 2, "tied": 1, "alpha": pytest.approx(1 / 9, abs=1e-6)}
    assert rows_in(tmp_path / "labels.csv") == [
        ["item", "label", "agreement", "tied"],
        ["007", "None", "0.6667", "0"],
        ["7", "'=1+1", "0.5", "1"],
    ]


@pytest.mark.parametrize("name", FIGURES)
def test_aggregate_gives_the_reference_figures(reference, tmp_path, name):
    items, tied, right, alpha = FIGURES[name]
    for method in ("majority", "dawid-skene"):
        result = stumper.aggregate(reference / f"votes/{name}/votes.csv", tmp_path / "out.csv", method=method)
        assert result == {"items": items, "tied": tied, "alpha": alpha}
    assert round(accuracy(tmp_path / "out.csv", reference / f"votes/{name}/truth.csv"), 2) == right


def test_mace_sees_through_people_who_guess(tmp_path):
    luck, labels = random.Random(0), ["NA", "None", "007"]
    truth = {f"{number:03}": labels[number % 3] for number in range(30)}
    rows = [f"{item},careful-{each},{label}" for item, label in truth.items() for each in range(3)]
    rows += [f"{item},guesser-{each},{luck.choice(labels)}" for item in truth for each in range(6)]
    (tmp_path / "votes.csv").write_text("\n".join(["item,worker,label", *rows]))
    for method, is_right in (("majority", False), ("mace", True)):
        stumper.aggregate(tmp_path / "votes.csv", tmp_path / "out.csv", method=method)
        assert ({item: label for item, label, *_ in rows_in(tmp_path / "out.csv")[1:]} == truth) == is_right


def test_a_contradicted_vote_stops_it_and_the_input_is_never_replaced(votes, tmp_path):
    with pytest.raises(InputError, match="this is the input"):
        stumper.aggregate(votes, votes)
    votes.write_text(VOTES + "7;w2;c\n")
    result = cli("aggregate", votes, "--out", tmp_path / "labels.csv")
    assert result.returncode == 2
    assert "row 7: worker w2 has already given item 7 the label 'b'" in result.stderr
    assert not (tmp_path / "labels.csv").exists()


def test_check_knows_each_format(votes, tmp_path):
    vizwiz = [{"image": "a.jpg", "question": "What?", "answers": [{"answer": "tea"}] * 10}]
    files = {
        "votes": (votes, 5),
        "study": (ROOT / "examples/adversarial.yaml", 1),
        "frames": (pictures(tmp_path / "frames", 3), 3),
        "image": (tmp_path / "frames/001.png", 1),
        "vizwiz-annotations": (dump(tmp_path / "vizwiz.json", vizwiz), 1),
        "vqa-annotations": (dump(tmp_path / "a.json", {"annotations": [annotation(1, ["a"] * 10)]}), 1),
        "vqa-predictions": (dump(tmp_path / "p.json", [{"question_id": 1, "answer": "a"}]), 1),
    }
    for kind, (path, records) in files.items():
        assert stumper.check(path) == {"kind": kind, "records": records, "problems": []}


def test_check_names_a_bad_vqa_row(tmp_path):
    rows = [{"question_id": 1, "image_id": 1, "question": "What?"}] * 2 + [{"question_id": 2, "image_id": 1}]
    found = stumper.check(dump(tmp_path / "q.json", {"questions": rows}))
    assert (found["kind"], found["records"]) == ("vqa-questions", 1)
    assert [each["row"] for each in found["problems"]] == [2, 3]


def test_check_reads_the_real_vqa_files(reference):
    for name in ("questions", "annotations"):
        found = stumper.check(reference / f"vqa/{name}.json.gz")
        assert found == {"kind": f"vqa-{name}", "records": 2962, "problems": []}
