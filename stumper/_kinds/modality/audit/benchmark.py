"""The questions that an audit is about, with their clips and their categories."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stumper._core.errors import InputError
from stumper._core.formats import parquet
from stumper._core.formats.problems import ListedProblem, Problem
from stumper._core.rules.sampling import lot
from stumper._kinds.clips.formats.clip_files import notes_on_lacking
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.formats.video_qa import Questions
from stumper._kinds.clips.instances import InstanceRow, SourceKind
from stumper._kinds.clips.rules.modalities import Modality

_MOST_VALUES, _LONGEST_VALUE = 40, 100
# With more clips than this, a column with a value for each clip names them, and is no category.
_FEW_CLIPS = 5
_END_BYTES = 2**20
_NEEDED_FOR: dict[str, list[SourceKind]] = {"image": ["video", "frames"], "audio": ["audio", "video"]}
Sources = Mapping[SourceKind, Path]


class Benchmark:
    def __init__(self, questions: Path, clips: Path, reading: Reading) -> None:
        for path in (questions, clips):
            if not (path.exists() or parquet.is_set(path)):
                raise InputError(f"{path}: no such file or folder")
        self.source, self.clips, self.reading = questions, clips, reading
        self._data = DataSet([questions, clips], reading, questions_in=questions)
        self.tables = self._data.questions
        self.rows: dict[str, InstanceRow] = {}
        self._files: dict[str, str] = {}
        for file, table in self.tables:
            self._take(file, table)
        if not self.rows:
            causes = (problem.reason for _, table in self.tables for problem in table.problems)
            cause = next(causes, "the questions come first, and the clips second")
            raise InputError(f"{questions}: it holds no usable question with a gold answer ({cause})")

    def _take(self, file: str, table: Questions) -> None:
        """A download may have the same questions in two formats, or once more without their answers."""
        repeated = 0
        for number, row in list(table.rows.items()):
            if row.answer is None:
                del table.rows[number]
            elif (first := self.rows.setdefault(row.id, row)) is row:
                self._files[row.id] = file
            elif first.model_dump(exclude={"columns"}) == row.model_dump(exclude={"columns"}):
                repeated += 1
            else:
                self._data.report(
                    file, [Problem(number, f"its id is that of another question in {self._files[row.id]}")]
                )
                del table.rows[number]
        if repeated:
            reason = f"{repeated:,} of its questions are in an earlier file too, and count once"
            self._data.report(file, [Problem(None, reason, left_out=False)])

    @property
    def answered_tables(self) -> list[Path]:
        """What a study is to be given. One without answers could replace the questions of another."""
        own = [table.path for _, table in self.tables if table.rows]
        return [self.source] if len(own) == len(self.tables) else own

    @property
    def has_other_questions(self) -> bool:
        """Whether adding the folder of clips to a study would add further questions."""
        return self._data.has_other_questions or self.answered_tables != [self.source]

    def with_files(self, modalities: Sequence[Modality]) -> list[InstanceRow]:
        """A clip with no picture would pass off its subtitles as everything."""
        clips = dict.fromkeys(row.clip for row in self.rows.values())
        if (kinds := _NEEDED_FOR.get(min(modalities, key=["image", "audio", "text"].index))) is None:
            inline = self._data.subtitles.keys() | self._data.subtitle_files.keys()
            lacking = self._data.files.lacking([clip for clip in clips if clip not in inline], ["subtitles"])
        else:
            lacking = self._data.files.lacking(clips, kinds)
        notes = notes_on_lacking(lacking, len(clips))
        if len(lacking) == len(clips):
            raise InputError(
                f"{self.clips}: {notes[0]}. Unpack any archives, say where the files are with --media or "
                "which column names them with --column clip=NAME, or name the --modalities that there are"
            )
        self._data.report(self.source.name, [Problem(None, note, left_out=False) for note in notes])
        return [row for row in self.rows.values() if row.clip not in lacking]

    @contextmanager
    def sources(self, clip: str) -> Iterator[Sources]:
        with TemporaryDirectory() as scratch:
            yield self._data.sources(clip, Path(scratch))

    def categories(self) -> dict[str, dict[str, str]]:
        """By column, each question's value."""
        columns: dict[str, dict[str, str]] = defaultdict(dict)
        for id, row in self.rows.items():
            for column, value in ({"file": self._files[id]} | row.columns).items():
                columns[column][id] = value
        return {column: values for column, values in columns.items() if self._is_a_category(values)}

    def _is_a_category(self, by_id: dict[str, str]) -> bool:
        values, clips = set(by_id.values()), {self.rows[id].clip for id in by_id}
        pairs = {(self.rows[id].clip, value) for id, value in by_id.items()}
        names_clips = len(clips) == len(values) == len(pairs) > _FEW_CLIPS
        is_short = max(map(len, values)) <= _LONGEST_VALUE
        return (
            1 < len(values) <= min(_MOST_VALUES, len(by_id) - 1)
            and is_short
            and not (names_clips or self._gives_the_gold(by_id))
        )

    def _gives_the_gold(self, by_id: dict[str, str]) -> bool:
        """As a second column of answers does, by their letters, numbers or text."""
        golds = [(value, self.rows[id].answer or 0, self.rows[id].options) for id, value in by_id.items()]
        pairs = {(value, gold) for value, gold, _ in golds}
        is_one_to_one = len(pairs) == len(dict(pairs)) == len({gold for _, gold in pairs})
        if is_one_to_one and all(len(value) <= len("(A)") for value, _ in pairs):
            return True
        return all(value.casefold().endswith(options[gold].casefold()) for value, gold, options in golds)

    def problems(self) -> list[ListedProblem]:
        """Each once, and with no folder of this machine, since the report may be published."""
        roots = {
            folder for path in (self.source, self.clips) for folder in (path.parent, path) if folder.is_dir()
        }
        folders = {
            f"{form}{os.sep}" for root in roots for form in (root.absolute(), root.resolve()) if form.name
        }
        found = {}
        for problem in self._data.problems:
            reason = problem["reason"]
            for folder in sorted(folders, key=len, reverse=True):
                reason = reason.replace(folder, "")
            found[problem.get("file"), problem["row"], reason] = problem | {"reason": reason}
        return list(found.values())


def drawn(rows: list[InstanceRow], size: int | None, seed: int) -> list[InstanceRow]:
    """A study with this seed draws by the same lots. Clips come in random order, in case it stops."""
    sample = sorted(rows, key=lambda row: lot(seed, "sample", row.id))[:size]
    return sorted(sample, key=lambda row: (lot(seed, "audit", row.clip), row.start, row.end or 0))


def fingerprint(sources: Sources) -> str:
    """By each file's size and both its ends, since hashing a whole benchmark's videos would take hours."""
    digest = hashlib.sha256()
    for kind, path in sorted(sources.items()):
        with path.open("rb") as file:
            digest.update(f"{kind} {(size := path.stat().st_size)}".encode() + file.read(_END_BYTES))
            file.seek(max(0, size - _END_BYTES))
            digest.update(file.read())
    return digest.hexdigest()
