"""VQA accuracy."""

from collections.abc import Sequence

from stumper._rules.model_answers import same_answer
from stumper._rules.normalise import normalise, trim


def accuracy(prediction: str, answers: Sequence[str], *, always_normalise: bool = False) -> float:
    """The mean, over the leave-one-out sets of `answers`, of min(1, matches / 3), as a fraction."""
    prediction, answers = trim(prediction), [trim(answer) for answer in answers]
    # The official scorer compares raw text when everyone gave the same answer.
    if always_normalise or len(set(answers)) > 1:
        prediction, answers = normalise(prediction), [normalise(answer) for answer in answers]
    return _of_matches([answer == prediction for answer in answers])


def model_accuracy(model_answer: str, answers: Sequence[str]) -> float:
    """The same, with answers compared as a study compares them."""
    return _of_matches([same_answer(answer, model_answer) for answer in answers])


def _of_matches(matches: list[bool]) -> float:
    total = sum(matches)
    return sum(min(1, (total - left_out) / 3) for left_out in matches) / len(matches)
