"""Subtitles with their speakers, from SRT, VTT, JSON, TVQA's JSON Lines and the cells of a table."""

import html
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pysubs2
import regex
from pydantic import BaseModel, ConfigDict

from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem
from stumper._core.formats.tables import Table, clean, read_table, text_of
from stumper._core.formats.text import read_typed_text, suffix_of
from stumper._core.validation import validate
from stumper._kinds.clips.formats.clip_files import clip_name
from stumper._kinds.clips.formats.spans import seconds_of
from stumper._kinds.clips.instances import Line, Seconds

_STAMP = r"(?:(\d{1,2}):)?(\d{1,2}:\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*{_STAMP}\s*-+>\s*{_STAMP}(?:\s|$)")
_MEANT_AS_TIMING = re.compile(r"\s*[\d:.,\-? ]*\d:\w[\w:.,]*\s*-+>|\s*(?:\d[\d:]+:\d\d[.,]\d{3}\D*){2}")
# VTT's <v Name>, which some files write as <v.name>, and TVQA's (Name:).
_SPEAKER = re.compile(r"<v(?:\.([^\s>]+))?(?:\s+([^>]*))?>|\(([^():]{1,40}):\)")
# Tags, and overrides such as {\an8}. pysubs2 would also remove words, as in {laughs}.
_STYLE = re.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
# How a word is read, which is shown above it. VTT lets the end tag be left out.
_READING = re.compile(r"<r([tp])\b[^<>]*>.*?(?:</r\1>|(?=</ruby>|<r[tp]\b)|$)", re.IGNORECASE | re.DOTALL)
_BREAK = re.compile(r"\\[Nn]")
# Chinese and Japanese put no space between words, so a line break stands for none.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fb\u30fc\uff01-\uff9f]"
_PAUSE = r"[\u2014\u2015\u2025\u2026!?]"
_NO_SPACE = regex.compile(rf"(?<={_UNSPACED}{_PAUSE}*)\s*\n\s*(?={_PAUSE}*{_UNSPACED})")
_NO_NAME = "UNKNAME"
_FILE_NAME = re.compile(r".{1,500}\.(?:srt|vtt|json)", re.IGNORECASE)
# The latest time that a line can have, for one that lasts to the clip's end.
_OPEN_END = 10**6


@dataclass
class Subtitles:
    cues: int = 0
    lines: list[Line] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class NamedFile(NamedTuple):
    """Subtitles that a table names. They may be of a longer video, where the clip starts at `offset`."""

    name: str
    offset: float
    # That of the clip, or 0 if it is not known.
    length: float = 0

    def as_columns(self) -> dict[str, str]:
        """A study keeps these with the clip, so that its files can be added later without the table."""
        return {
            "subtitle_path": self.name,
            "subtitle_offset": text_of(float(self.offset)) if self.offset else "",
            "subtitle_length": text_of(float(self.length)) if self.length else "",
        }

    @classmethod
    def in_columns(cls, columns: Mapping[str, str]) -> "NamedFile | None":
        if not _FILE_NAME.fullmatch(name := columns.get("subtitle_path", "")):
            return None
        return cls(name, _offset(columns.get("subtitle_offset")), _offset(columns.get("subtitle_length")))


# What a table of questions gives for a clip.
Given = Subtitles | NamedFile


def given_in(cell: object, offset: object, length: object = None) -> Given | None:
    """A cell may name a file, or hold the subtitles: as SRT, as JSON cues, or as lines with no times."""
    if isinstance(cell, list) and all(isinstance(cue, dict) for cue in cell):
        said = _from_cues(enumerate(cell, 1))
    else:
        parts = cell if isinstance(cell, list) else [cell]
        text = "\n".join(part if isinstance(part, str) else text_of(part) for part in parts).strip()
        if _FILE_NAME.fullmatch(text):
            return NamedFile(clean(text), _offset(offset), _offset(length))
        said = _from_text(text := re.sub(r"\r\n?", "\n", text))
        if not said.cues and not said.problems:
            # CinePile starts each line with this tag.
            lines = text.split("<subtitle>" if "<subtitle>" in text else "\n")
            untimed = [line for words in lines for line in _said(0, _OPEN_END, words)]
            return Subtitles(len(untimed), untimed) if untimed else None
    if said.problems:
        raise InputError(said.problems[0].reason)
    return _shifted(said, _offset(offset))


