"""A file of VQA questions, matched with a folder of images or holding its own."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats import image_files, parquet
from stumper._core.models import MAX_QUESTION_LENGTH
from stumper._core.validation import validate
from stumper._kinds.adversarial.formats import hub_images, vqa


@dataclass(frozen=True)
class ImageQuestion:
    where: str
    # The id as text, and as the file has it.
    key: str
    question_id: object
    image: Path
    question: str
    image_id: str | None
    fields: dict[str, Any] = field(compare=False)


def read_image_questions(path: Path, folder: Path) -> list[ImageQuestion]:
    records = vqa.read_vqa_records(path, "questions")
    parsed = vqa.parse_rows(path, records, vqa.VqaQuestion).values()
    names = image_files.images_in(folder)
    rows = []
    for number, (raw, row) in enumerate(zip(records.rows, parsed, strict=True), 1):
        where, name = f"{path}, row {number}", row.image or row.image_id
        try:
            if not name:
                raise InputError("it has neither 'image' nor 'image_id'")
            if (image := names.find(name)) is None:
                raise InputError(f"there is no image {name} in {folder}")
            rows.append(_question(where, raw, row, image))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    return rows


def _question(where: str, raw: dict[str, Any], row: vqa.VqaQuestion, image: Path) -> ImageQuestion:
    question = " ".join(row.question.split())
    if not 0 < len(question) <= MAX_QUESTION_LENGTH:
        raise InputError(f"a question has 1 to {MAX_QUESTION_LENGTH} characters, not {len(question)}")
    # The official scorer needs ids of the type that the questions have.
    given = raw.get("question_id")
    is_integer = isinstance(given, int | float) and given % 1 == 0
    as_given = int(raw["question_id"]) if is_integer else row.question_id
    return ImageQuestion(where, row.question_id, as_given, image, question, row.image_id, raw)


def unpack_parquet(source: Path, files: list[Path], into: Path) -> list[ImageQuestion]:
    """Writes each of their images once into a folder, since a model reads them one at a time."""
    if not hub_images.image_column(files):
        if "options" in parquet.columns_of(files):
            raise InputError(
                f"{source}: these are questions on clips; its README.md says how to score a model on them"
            )
        raise InputError(f"{source}: it was published without its images; name one file, and --images")
    rows: list[ImageQuestion] = []
    first_rows: dict[str, int] = {}
    paths: dict[str, Path] = {}
    for number, image, stored in hub_images.read_images(files, (*vqa.HUB_IDS, "question")):
        where, raw = f"{source}, row {number}", vqa.from_the_hub(stored, number)
        try:
            row = validate(vqa.VqaQuestion, raw)
            if first_rows.setdefault(row.question_id, number) != number:
                raise InputError(f"question {row.question_id} is also in row {first_rows[row.question_id]}")
            if image.digest not in paths:
                paths[image.digest] = into / f"image-{len(paths) + 1:08}"
                paths[image.digest].write_bytes(image.read())
            rows.append(_question(where, raw, row, paths[image.digest]))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except OSError as error:
            raise InputError(
                f"{into}: {error.strerror}; set TMPDIR to a folder with room for the images"
            ) from None
    if not rows:
        raise InputError(f"{source}: the file holds no questions")
    return rows
