import csv
import gzip
import io
import json
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import stumper
from stumper import InputError
from stumper._core.formats.tables import read_table
from stumper._core.formats.text import read_typed_text
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.formats.roles import lacks
from stumper._kinds.clips.formats.video_qa import NO_GOLD, parse_questions
from tests.helpers import cli

HEADER = ["id", "clip", "start", "end", "question", "option1", "option2", "option3", "answer", "show"]
ROWS = [
    ["007", "0042", "1.5", "8", "Who orders the café, and when?", "None", "NA", "Zoë", "B", "Friends"],
    ["008", "0042", "", "", 'Who says "no"; why?', "null", "It costs $5", "", "A", "House"],
]


def read_questions(path, notation=None):
    return parse_questions(path, read_table(path, lacks), Reading(notation))


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


CLEAN = as_text([HEADER, *ROWS])


@pytest.fixture
def read(tmp_path):
    def read(content, name="questions.csv", answers=None):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_questions(tmp_path / name, answers)

    return read


def rows_of(found):
    assert found.problems == []
    return [row.model_dump() for row in found.rows.values()]


def test_ids_and_options_stay_text(read):
    first, second = rows_of(read(CLEAN))
    assert first == {
        "id": "007",
        "clip": "0042",
        "question": "Who orders the café, and when?",
        "options": ["None", "NA", "Zoë"],
        "answer": 1,
        "start": 1.5,
        "end": 8,
        "columns": {"show": "Friends"},
    }
    assert (second["options"], second["answer"], second["end"]) == (["null", "It costs $5"], 0, None)