def in_span(subtitles: Subtitles, start: float, end: float) -> list[Line]:
    """Lines with no times take those of their question's span."""
    return [
        line.model_copy(update={"start": start, "end": end}) if line.end == _OPEN_END else line
        for line in subtitles.lines
    ]


def _offset(cell: object) -> float:
    text = text_of(cell)
    seconds = seconds_of(text.removeprefix("-")) or 0
    return -seconds if text.startswith("-") else seconds


def read_subtitles(path: Path, offset: float = 0, length: float = 0) -> Subtitles:
    """With times that count from `offset`, and for `length` seconds if that is given."""
    if suffix_of(path) == ".json":
        table = read_table(path, _cues_lack)
        subtitles = _from_cues(table.rows)
        subtitles.problems += table.problems
    else:
        subtitles = _from_text(text := read_typed_text(path))
        if not subtitles.cues and not subtitles.problems and text.strip() and not _is_vtt(text):
            raise InputError(f"{path}: not SRT or VTT, since no line is like 00:00:01,000 --> 00:00:02,000")
    if not subtitles.cues and not subtitles.problems:
        subtitles.problems.append(Problem(None, "the file has no cues", left_out=False))
    return _shifted(subtitles, offset, length)


def _shifted(subtitles: Subtitles, offset: float, length: float = 0) -> Subtitles:
    """What is said before the clip starts, or after it ends, is left out."""

    def moved(seconds: float) -> float:
        return seconds if seconds == _OPEN_END else min(max(0, round(seconds - offset, 3)), _OPEN_END)

    if not offset and not length:
        return subtitles
    lines = [
        line.model_copy(update={"start": moved(line.start), "end": moved(line.end)})
        for line in subtitles.lines
        if line.overlaps(offset, offset + length if length else None)
    ]
    return Subtitles(subtitles.cues, lines, subtitles.problems)


def is_cue_file(path: Path, columns: Collection[str]) -> bool:
    return suffix_of(path) == ".json" and not _cues_lack(columns)


def _cues_lack(columns: Collection[str]) -> list[str]:
    wanted = {
        "a cue's times (timestamp, or start and end)": "timestamp" in columns
        or {"start", "end"} <= {*columns},
        "its words (text or line)": "text" in columns or "line" in columns,
    }
    return [name for name, present in wanted.items() if not present]


def _from_cues(cues: Iterable[tuple[int, Mapping[str, Any]]]) -> Subtitles:
    """Each is `{timestamp: [start, end], text}` or `{start, end, line}`."""
    subtitles, read = Subtitles(), []
    for number, cue in cues:
        try:
            times = cue.get("timestamp") or [cue.get("start"), cue.get("end")]
            if not isinstance(times, list) or len(times) != 2:
                raise InputError(f"a timestamp should be like [1.5, 8], not {times!r:.40}")
            start, end = (seconds_of(text_of(time)) for time in times)
            if start is None or max(start, end or 0) > _OPEN_END:
                raise InputError(
                    "the cue has no start" if start is None else "the cue's time is far too late"
                )
            if end is not None and end < start:
                raise InputError("the cue ends before it starts")
            words = cue.get("text") or cue.get("line")
            read.append((start, end, words if isinstance(words, str) else text_of(words)))
        except InputError as error:
            subtitles.problems.append(Problem(number, str(error)))
    for at, (start, end, words) in enumerate(read, 1):
        # Whisper gives no end for speech that is cut off, which then lasts until the next cue.
        following = read[at][0] if at < len(read) else _OPEN_END
        subtitles.lines += _said(start, max(start, following) if end is None else end, words)
    subtitles.cues = len(read)
    return subtitles


