"""Reads a file as an import would, and says what it found."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from stumper._core.errors import InputError
from stumper._core.formats import credits, image_files, parquet, votes
from stumper._core.formats.problems import ListedProblem, Problem, as_json
from stumper._core.formats.tables import JSON_SUFFIXES, SUFFIXES, Table
from stumper._core.formats.text import suffix_of
from stumper._core.models import require_extra
from stumper._core.validation import validate
from stumper._kinds.adversarial.formats import hub_images, image_checks, vqa
from stumper._kinds.clips.formats import clip_checks, clip_files, gold, roles, subtitles, video_qa
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.layouts import USUAL_NAMES
from stumper._kinds.clips.formats.probabilities import Collector
from stumper._kinds.clips.formats.reading import Reading, reading_of
from stumper._kinds.clips.results import FirstQuestion
from stumper._kinds.modality.formats import solvability
from stumper._sdk.study_file import read_study_file


class Checked(TypedDict):
    kind: str
    records: int
    # Only for questions on clips.
    first: NotRequired[FirstQuestion]
    problems: list[ListedProblem]


class Found(NamedTuple):
    kind: str
    records: int
    problems: list[Problem]
    first: FirstQuestion | None = None


def check(
    file: str | os.PathLike[str],
    *clips: str | os.PathLike[str],
    answers: gold.Notation | None = None,
    columns: Mapping[str, str] | None = None,
    media: str | Sequence[str] | None = None,
) -> Checked:
    """What an import would read, as `{"kind", "records", "problems"}`. `records` counts usable rows or cues.

    Questions on clips also give `first`, the first as it was understood. For them `answers`, `columns` and
    `media` are as in `Study.add`, and `clips` are the folders to look in, if not the file's own.
    """
    path = Path(file)
    if not path.exists() and not parquet.is_set(path):
        raise InputError(f"{path}: no such file")
    reading, folders = reading_of(answers, columns, media), list(map(Path, clips))
    if path.is_dir() and (checked := _folder_of_questions(path, reading, folders)):
        return checked
    found = _read(path, reading, folders)
    problems = as_json(found.problems)
    if found.first:
        return {"kind": found.kind, "records": found.records, "first": found.first, "problems": problems}
    return {"kind": found.kind, "records": found.records, "problems": problems}


def _read(path: Path, reading: Reading, clips: list[Path]) -> Found:
    suffix = suffix_of(path)
    if path.is_dir():
        # A data set from the Hub may have a picture beside its shards.
        frames = clip_files.frames_in(path)
        if any(path.iterdir()) and any(map(parquet.is_parquet, image_files.list_files(path)[0])):
            return _parquet(path, reading, clips)
        if not frames:
            raise InputError(f"{path}: this folder holds no frames, images or questions; name a file")
        return _images("frames", frames)
    if suffix == parquet.SUFFIX:
        return _parquet(path, reading, clips)
    if suffix in image_files.SUFFIXES:
        return _images("image", [path])
    if suffix in (".yaml", ".yml"):
        read_study_file(path)
        return Found("study", 1, [])
    if (kind := clip_files.KINDS.get(suffix)) == "subtitles":
        parsed = subtitles.read_subtitles(path)
        return Found(kind, parsed.cues, parsed.problems)
    if kind:
        return Found(kind, 1, _tracks(path, kind))
    return _table(path, reading, clips)


def _parquet(path: Path, reading: Reading, clips: list[Path]) -> Found:
    files = parquet.files_of(path)
    if not hub_images.image_column(files):
        return _table(path, reading, clips)
    require_extra("served", "PIL", "pillow_heif")
    from stumper._core.formats.images import clean_image

    problems, records = parquet.missing_shards(files), 0
    # Why each image cannot be read, if it cannot.
    faults: dict[str, str] = {}
    for number, image, _ in hub_images.read_images(files):
        if image.digest not in faults:
            try:
                clean_image(image.read())
                faults[image.digest] = ""
            except InputError as error:
                faults[image.digest] = str(error)
        if faults[image.digest]:
            problems.append(Problem(number, faults[image.digest]))
        else:
            records += 1
    return Found("hub-images", records, problems)


def _table(path: Path, reading: Reading, clips: list[Path]) -> Found:
    is_typed = path.is_dir() or suffix_of(path) in (*JSON_SUFFIXES, parquet.SUFFIX)
    questions_lack = partial(roles.lacks, named=reading.columns)

    def lacks(columns: Collection[str]) -> list[str]:
        if suffix_of(path) in JSON_SUFFIXES and "probabilities" in columns:
            return []
        if is_typed and (not subtitles.lacks(columns) or _vqa_kind(columns)) and not reading.columns:
            return []
        if subtitles.is_cue_file(path, columns) or (_credited(columns) and not reading.columns):
            return []
        # The columns that are missing are named for the format that the file is more like.
        others = () if reading.columns else (votes.lacks, solvability.lacks, image_checks.image_checks_lack)
        return min((format_lacks(columns) for format_lacks in (questions_lack, *others)), key=len)

    table = video_qa.read_table(path, lacks)
    if "probabilities" in table.columns and suffix_of(path) in JSON_SUFFIXES:
        return _probabilities(table)
    if not solvability.lacks(table.columns):
        labels, problems = solvability.parse_labels(table)
        return Found("modality-labels", len(labels), problems)
    if not questions_lack(table.columns):
        return _questions(path, table, reading, clips)
    if subtitles.is_cue_file(path, table.columns):
        said = subtitles.read_subtitles(path)
        return Found("subtitles", said.cues, said.problems)
    if not votes.lacks(table.columns):
        parsed = votes.parse_votes(table)
        return Found("votes", parsed.count, parsed.problems)
    if not subtitles.lacks(table.columns):
        by_clip, problems = subtitles.parse_tvqa_subtitles(table)
        return Found("tvqa-subtitles", sum(clip.cues for clip in by_clip.values()), problems)
    # VQA files in JSON have these columns too, though none named `accepted`.
    may_be_vqa = is_typed and "accepted" not in table.columns
    if not image_checks.image_checks_lack(table.columns) and not may_be_vqa:
        images, problems = image_checks.parse_image_checks(table)
        return Found("image-checks", len(images), problems)
    if kind := _vqa_kind(table.columns):
        if suffix_of(path) not in JSON_SUFFIXES:
            table.rows = [(number, vqa.from_the_hub(row, number)) for number, row in table.rows]
        return _vqa(table, *kind)
    if subjects := _credited(table.columns):
        described, problems = credits.parse(table, subjects)
        return Found(f"{subjects[0]}-credits", len(described), problems)
    raise InputError(f"{path}: the file holds no rows")


def _questions(path: Path, table: Table, reading: Reading, clips: list[Path]) -> Found:
    @cache
    def files() -> clip_files.ClipFiles:
        """Listed only when they are needed, since the file may lie in any folder."""
        roots = clips or [path if path.is_dir() else path.parent]
        listed = (image_files.list_files(root, clip_files.all_but_further_frames)[0] for root in roots)
        media = (file for files in listed for file in files if suffix_of(file) != ".json")
        return clip_files.ClipFiles(media, reading.media)

    roles.check_named(reading.columns, [table.columns])
    questions = video_qa.parse_questions(path, table, reading, lambda clip: files().has(clip))
    if clips or reading.media:
        names = list(dict.fromkeys(row.clip for row in questions.rows.values()))
        questions.problems += _on_clips(files(), names)
    if clip_checks.SOLVED_BY in table.columns:
        rows, problems = clip_checks.checks_among(questions)
        questions.rows = {number: questions.rows[number] for number in rows}
        return Found("clip-checks", len(rows), problems, questions.first)
    return Found(questions.kind, len(questions.rows), questions.problems, questions.first)


def _on_clips(files: clip_files.ClipFiles, names: list[str]) -> list[Problem]:
    notes = clip_files.notes_on_lacking(files.lacking(names, ["video", "frames"]), len(names))
    return [Problem(None, note, left_out=False) for note in notes]


def _folder_of_questions(path: Path, reading: Reading, clips: list[Path]) -> Checked | None:
    """As `add` and `audit` read it: each of its tables, where it has several or they are not Parquet."""
    files = image_files.list_files(path, clip_files.all_but_further_frames)[0] if any(path.iterdir()) else []
    own_tables = {file for file in files if suffix_of(file) in SUFFIXES}
    shards = parquet.as_sets(filter(parquet.is_parquet, own_tables))
    is_one_parquet = own_tables == shards.keys() and len(set(shards.values())) <= 1
    if is_one_parquet or (shards and hub_images.image_column([min(shards)])):
        return None
    data = DataSet([path, *clips], reading, questions_in=path)
    if not (tables := [questions for _, questions in data.questions if questions.first]):
        return None
    names = list(dict.fromkeys(row.clip for table in tables for row in table.rows.values()))
    assert tables[0].first
    return {
        "kind": tables[0].kind,
        "records": sum(len(table.rows) for table in tables),
        "first": tables[0].first,
        "problems": data.problems + as_json(_on_clips(data.files, names) if clips or reading.media else []),
    }


def _credited(columns: Collection[str]) -> Sequence[str]:
    """The names of the column that a table of credits is about."""
    subjects = (credits.IMAGE_COLUMNS, USUAL_NAMES["clip"])
    return next((names for names in subjects if not credits.lacks(columns, names)), ())


def _probabilities(table: Table) -> Found:
    collector, problems = Collector(), []
    for number, row in table.rows:
        try:
            collector.add(row)
        except InputError as error:
            problems.append(Problem(number, str(error)))
    return Found("probabilities", len(table.rows) - len(problems), table.problems + problems)


def _vqa_kind(columns: Collection[str]) -> tuple[str, type[vqa.AnyRow]] | None:
    if "question_id" not in columns and "image" not in columns:
        return None
    source = "vqa" if "question_id" in columns else "vizwiz"
    for column, name, model in (
        ("answers", "annotations", vqa.Annotation),
        ("question", "questions", vqa.VqaQuestion),
        ("answer", "predictions", vqa.Prediction),
    ):
        if column in columns and (column == "answers" or len(roles.lacks(columns)) > 1):
            return f"{source}-{name}", model
    return None


def _vqa(table: Table, kind: str, model: type[vqa.AnyRow]) -> Found:
    first_rows: dict[str, int] = {}
    problems = list(table.problems)
    for number, row in table.rows:
        try:
            key = validate(model, row).question_id
            if first_rows.setdefault(key, number) != number:
                raise InputError(f"question {key} is also in row {first_rows[key]}")
        except InputError as error:
            problems.append(Problem(number, str(error)))
    return Found(kind, len(first_rows), problems)


def _images(kind: str, paths: list[Path]) -> Found:
    require_extra("server", "PIL", "pillow_heif")
    from stumper._core.formats.images import clean_image

    problems = []
    for number, path in enumerate(paths, 1):
        try:
            clean_image(image_files.read_file(path))
        except InputError as error:
            problems.append(Problem(number, f"{path.name}: {error}"))
    return Found(kind, len(paths) - len(problems), problems)


def _tracks(path: Path, kind: str) -> list[Problem]:
    require_extra("server", "av", "pillow_heif")
    from stumper._kinds.clips.media.frames import frames_of_video
    from stumper._kinds.clips.media.sound import MOST_SECONDS, sound_of

    readers: list[Callable[[], object]] = [
        lambda: sound_of(path, 0, MOST_SECONDS),
        lambda: frames_of_video(path, 0, None, 1),
    ]
    readers, problems = readers[: 1 + (kind == "video")], []
    for read in readers:
        try:
            read()
        except InputError as error:
            problems.append(Problem(None, str(error).removesuffix(" in the time span"), left_out=False))
    if len(problems) == len(readers):
        raise InputError(f"{path}: {problems[-1].reason}")
    return problems
