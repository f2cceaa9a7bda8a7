"""VQA questions, annotations and results. VizWiz files, which name an image in place of an id, work too."""

import unicodedata
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from stumper._core.errors import InputError
from stumper._core.formats import parquet, published
from stumper._core.formats.records import Records, read_records
from stumper._core.formats.tables import column_name, first_of
from stumper._core.validation import validate
from stumper._kinds.adversarial.rules.answers import Confidence, CrowdAnswer

HUB_IDS = ("question_id", "questionid", "qid", "id")


def _whole(value: object) -> object:
    # Data frames turn 3 into 3.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


# An accent may be stored with its letter or after it, and is the same text either way.
Text = Annotated[
    str, BeforeValidator(_whole), AfterValidator(lambda text: unicodedata.normalize("NFC", text))
]
Id = Annotated[Text, BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)]


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class AnyRow(_Lenient):
    question_id: Id = Field(validation_alias=AliasChoices("question_id", "image"))


class VqaQuestion(AnyRow):
    question: Text
    image_id: Id | None = None
    image: Text | None = Field(
        default=None, validation_alias=AliasChoices("image", "image_name", "file_name")
    )


class Prediction(AnyRow):
    answer: Text


class VqaAnswer(_Lenient):
    answer: Text


class RatedAnswer(VqaAnswer):
    answer_confidence: Annotated[Confidence, BeforeValidator(_word)]


class Annotation(AnyRow):
    answers: list[VqaAnswer] = Field(min_length=1)
    answer_type: str | None = None


class TypedAnswer(VqaAnswer):
    raw_answer: Text | None = None


class Judgment(_Lenient):
    raw_answer: Text
    model_answer: str | None
    writer_answer: str | None


class JudgedAnnotation(AnyRow):
    """VizWiz's have their questions, and a study's export has the rest."""

    answers: list[TypedAnswer] = Field(min_length=1)
    question: Text = ""
    model_answer: Text = ""
    judgments: list[Judgment] = []


class RatedAnnotation(AnyRow):
    answers: list[RatedAnswer] = Field(min_length=1)

    @property
    def rated(self) -> list[CrowdAnswer]:
        return [CrowdAnswer(answer.answer, answer.answer_confidence) for answer in self.answers]


Row = TypeVar("Row", bound=AnyRow)


def parse_rows(path: Path, records: Records, model: type[Row]) -> dict[str, Row]:
    """The rows by question id, in the file's order."""
    rows: dict[str, Row] = {}
    for number, value in enumerate(records.rows, 1):
        row = validate(model, value, f"{path}, row {number}")
        if row.question_id in rows:
            first = list(rows).index(row.question_id) + 1
            raise InputError(f"{path}, row {number}: question {row.question_id} is also in row {first}")
        rows[row.question_id] = row
    return rows


def read_rows(path: Path, key: str, model: type[Row]) -> dict[str, Row]:
    return parse_rows(path, read_vqa_records(path, key), model)


def read_vqa_records(path: Path, key: str) -> Records:
    records = read_records(path, key)
    if not parquet.is_parquet(path):
        return records
    return Records([from_the_hub(row, number) for number, row in enumerate(records.rows, 1)])


def from_the_hub(stored: dict[str, Any], number: int) -> dict[str, Any]:
    """A row of Parquet in VQA's own form. With no id, a question goes by its row among all the shards."""
    row = {column_name(name): value for name, value in stored.items()}
    id_column = first_of(row, HUB_IDS)
    row["question_id"] = row[id_column] if id_column else number
    if isinstance(answers := row.get("answers"), dict):
        # The Hub stores a list of objects as an object of lists.
        lists = {key: values for key, values in answers.items() if isinstance(values, list)}
        row["answers"] = [
            dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=False)
        ]
    elif isinstance(answers, list):
        row["answers"] = [answer if isinstance(answer, dict) else {"answer": answer} for answer in answers]
    return row


def read_annotations(path: Path, split: str | None, model: type[Row]) -> dict[str, Row]:
    """From a file, or from a folder of Parquet."""
    if not path.is_dir():
        return read_rows(path, "annotations", model)
    rows = list(published.read_split(path, split, (*HUB_IDS, "question", "answers", "answer_type")))
    if not all(row.get("answers") for row in rows):
        raise published.held_back(path)
    listed = [from_the_hub(row, number) for number, row in enumerate(rows, 1)]
    return parse_rows(path, Records(listed), model)
