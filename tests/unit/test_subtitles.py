import json
import re

import pytest

import stumper
from stumper import InputError
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.formats.subtitles import read_subtitles

SRT = """1
00:00:01,000 --> 00:00:02,500
(Zoë:)A <i>café</i>,
please.

2
00:00:03,000 --> 00:00:04,000
(UNKNAME:)1984
"""
LINES = [(1, 2.5, "Zoë", "A café, please."), (3, 4, "", "1984")]
VTT = """WEBVTT - A title

NOTE the gold answer is the café

first
00:01.000 --> 00:02.500 align:start
<v Zoë>A <b>caf&eacute;</b>, please.</v>

NOTE another

00:03.000 --> 00:04.000
1984
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "clip.srt").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_subtitles(tmp_path / "clip.srt")

    return read


def lines_of(found):
    return [(line.start, line.end, line.speaker, line.text) for line in found.lines]


SAVED = {
    "clean": SRT,
    "BOM": SRT.encode("utf-8-sig"),
    "UTF-16": SRT.encode("utf-16"),
    "Windows-1252": SRT.encode("cp1252"),
    "CRLF": SRT.replace("\n", "\r\n"),
    "CR": SRT.replace("\n", "\r"),
    "no numbers": re.sub(r"(?m)^\d\n", "", SRT),
    "no empty lines": SRT.replace("\n\n", "\n"),
    "more empty lines": "\n" + SRT.replace("\n\n", "\n\n \n\n"),
    "full stops": SRT.replace(",000", ".000").replace(",500", ".5"),
    "VTT": VTT,
}


@pytest.mark.parametrize("form", SAVED)
def test_subtitles_as_people_save_them_give_the_same_lines(read, form):
    found = read(SAVED[form])
    assert (found.cues, lines_of(found), found.problems) == (2, LINES, [])


@pytest.mark.parametrize("start", ["00:00:0x,000 -->", "00:00:05,000 -", "00:00:05,000 \u2013>"])
def test_a_broken_cue_is_named_and_joins_no_other(read, start):
    found = read(f"{SRT}\n3\n{start} 00:00:06,000\nElsewhere\n")
    assert lines_of(found) == LINES
    assert [(each.row, each.left_out) for each in found.problems] == [(11, True)]


def test_styling_goes_and_words_in_brackets_stay(read):
    found = read("00:00:01,000 --> 00:00:02,000\n{\\an8}<font color=red>{laughs}</font> 1 < 2\\N[door]\n")
    assert lines_of(found) == [(1, 2, "", "{laughs} 1 < 2 [door]")]


def test_other_text_is_not_taken_for_subtitles(read):
    with pytest.raises(InputError, match="not SRT or VTT"):
        read("Zoë: A café, please.\n")


def test_tvqas_json_lines_give_the_same_lines(tmp_path):
    cues = [
        {"text": " Zoë : A café, please.", "start": 1, "end": 2.5},
        {"text": "1984", "start": 3, "end": 4},
    ]
    (tmp_path / "all.jsonl").write_text(json.dumps({"vid_name": "clip", "sub": cues}) + "\n")
    assert lines_of(DataSet([tmp_path], Reading()).subtitles["clip"]) == LINES
    assert stumper.check(tmp_path / "all.jsonl") == {"kind": "tvqa-subtitles", "records": 2, "problems": []}


def test_check_reads_every_cue_of_the_reference_files(reference):
    paths = [path for path in (reference / "subtitles").rglob("*") if path.is_file()]
    assert len(paths) == 22
    for path in paths:
        found = stumper.check(path)
        assert (found["kind"], found["records"]) == ("subtitles", path.read_bytes().count(b"-->")), path
        assert not [each for each in found["problems"] if each["left_out"]], path


def test_another_code_page_is_refused_and_not_garbled(read):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(SRT.replace("Zoë", "Зоя").replace("café", "Чашечку кофе, пожалуйста").encode("cp1251"))


@pytest.mark.parametrize(
    ("cue", "text"),
    [
        ("<ruby>東京<rt>とうきょう</rt></ruby>へ", "東京へ"),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</ruby>へ", "東京へ"),
        ("<ruby>東京<rp>(</rp><rt.small>とうきょう</rt><rp>)</rp></ruby>へ", "東京へ"),
        ("東京へ\n行きます。\n「コーヒー」", "東京へ行きます。「コーヒー」"),
        ("<i>そう…</i>\n<ruby>私<rt>わたし</rt></ruby>です", "そう…私です"),
        ("我们去\\N北京", "我们去北京"),
        ("はい そうです", "はい そうです"),
        ("서울에\n갑니다", "서울에 갑니다"),
        ("To\n東京\nnow", "To 東京 now"),
    ],
)
def test_readings_are_left_out_and_lines_are_joined_as_their_script_does(read, cue, text):
    assert [line.text for line in read(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{cue}\n").lines] == [text]
