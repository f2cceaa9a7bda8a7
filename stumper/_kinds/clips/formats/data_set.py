"""Sorts out the files of a video-QA data set: tables of questions, subtitles and clips."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from stumper._core.errors import InputError
from stumper._core.formats import credits, parquet, tables
from stumper._core.formats.image_files import SUFFIXES, list_files, shown_name
from stumper._core.formats.problems import ListedProblem, Problem, as_json
from stumper._core.formats.text import suffix_of
from stumper._kinds.clips.formats import roles, subtitles, video_qa
from stumper._kinds.clips.formats.clip_files import KINDS, ClipFiles, all_but_further_frames, frames_in
from stumper._kinds.clips.formats.layouts import USUAL_NAMES
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.instances import USED_FOR, SourceKind, stored_lines


class DataSet:
    """Reads every table at once, so that a file that needs a decision stops the import before it begins."""

    def __init__(
        self,
        roots: list[Path],
        reading: Reading,
        with_questions: bool = True,
        *,
        questions_in: Path | None = None,
    ) -> None:
        """`questions_in` is the one root whose questions count."""
        self._reading = reading
        self.questions: list[tuple[str, video_qa.Questions]] = []
        # By clip: those that a table holds, and the files that a table names.
        self.subtitles: dict[str, subtitles.Subtitles] = {}
        self.subtitle_files: dict[str, subtitles.NamedFile] = {}
        # The clips whose subtitles are only in a table of questions.
        self.with_inline_subtitles: set[str] = set()
        # Each table of credits, by its name.
        self.credits: list[tuple[str, list[credits.Described]]] = []
        self.problems: list[ListedProblem] = []
        # Those of them that are about a clip's file.
        self.clip_problems: list[ListedProblem] = []
        self._media: list[Path] = []
        asked = []
        # Whether there are tables of questions that were not asked for.
        self.has_other_questions = False
        for path, name, root in self._tables_among(roots):
            if table := self._read(path, name, is_named=not root.is_dir()):
                if with_questions and questions_in in (None, root):
                    asked.append((path, name, table))
                else:
                    self.has_other_questions = True
        self.files = ClipFiles(self._media, reading.media)
        for pattern in self.files.idle_patterns():
            self.report("--media", [Problem(None, f"no file is named like {pattern}", left_out=False)])
            self.clip_problems.append(self.problems[-1])
        roles.check_named(reading.columns, [table.columns for _, _, table in asked])
        for path, name, table in asked:
            # The files may have to say which column names the clips, so they come first.
            questions = video_qa.parse_questions(path, table, reading, self.has_files)
            self.questions.append((name, questions))
            self.report(name, questions.problems)
            self.take_subtitles(questions)
        clips = {row.clip for _, questions in self.questions for row in questions.rows.values()}
        self._last_parts = Counter(clip.rpartition("/")[2] for clip in clips)

    def has_files(self, clip: str) -> bool:
        return self.files.has(clip)

    def take_subtitles(self, questions: video_qa.Questions) -> None:
        for clip, given in questions.subtitles.items():
            if isinstance(given, subtitles.NamedFile):
                self.subtitle_files.setdefault(clip, given)
            elif self.subtitles.setdefault(clip, given) is given:
                self.with_inline_subtitles.add(clip)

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
        # A clip's name is any text, so it cannot be part of a path.
        made = scratch / f"{hashlib.sha256(clip.encode()).hexdigest()[:24]}.{kind}"
        if kind == "subtitles":
            if (said := self._subtitles_of(clip, has_namesake)) is None:
                return None
            scratch.mkdir(parents=True, exist_ok=True)
            made.write_bytes(stored_lines(said.lines))
            return made
        path = self.files.find(clip, kind, has_namesake)
        if kind == "frames" and path:
            scratch.mkdir(parents=True, exist_ok=True)
            with ZipFile(made, "w") as archive:
                # No names and no dates, so that the same frames give the same digest.
                for number, frame in enumerate(frames_in(path)):
                    archive.writestr(ZipInfo(str(number)), frame.read_bytes())
            return made
        return path

    def _subtitles_of(self, clip: str, has_namesake: bool) -> subtitles.Subtitles | None:
        named = self.subtitle_files.get(clip)
        path = self.files.by_pattern(clip, "subtitles") or (named and self.files.named(named.name))
        if not (path := path or self.files.find(clip, "subtitles", has_namesake)):
            if named:
                reason = "the file that the table names was not found; is it in a folder that was given?"
                self.report_clip(clip, "subtitles", Problem(None, f"{named.name}: {reason}"))
            return self.subtitles.get(clip)
        # Subtitles that someone has converted to another format may have been shifted already.
        is_as_published = named and suffix_of(path) == suffix_of(Path(named.name))
        part = (named.offset, named.length) if named and is_as_published else ()
        said = subtitles.read_subtitles(path, *part)
        self.report(path.name, said.problems)
        return said

    def report(self, file: str, problems: list[Problem]) -> None:
        self.problems += as_json(problems, file=file)

    def report_clip(self, clip: str, kind: str, problem: Problem) -> None:
        self.report(f"the {kind} of {clip}", [problem])
        self.clip_problems.append(self.problems[-1])

    def _tables_among(self, roots: list[Path]) -> Iterator[tuple[Path, str, Path]]:
        """Each with its shown name and its root. Clips' files are put aside."""
        listed: dict[Path, tuple[Path, Path]] = {}
        for root in roots:
            for path in self._files_in(root):
                listed.setdefault(path.absolute(), (path, root))
        sets = parquet.as_sets(filter(parquet.is_parquet, listed))
        seen = set()
        for absolute, (path, root) in listed.items():
            suffix, whole = suffix_of(path), sets.get(absolute, absolute)
            if suffix in KINDS or suffix in SUFFIXES:
                self._media.append(absolute)
            elif (path == root or suffix in tables.SUFFIXES) and whole not in seen:
                seen.add(whole)
                table = path.with_name(whole.name)
                yield table, shown_name(table, root if root.is_dir() else table), root

    def _files_in(self, root: Path) -> list[Path]:
        if parquet.is_set(root):
            return parquet.files_of(root)
        paths, unlisted = list_files(root, all_but_further_frames)
        for path, reason in unlisted.items():
            self.report(shown_name(path, root), [Problem(None, reason)])
        return paths

    def _read(self, path: Path, name: str, is_named: bool) -> tables.Table | None:
        """Returns a table of questions, and takes in any other."""
        named = self._reading.columns
        subjects = (*filter(None, [named.get("clip")]), *USUAL_NAMES["clip"])

        def lacks(columns: Collection[str]) -> list[str]:
            if subtitles.is_cue_file(path, columns) or not subtitles.lacks(columns):
                return []
            return credits.lacks(columns, subjects) and roles.lacks(columns, named)

        try:
            table = video_qa.read_table(path, lacks)
        except InputError as error:
            # A folder may hold other tables. A file that was named was meant.
            if is_named:
                raise
            self.report(name, [Problem(None, str(error).removeprefix(str(path)).lstrip(":, "))])
            return None
        is_silent = suffix_of(path) == ".json" and not (table.rows or table.problems or is_named)
        if not subtitles.lacks(table.columns):
            by_clip, problems = subtitles.parse_tvqa_subtitles(table)
            self.subtitles |= by_clip
            self.report(name, problems)
        elif is_silent or (subtitles.is_cue_file(path, table.columns) and roles.lacks(table.columns, named)):
            self._media.append(path.absolute())
        elif roles.lacks(table.columns, named) and table.rows:
            rows, problems = credits.parse(table, subjects)
            self.credits.append((name, rows))
            self.report(name, problems)
        else:
            return table
        return None