def _from_text(text: str) -> Subtitles:
    subtitles = Subtitles()
    for number, timing, body in _cues(text):
        try:
            start, end = _times(timing)
        except InputError as error:
            subtitles.problems.append(Problem(number, str(error)))
        else:
            subtitles.cues += 1
            subtitles.lines += _said(start, end, body)
    return subtitles


def _is_vtt(text: str) -> bool:
    return text.lstrip().upper().startswith("WEBVTT")


def _cues(text: str) -> Iterator[tuple[int, str, str]]:
    """pysubs2 would add VTT's notes and identifiers, and any cue with a broken time, to the cue before."""
    lines, vtt = text.split("\n"), _is_vtt(text)
    starts = [at for at, line in enumerate(lines) if _MEANT_AS_TIMING.match(line)]
    numbered = bool(starts) and starts[0] > 0 and lines[starts[0] - 1].strip().isdecimal()
    for at, following in zip(starts, [*starts[1:], len(lines)], strict=False):
        body = [line.strip() for line in lines[at + 1 : following]]
        if vtt and "" in lines[at + 1 : following]:
            body = body[: lines[at + 1 : following].index("")]
        elif following < len(lines) and body and body[-1].isdecimal() and (numbered or body[-2:-1] == [""]):
            body.pop()
        yield at + 1, lines[at], "\n".join(body)


def _times(timing: str) -> tuple[float, float]:
    if (match := _TIMING.match(timing)) is None:
        raise InputError(f"{timing.strip()!r:.50} is not like 00:00:01,000 --> 00:00:02,000")
    start, end = (
        pysubs2.time.timestamp_to_ms([hours or "0", *rest.split(":"), fraction or "0"]) / 1000
        for hours, rest, fraction in (match.groups()[:3], match.groups()[3:])
    )
    if end < start:
        raise InputError("the cue ends before it starts")
    return start, end


def _said(start: float, end: float, body: str) -> Iterator[Line]:
    parts = ["", "", "", *_SPEAKER.split(body)]
    for at in range(0, len(parts), 4):
        style, voice, name, text = parts[at : at + 4]
        if words := _plain(text):
            speaker = clean(html.unescape(voice or name or style or "")).replace(_NO_NAME, "")
            yield Line(start=start, end=end, speaker=speaker, text=words)


def _plain(text: str) -> str:
    lines = html.unescape(_BREAK.sub("\n", _STYLE.sub("", _READING.sub("", text)))).replace("\\h", " ")
    return clean(_NO_SPACE.sub("", lines))


class _Cue(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start: Seconds
    end: Seconds
    text: str


class _Cues(BaseModel):
    sub: list[_Cue]


def lacks(columns: Collection[str]) -> list[str]:
    return [name for name in ("vid_name", "sub") if name not in columns]


def parse_tvqa_subtitles(table: Table) -> tuple[dict[str, Subtitles], list[Problem]]:
    by_clip: dict[str, Subtitles] = {}
    problems = list(table.problems)
    for number, row in table.rows:
        try:
            clip, cues = clip_name(text_of(row.get("vid_name"))), validate(_Cues, row).sub
            if not clip or clip in by_clip:
                raise InputError(
                    f"the clip {clip} is also in an earlier row" if clip else "it has no vid_name"
                )
        except InputError as error:
            problems.append(Problem(number, str(error)))
            continue
        # Here a speaker is written "Name : ".
        marked = [(cue, re.sub(r"^\s*([^():.,?!]{1,30}) : ", r"(\1:)", cue.text)) for cue in cues]
        lines = [line for cue, text in marked for line in _said(cue.start, cue.end, text)]
        by_clip[clip] = Subtitles(len(cues), lines)
    return by_clip, problems
