"""VQA accuracy."""

from collections.abc import Sequence

from stumper._rules.normalise import normalise, trim


def accuracy(prediction: str, answers: Sequence[str], *, always_normalise: bool = False) -> float:
    """The mean, over the leave-one-out sets of `answers`, of min(1, matches / 3), as a fraction."""
    prediction, answers = trim(prediction), [trim(answer) for answer in answers]
    # The official scorer compares raw text when everyone gave the same answer.
    if always_normalise or len(set(answers)) > 1:
        prediction, answers = normalise(prediction), [normalise(answer) for answer in answers]
    matches = answers.count(prediction)
    return sum(min(1, (matches - (left_out == prediction)) / 3) for left_out in answers) / len(answers)
