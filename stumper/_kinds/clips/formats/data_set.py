"""Sorts out the files of a video-QA data set: tables of questions, subtitles and clips."""

import hashlib
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from stumper._core.errors import InputError
from stumper._core.formats import credits, tables
from stumper._core.formats.image_files import SUFFIXES, list_files, shown_name
from stumper._core.formats.problems import ListedProblem, Problem, as_json
from stumper._core.formats.text import suffix_of
from stumper._kinds.clips.formats import subtitles, video_qa
from stumper._kinds.clips.formats.clip_files import KINDS, ClipFiles, all_but_further_frames, frames_in
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.instances import USED_FOR, SourceKind, stored_lines


class DataSet:
    """Reads every table at once, so that a file that needs a decision stops the import before it begins."""

    def __init__(self, roots: list[Path], reading: Reading, with_questions: bool = True) -> None:
        self._with_questions = with_questions
        self.questions: list[tuple[str, video_qa.Questions]] = []
        self.subtitles: dict[str, subtitles.Subtitles] = {}
        # Each table of credits, by its name.
        self.credits: list[tuple[str, list[credits.Described]]] = []
        self.problems: list[ListedProblem] = []
        # Those of them that are about a clip's file.
        self.clip_problems: list[ListedProblem] = []
        files: dict[Path, None] = {}
        for root in roots:
            paths, unlisted = list_files(root, all_but_further_frames)
            for path, reason in unlisted.items():
                self.report(shown_name(path, root), [Problem(None, reason)])
            for path in paths:
                if (absolute := path.absolute()) not in files:
                    files[absolute] = None
                    self._read(path, root, reading)
        self.files = ClipFiles(files)
        clips = {row.clip for _, questions in self.questions for row in questions.rows.values()}
        self._last_parts = Counter(clip.rpartition("/")[2] for clip in clips)

    def sources(self, clip: str, scratch: Path) -> dict[SourceKind, Path]:
        """All of a clip's files, as an `Excerpt` takes them. What has to be made first goes to `scratch`."""
        has_namesake = self._last_parts[clip.rpartition("/")[2]] > 1
        sources: dict[SourceKind, Path] = {}
        for kind in USED_FOR:
            if kind == "frames" and "video" in sources:
                continue
            try:
                if path := self.source(clip, kind, has_namesake, scratch):
                    sources[kind] = path
            except (InputError, OSError) as error:
                self.report_clip(clip, kind, Problem(None, str(error)))
        return sources

    def source(self, clip: str, kind: SourceKind, has_namesake: bool, scratch: Path) -> Path | None:
        path = self.files.find(clip, kind, has_namesake)
        # A clip's name is any text, so it cannot be part of a path.
        made = scratch / f"{hashlib.sha256(clip.encode()).hexdigest()[:24]}.{kind}"
        if kind == "subtitles":
            if path:
                said = subtitles.read_subtitles(path)
                self.report(path.name, said.problems)
            elif clip in self.subtitles:
                said = self.subtitles[clip]
            else:
                return None
            scratch.mkdir(parents=True, exist_ok=True)
            made.write_bytes(stored_lines(said.lines))
            return made
        if kind == "frames" and path:
            scratch.mkdir(parents=True, exist_ok=True)
            with ZipFile(made, "w") as archive:
                # No names and no dates, so that the same frames give the same digest.
                for number, frame in enumerate(frames_in(path)):
                    archive.writestr(ZipInfo(str(number)), frame.read_bytes())
            return made
        return path

    def report(self, file: str, problems: list[Problem]) -> None:
        self.problems += as_json(problems, file=file)

    def report_clip(self, clip: str, kind: str, problem: Problem) -> None:
        self.report(f"the {kind} of {clip}", [problem])
        self.clip_problems.append(self.problems[-1])

    def _read(self, path: Path, root: Path, reading: Reading) -> None:
        suffix, name = suffix_of(path), shown_name(path, root)
        if suffix in KINDS or suffix in SUFFIXES or (path != root and suffix not in tables.SUFFIXES):
            return None
        try:
            table = tables.read_table(path, _lacks)
        except InputError as error:
            # A folder may hold other tables. A file that was named was meant.
            if path == root:
                raise
            return self.report(name, [Problem(None, str(error).removeprefix(str(path)).lstrip(":, "))])
        if subtitles.lacks(table.columns) and video_qa.lacks(table.columns) and table.rows:
            rows, problems = credits.parse(table, video_qa.CLIP_COLUMNS)
            self.credits.append((name, rows))
            return self.report(name, problems)
        if subtitles.lacks(table.columns):
            if not self._with_questions:
                return None
            self.questions.append((name, video_qa.parse_questions(path, table, reading.answers)))
            return self.report(name, self.questions[-1][1].problems)
        by_clip, problems = subtitles.parse_tvqa_subtitles(table)
        self.subtitles |= by_clip
        return self.report(name, problems)


def _lacks(columns: Collection[str]) -> list[str]:
    return (
        subtitles.lacks(columns) and credits.lacks(columns, video_qa.CLIP_COLUMNS) and video_qa.lacks(columns)
    )
