"""VQA questions with their images and answers."""

from pathlib import Path
from typing import NamedTuple

from stumper._errors import InputError
from stumper._formats import vqa
from stumper._formats.image_questions import read_image_questions
from stumper._models import MAX_QUESTION_LENGTH


class Labelled(NamedTuple):
    image: Path
    question: str
    answers: list[str]


class _Annotation(vqa.Annotation):
    image_id: vqa.Id | None = None


def read_base_data(questions: Path, annotations: Path, images: Path) -> list[Labelled]:
    answered, rows = vqa.read_rows(annotations, "annotations", _Annotation), []
    for row in read_image_questions(questions, images):
        if row.key not in answered:
            raise InputError(f"{row.where}: question {row.key} has no answers in {annotations}")
        if row.image_id and (other := answered[row.key].image_id) not in (None, row.image_id):
            raise InputError(f"{row.where}: its image_id is {row.image_id}, but {other} in {annotations}")
        answers = [text for each in answered[row.key].answers if (text := " ".join(each.answer.split()))]
        if not answers:
            raise InputError(f"{annotations}: every answer to question {row.key} is empty")
        if any("\0" in text or len(text) > MAX_QUESTION_LENGTH for text in (row.question, *answers)):
            raise InputError(f"{row.where}: it or an answer has a null character, or is far too long")
        rows.append(Labelled(row.image, row.question, answers))
    return rows