SAVED = {
    "semicolons": as_text([HEADER, *ROWS], delimiter=";").replace("1.5", "1,5"),
    "tabs": as_text([HEADER, *ROWS], delimiter="\t"),
    "Excel's separator line": "sep=;\n" + as_text([HEADER, *ROWS], delimiter=";"),
    "all quoted": as_text([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "header case": as_text([[f" {name.title().replace('n1', 'n 1')}" for name in HEADER], *ROWS]),
    "empty rows": as_text([[], HEADER, [""] * 10, ROWS[0], [], ROWS[1], [" "]]),
    "title row": as_text([["Pilot questions, May", ""], [], HEADER, *ROWS]),
    "empty columns": as_text([["", *row, "", ""] for row in (HEADER, *ROWS)]),
    "joined files": as_text([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "clock times": CLEAN.replace("1.5,8", "00:01.5,0:00:08"),
    "clips with suffixes": CLEAN.replace("0042", "0042.MP4"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, form):
    assert rows_of(read(SAVED[form])) == rows_of(read(CLEAN))


def test_json_lines_and_a_workbook_read_as_the_clean_table(read, tmp_path):
    lines = "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)
    assert rows_of(read(gzip.compress(lines.encode()), "q.jsonl.gz")) == rows_of(read(CLEAN))
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Pilot questions"], HEADER, [7, "0042", 1.5, 8, *ROWS[0][4:]], ROWS[1]):
        sheet.append(row)
    sheet["A3"].number_format = "000"
    book.save(tmp_path / "q.xlsx")
    assert rows_of(read_questions(tmp_path / "q.xlsx")) == rows_of(read(CLEAN))


@given(st.text(st.characters(exclude_categories=["C"]), min_size=1, max_size=60))
def test_utf_8_is_never_read_as_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "typed.csv"
    path.write_text(f"id,question\n1,{text}\n", "utf-8")
    assert read_typed_text(path) == f"id,question\n1,{text}\n"


def test_a_windows_encoding_is_named_with_a_word_to_check(read, caplog):
    read(CLEAN.encode("cp1252"))
    assert "Windows-1252. If 'café' is wrong" in caplog.text


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("9,,,,Who?,a,b,,A,", "it has no clip"),
        ("9,c,,,Who?,a,,,A,", "needs 2 to 10 options, and this has 1"),
        ("9,c,,,Who?,a,,c,A,", "option 2 of its 3 is empty"),
        ("9,c,,,Who?,a,A,,A,", "all of its options are the same"),
        ("9,c,,,Who?,a,b,,C,", "the answer 'C' is not an option's letter"),
        ("9,c,8,2,Who?,a,b,,A,", "ends at 2 s, before it starts at 8 s"),
        ("9,c,soon,,Who?,a,b,,A,", "not 'soon'"),
        ('9,c,"1,500",,Who?,a,b,,A,', "could be 1.500 or 1500 s"),
        ("007,c,,,Who?,a,b,,A,", "also that of row 2"),
        ("9,c,,,Who, then?,a,b,c,A,Lost", "more cells than the 10 columns"),
        ('9,c,,,"Who?,a,b,,A,', "quotation mark"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_in(read, row, reason):
    header, first, second = CLEAN.splitlines()
    found = read("\n".join([header, first, row, second]))
    assert [each.id for each in found.rows.values()] == ["007", "008"]
    [problem] = found.problems
    assert (problem.row, problem.left_out) == (3, True)
    assert reason in problem.reason


def with_answers(*answers, options="x,y,z"):
    rows = "".join(f"c,Question {at}?,{options},{answer}\n" for at, answer in enumerate(answers))
    return "clip,question,option1,option2,option3,answer\n" + rows


@pytest.mark.parametrize(
    ("answers", "gold"),
    [
        ((0, 2), [0, 2]),
        ((1, 3), [0, 2]),
        (("a", "C"), [0, 2]),
        (("z", "X"), [2, 0]),
        (("0.0", ""), [0, None]),
    ],
)
def test_answers_that_fit_one_notation_need_no_setting(read, answers, gold):
    assert [row.answer for row in read(with_answers(*answers)).rows.values()] == gold


@pytest.mark.parametrize(
    ("text", "choice", "gold"),
    [
        (with_answers(1, 2), "1-based", [0, 1]),
        (with_answers(1, 2), "0-based", [1, 2]),
        (with_answers(3, 1, options="3,2,1"), "text", [0, 2]),
        (with_answers(*[1, 2] * 100, 0, 3, 3), "1-based", [0, 1] * 100 + [2, 2]),
        (with_answers(*[1, 2] * 100, 0), "1-based", [0, 1] * 100),
    ],
    ids=["from 1", "from 0", "numbers as options", "slips", "one slip"],
)
def test_ambiguous_answers_ask_for_the_setting(read, text, choice, gold):
    with pytest.raises(InputError, match=f"--answers {choice}"):
        read(text)
    assert [row.answer for row in read(text, answers=choice).rows.values()] == gold


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "q.csv", "holds no table"),
        ("id,question,a,b\n1,Who?,x,y\n", "q.csv", "no column for the clip"),
        (CLEAN.replace("show", "Question"), "q.csv", "two columns are named 'question'"),
        (CLEAN, "q.xlsx", "not a readable xlsx"),
        (CLEAN, "q.xls", "save this spreadsheet as .xlsx"),
    ],
    ids=["empty", "no clip", "twice", "not xlsx", "xls"],
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(content, name)


def test_tvqa_rows_with_no_gold_answer_are_named_as_such(reference):
    result = cli("check", reference / "video_qa/tvqa_test.jsonl", "--json")
    found = json.loads(result.stdout)
    reasons = [each["reason"] for each in found["problems"]]
    assert (result.returncode, found["kind"], found["records"]) == (0, "tvqa", 86)
    assert reasons.count(NO_GOLD) == 86
    assert sum("NaN" in each for each in reasons) == 1
    assert sum("repeats an option" in each for each in reasons) >= 3


def test_tvqa_plus_and_next_qa_keep_their_gold_answers_and_spans(reference):
    plus, next_qa = reference / "video_qa/tvqa_plus_val.json", reference / "video_qa/nextqa_val.csv"
    assert [(each["kind"], each["records"]) for each in map(stumper.check, (plus, next_qa))] == [
        ("tvqa+", 60),
        ("next-qa", 100),
    ]
    assert [(row.id, row.answer, [row.start, row.end]) for row in read_questions(plus).rows.values()] == [
        (str(row["qid"]), int(row["answer_idx"]), row["ts"]) for row in json.loads(plus.read_text())
    ]
    assert [(row.id, row.answer) for row in read_questions(next_qa).rows.values()] == [
        (f"{row['video']}_{row['qid']}", int(row["answer"]))
        for row in csv.DictReader(next_qa.read_text().splitlines())
    ]


def test_the_setting_for_ones_own_table_does_not_shift_a_published_one(reference):
    plain, told = (read_questions(reference / "video_qa/nextqa_val.csv", each) for each in (None, "1-based"))
    assert told.rows == plain.rows
    assert [each for each in told.problems if "read as 0-based" in each.reason]


@pytest.mark.parametrize(
    ("header", "span", "note"),
    [
        ("Start (s),End (s)", (0.5, 8), ""),
        ("begin,stop", (0.5, 8), ""),
        ("start,finish", (0.5, None), "no column named end"),
        ("start_ms,end_ms", (0, None), "start_ms, end_ms is not read as a time"),
        ("w,h", (0, None), ""),
    ],
)
def test_a_span_is_read_or_its_columns_are_named(read, header, span, note):
    found = read(f"clip,question,A,B,C,answer,{header}\nc,Who?,x,y,z,A,5.0e-01,8\n")
    [row] = found.rows.values()
    assert (row.start, row.end, row.options) == (*span, ["x", "y", "z"])
    assert [note in each.reason for each in found.problems] == [True] * bool(note)


def test_a_time_typed_into_a_workbook_is_what_it_shows(tmp_path):
    book = Workbook()
    book.active.append(["clip", "question", "A", "B", "answer", "start", "end"])
    book.active.append(["c", "Who?", "x", "y", "A", time(0, 12), time(0, 1, 2)])
    book.active["F2"].number_format = "h:mm"
    book.save(tmp_path / "q.xlsx")
    [row] = rows_of(read_questions(tmp_path / "q.xlsx"))
    assert (row["start"], row["end"]) == (12, 62)


def test_stray_quotation_marks_join_no_rows_of_a_tsv_file(read):
    text = 'clip\tquestion\tA\tB\tanswer\nc\t"Hello\tx\ty\tA\nc\tis 5"\tx\ty\tB\n'
    assert [(row["question"], row["answer"]) for row in rows_of(read(text, "q.tsv"))] == [
        ('"Hello', 0),
        ('is 5"', 1),
    ]


def test_one_question_on_two_spans_gets_two_ids(read):
    assert len(rows_of(read("clip,question,A,B,answer,ts\nc,Who?,x,y,A,1-2\nc,Who?,x,y,B,50-60\n"))) == 2
