"""`predict`: a model's answers to a file of questions."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from stumper._core.chat.replies import DECLINED, LASTING, NoAnswer
from stumper._core.chat.settings import ServedModel, served_model, warn_of_leaving
from stumper._core.errors import InputError, ServerError, StumperError
from stumper._core.formats import image_files, parquet, published
from stumper._core.formats.journal import Journal
from stumper._core.formats.records import Records, check_target, write_records
from stumper._core.model_names import BLIP
from stumper._core.models import anchored, require_extra
from stumper._kinds.adversarial.formats import hub_images
from stumper._kinds.adversarial.formats.image_questions import (
    ImageQuestion,
    read_image_questions,
    unpack_parquet,
)

if TYPE_CHECKING:
    from stumper_backend.answers import Answerer, ImageSource

Model = str | os.PathLike[str] | Mapping[str, Any] | None
# Questions go image by image, so few need to be kept.
_CACHE_BYTES = 400 * 10**6
_MOST_MODEL_FAILURES = 20


class Predicted(TypedDict):
    answers: int
    model: str
    # Those that a served model would not answer, which are empty.
    declined: int


def predict(
    questions: str | os.PathLike[str],
    images: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    split: str | None = None,
    model: Model = None,
    base_url: str | None = None,
    key: str | None = None,
    allow_declined: bool = False,
    device: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Predicted:
    """Writes VQA results to `out`, and returns `{"answers", "model", "declined"}`. A stopped run resumes.

    `questions` may be Parquet that holds its images, as a file or a folder, and then needs no `images`.
    A published folder's test split is the default.
    The model is BLIP by default. A served one has a `base_url`, or is a mapping as in a study file.
    With `allow_declined`, a question that it will not answer gets an empty answer.
    """
    chosen, source = chosen_model(model, base_url, key), Path(questions)
    if out is None:
        raise InputError("name the file for the answers with `out`")
    published.check_no_split(source, split)
    shards = _with_own_images(source, split)
    if bool(shards) == (images is not None) and (shards or source.exists()):
        raise InputError(
            "a file of questions needs --images, and a published folder has its own, as Parquet may"
        )
    with TemporaryDirectory() as unpacked:
        if shards:
            rows = unpack_parquet(source, shards, Path(unpacked))
        else:
            rows = read_image_questions(source, Path(images or ""))
        for file in shards or [source]:
            check_target(Path(out), file)
        return _answer(rows, Path(out), chosen, allow_declined, device, progress)


def _with_own_images(source: Path, split: str | None) -> list[Path]:
    if source.is_dir():
        files = published.files_of(source, split)
    elif not parquet.is_parquet(source) or not hub_images.image_column(files := parquet.files_of(source)):
        return []
    for problem in parquet.missing_shards(files):
        logging.getLogger(__name__).warning("%s: %s.", source, problem.reason)
    return files


def _answer(
    rows: list[ImageQuestion],
    target: Path,
    chosen: ServedModel | str,
    allow_declined: bool,
    device: str | None,
    progress: Callable[[int, int], None] | None,
) -> Predicted:
    try:
        journal = Journal(target)
        try:
            with _logging_to(journal.path.with_suffix(".log")), _ready(chosen, device) as answerer:
                run = _Run(rows, journal, progress or (lambda done, total: None))
                run.answer(answerer, chosen if isinstance(chosen, str) else chosen.base_url)
        finally:
            if not journal.path.stat().st_size:
                journal.path.unlink()
        run.check(allow_declined)
        results = [{"question_id": row.question_id, "answer": run.answers.get(row, "")} for row in rows]
        write_records(target, "predictions", Records(results))
        journal.path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}") from None
    return {"answers": len(results), "model": answerer.version, "declined": len(run.declined)}


def chosen_model(model: Model, base_url: str | None, key: str | None) -> ServedModel | str:
    if served := served_model(model, base_url, key):
        require_extra("served", "pillow_heif")
        warn_of_leaving([served])
        return served
    require_extra("models", "torch", "transformers", "pillow_heif")
    return anchored(BLIP if model is None else str(model), Path())


@contextmanager
def _ready(model: ServedModel | str, device: str | None) -> Iterator["Answerer"]:
    if isinstance(model, ServedModel):
        from stumper_backend.served import asking, sight

        sight.prove(model)
        yield asking.answerer(model)
    else:
        from stumper_backend.engine.loader import Loader
        from stumper_backend.engine.pool import Pool
        from stumper_backend.engine.runner import Runner

        loaded = Pool(Loader(device)).model(model).result()
        with closing(Runner(_CACHE_BYTES)) as runner:
            yield runner.answerer(loaded)


class _Run:
    def __init__(
        self, rows: list[ImageQuestion], journal: Journal, progress: Callable[[int, int], None]
    ) -> None:
        self._rows, self._journal, self._progress = rows, journal, progress
        self.answers: dict[ImageQuestion, str] = {}
        self.declined: list[StumperError] = []
        self._failures: list[StumperError] = []
        self._gives_up = False

    def answer(self, model: "Answerer", source: str) -> None:
        """The calls in flight are awaited even when it gives up, since they have been paid for."""
        from stumper_backend.engine.bulk import answer_all

        self._progress(0, len(self._rows))
        for (row, key), outcome in answer_all(model, self._unanswered((source, model.version))):
            if isinstance(outcome, StumperError):
                self._fail(row, outcome)
            else:
                self._journal.add(key, outcome.text)
                self._note(row, outcome.text)

    def check(self, allow_declined: bool) -> None:
        if failures := self._failures + ([] if allow_declined else self.declined):
            log = self._journal.path.with_suffix(".log")
            kept = f"; the others are kept in {self._journal.path} for the next run" if self.answers else ""
            where_log = f". The log is {log}" if log.exists() else ""
            way_out = "" if self._failures else ". With --allow-declined they get an empty answer"
            raise type(failures[0])(
                f"{failures[0]}. {len(self._rows) - len(self.answers)} of {len(self._rows)} questions have "
                f"no answer{kept}{where_log}{way_out}"
            )

    def _unanswered(
        self, model: tuple[str, str]
    ) -> Iterator[tuple[tuple[ImageQuestion, tuple[str, ...]], "ImageSource", str]]:
        from stumper_backend import pictures

        picture_of = lru_cache(1)(lambda image: pictures.from_bytes(image_files.read_file(image)))
        for row in sorted(self._rows, key=lambda row: row.image):
            if self._gives_up:
                return
            try:
                picture = picture_of(row.image)
            except InputError as error:
                self._fail(row, error)
                continue
            key = (*model, picture.key, row.question)
            if (earlier := self._journal.get(key)) is None:
                yield (row, key), picture, row.question
            else:
                self._note(row, earlier)

    def _note(self, row: ImageQuestion, answer: str) -> None:
        self.answers[row] = answer
        self._progress(len(self.answers), len(self._rows))

    def _fail(self, row: ImageQuestion, error: StumperError) -> None:
        cause = error.failure if isinstance(error, NoAnswer) else None
        sort = InputError if isinstance(error, InputError) else ServerError
        (self.declined if cause in DECLINED else self._failures).append(
            sort(f"{row.where}: {row.image}: {error}")
        )
        of_the_model = sum(isinstance(failure, ServerError) for failure in self._failures)
        self._gives_up |= cause in LASTING or of_the_model >= _MOST_MODEL_FAILURES


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """A model's traceback goes to a file, which is made only if there is one."""
    logger = logging.getLogger("stumper_backend")
    handler = logging.FileHandler(path, encoding="utf-8", delay=True)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
