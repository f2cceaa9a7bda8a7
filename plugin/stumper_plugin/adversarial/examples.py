"""Every labelled question of a study, in the form that training and the report take."""

from collections.abc import Iterator
from typing import Any

from stumper._rules.model_answers import as_label
from stumper._rules.training_data import BASE, Example
from stumper._settings import AdversarialSettings
from stumper_plugin.adversarial.records import all_records
from stumper_plugin.adversarial.study import image_split, settings_of
from stumper_plugin.models import Study


def examples_of(study: Study) -> list[Example]:
    settings = settings_of(study)
    found = [
        Example(
            f"base-{row.pk}",
            BASE,
            row.file_name,
            row.question,
            row.answers,
            image_split(row.file_name, settings),
        )
        for row in study.base_questions.order_by("pk").iterator()
    ]
    return found + [each for record in all_records(study) for each in _example(record, settings)]


def _example(record: dict[str, Any], settings: AdversarialSettings) -> Iterator[Example]:
    """None for a question with no label, and for one that is held out on a test image."""
    if record["status"] in ("confirmed", "refuted"):
        answers = [vote["answer"] for vote in record["votes"] if "answer" in vote]
    elif record["verdict"] == "correct":
        answers = [as_label(record["model_answer"])]
    else:
        return
    image, use = record["file_name"], record["split"]
    if use == "held_out" and image_split(image, settings) == "val":
        use = "check"
    if use != "held_out":
        yield Example(str(record["id"]), record["round"], image, record["question"], answers, use)
