"""What the SDK returns for any study on clips, beside the server's own replies."""

from typing_extensions import TypedDict

from stumper._api.results import Rehearsed


class FirstQuestion(TypedDict):
    """A table's first question as it was understood."""

    clip: str
    question: str
    options: list[str]
    # The gold option, counted from 0.
    answer: int | None


class ClipsSent(TypedDict):
    needed: int
    sent: int
    without_files: list[str]


class ClipsRehearsed(Rehearsed):
    answers: int
