"""Whether the crowd bears out a writer's claim."""

from collections.abc import Sequence

from stumper._rules.answers import Answer
from stumper._rules.majority import tally
from stumper._rules.model_answers import same_answer

REFUTING_ANSWERS = 3


def is_confirmed(
    model_answer: str, answers: Sequence[Answer], refuting_answers: int = REFUTING_ANSWERS
) -> bool:
    """True when the model is wrong. An answer tied for most frequent is not shown to be wrong."""
    others = [answer for answer in answers if not same_answer(answer.text, model_answer)]
    agreeing = len(answers) - len(others)
    return agreeing < refuting_answers and agreeing < max(tally(others).values(), default=0)
