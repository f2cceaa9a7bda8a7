import math
from typing import Literal, NamedTuple

Confidence = Literal["yes", "maybe", "no"]


class Answer(NamedTuple):
    text: str
    confidence: Confidence


def scaled(out_of_ten: int, answers: int) -> int:
    """One of the paper's thresholds, for another number of answers."""
    return math.ceil(out_of_ten * answers / 10)
