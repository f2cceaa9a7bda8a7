"""What becomes of a claimed success, once no more answers will come."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stumper._rules.answers import Answer
from stumper._rules.confirm import is_confirmed
from stumper._rules.filtering import reasons_to_drop
from stumper._rules.majority import majority
from stumper._rules.split import split_of_question
from stumper._settings import AdversarialSettings


@dataclass(frozen=True)
class Outcome:
    status: str
    label: str = ""
    tied: bool = False
    split: str = ""
    drop_reasons: list[str] = field(default_factory=list)


def decide(
    model_answer: str, answers: Sequence[Answer], flags: int, image_split: str, settings: AdversarialSettings
) -> Outcome:
    """`answers` includes the writer's. `flags` counts the verifiers who called the question invalid."""
    if flags >= settings.invalid_flags:
        return Outcome("dropped", drop_reasons=["flagged_invalid"])
    if len(answers) <= settings.verifiers:
        return Outcome("dropped", drop_reasons=["too_few_answers"])
    if reasons := reasons_to_drop(
        answers, settings.filter_rule, settings.min_confident, settings.min_agreeing
    ):
        return Outcome("dropped", drop_reasons=reasons)
    confirmed = is_confirmed(model_answer, answers, settings.refuting_answers)
    split = split_of_question(
        image_split, confirmed=confirmed, train_on_held_out_images=settings.train_on_held_out_images
    )
    return Outcome("confirmed" if confirmed else "refuted", *majority(answers), split)
