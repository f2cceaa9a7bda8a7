"""The routes that only an adversarial study has, but for its experiments."""

from collections.abc import Sequence
from types import NoneType
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import ReadOnly, TypedDict

from stumper._api import typed
from stumper._api.people import StoredCheck
from stumper._api.questions import Correction, Edit, ListedQuestion
from stumper._api.routes import ById, Digest, Flag, Nothing, Page, Route
from stumper._api.studies import RoundStatus, Status, UsedModel
from stumper._core.formats.credits import Columns
from stumper._core.models import MAX_QUESTION_LENGTH
from stumper._core.validation import STORED_NAME
from stumper._kinds.adversarial.rules.answers import Confidence

StoredName = Annotated[str, Field(pattern=f"^{STORED_NAME}$")]
FreeText = Annotated[str, Field(pattern=r"^[^\x00]+$")]
_BaseText = Annotated[FreeText, Field(max_length=MAX_QUESTION_LENGTH)]


class AdversarialRound(RoundStatus):
    images: int
    questions: dict[str, int]


class NextRound(TypedDict):
    number: int
    waits_for: Literal["training", "approval", "images", "opening", "limit", "nothing"]
    detail: str


class LiveVersion(TypedDict):
    number: int | None
    name: str


class AdversarialStatus(Status):
    rounds: ReadOnly[Sequence[AdversarialRound]]
    images: int
    images_waiting: int
    next_round: NextRound | None
    base_questions: int
    live_versions: list[LiveVersion]
    experiment_slots: dict[str, dict[str, int]]
    served_models: list[UsedModel]
    model_cost: float | None
    max_model_cost: float | None
    currency: str


class Author(TypedDict):
    annotator: str
    simulated: bool


class GivenAnswer(Author):
    """It has an answer with its confidence, or else a flag. The writer's names the try that it is on."""

    answer: NotRequired[str]
    confidence: NotRequired[Confidence]
    flag: NotRequired[str]
    attempt: NotRequired[int]
    instructions_version: int | None


class Judgment(Author):
    raw_answer: str
    model_answer: str | None
    writer_answer: str | None


class ModelReply(TypedDict):
    """One of the answers to a try. Only a served model's has the fields from `reply` on."""

    model: str
    answer: str
    verdict: str | None
    # For each of the record's `judgments`, that verifier's stance on this answer.
    judgments: NotRequired[list[str | None]]
    reply: NotRequired[str]
    reasoning: NotRequired[str]
    served_name: NotRequired[str]
    prompt: NotRequired[str]
    input_tokens: NotRequired[int | None]
    output_tokens: NotRequired[int | None]
    seconds: NotRequired[float]


# `try` is a keyword, so no class can declare it.
_Numbered = TypedDict("_Numbered", {"try": int})


class Record(_Numbered):
    """One try, with all that followed from it."""

    id: int
    round: int
    image_id: int
    file_name: str
    question: str
    writer: str
    simulated: bool
    task: int | None
    task_finished: bool
    task_seconds: float | None
    model: str
    model_answer: str
    verdict: str | None
    by_spelling: bool
    instructions_version: int | None
    status: str
    # A claim's, or a manager's.
    label: str
    corrected: bool
    split: str
    # Only with a panel or a served model.
    model_replies: NotRequired[list[ModelReply]]
    # Only a claim has all of the rest.
    tied: NotRequired[bool]
    drop_reasons: NotRequired[list[str]]
    accepted: NotRequired[list[str]]
    votes: NotRequired[list[GivenAnswer]]
    judgments: NotRequired[list[Judgment]]


class ListedImage(TypedDict):
    id: int
    round: int | None
    file_name: str
    source_names: list[str]
    width: int
    height: int
    split: str
    columns: dict[str, str]


class Digests(TypedDict):
    digests: Annotated[list[Digest], Field(max_length=1000)]


class ImageColumns(TypedDict):
    # By id.
    images: Annotated[dict[int, Columns], Field(max_length=1000)]


class Withdrawn(TypedDict):
    image_id: int
    withdrawn: bool
    questions: int


class ImageCopy(TypedDict):
    file: str | None
    copy_of: str | None
    same_split: bool


class ListedCopy(ImageCopy):
    id: int


class NamedDigests(TypedDict):
    files: Annotated[list[tuple[FreeText, Digest]], Field(max_length=1000)]


class QuestionKeys(TypedDict):
    keys: list[Digest]


class BaseRow(TypedDict):
    key: Digest
    file_name: StoredName
    question: _BaseText
    answers: Annotated[list[_BaseText], Field(min_length=1, max_length=1000)]
    # Only an outside set has groups.
    group: Annotated[str, Field(default="", pattern=r"^[^\x00]*$", max_length=MAX_QUESTION_LENGTH)]


class BaseRows(TypedDict):
    rows: list[BaseRow]


class NewImageCheck(TypedDict):
    file_name: StoredName
    question: typed.Question
    accepted: Annotated[list[typed.Answer], Field(min_length=1, max_length=100)]
    wrong: Annotated[list[typed.Answer], Field(default=[], max_length=100)]


class ListedVersion(TypedDict):
    number: int | None
    name: str
    model: str
    live: bool
    through_round: int | None
    whole_round: bool
    objection: str | None
    folder: str | None
    # The stored version's manifest.json, which has a format version of its own.
    manifest: dict[str, Any] | None


class VersionNumber(TypedDict):
    number: Annotated[int, Field(ge=0, le=10**9)]


class RolledBack(TypedDict):
    # Nothing while the backend loads it.
    version: ListedVersion | None


class EvaluationWanted(TypedDict):
    compare: Flag
    # Models from outside the pool.
    models: Annotated[list[FreeText], Field(default=[])]


class EvaluationQueued(TypedDict):
    # Nothing when there is nothing to do.
    job: int | None
    # False when an earlier request comes first.
    own: bool


class EvaluatedVersion(ListedVersion):
    in_pool: bool
    held_out: bool
    snapshot: str
    # Nothing where a served model declined.
    answers: dict[str, str | None]


class Judged(TypedDict):
    judge: str
    # By version and example. Nothing where the judge gave no verdict.
    verdicts: dict[str, dict[str, bool | None]]
    # For answers that verifiers have judged too: the image, and whether the judge agrees with them.
    agreement: list[tuple[int, bool]]


class Evaluation(TypedDict):
    """All that the report's tables of accuracy are worked out from."""

    # Each holds the fields of an `Example`, in order.
    examples: Sequence[Sequence[Any]]
    too_little: str
    versions: list[EvaluatedVersion]
    judged: Judged | None


def answers_of(record: Record) -> list[str]:
    """Of every model that it was put to."""
    return [reply["answer"] for reply in record.get("model_replies", ())] or [record["model_answer"]]


def targets_of(record: Record) -> list[str]:
    """The versions that it was put to."""
    return sorted({reply["model"] for reply in record.get("model_replies", ())}) or [record["model"]]


STATUS = Route("GET", "status/", Nothing, AdversarialStatus)
RECORDS = Route("GET", "records/", Page, list[Record])
IMAGES = Route("GET", "media/", Page, list[ListedImage])
# Its reply holds the digests that need not be sent.
KNOWN_UPLOADS = Route("POST", "known-uploads/", NamedDigests, list[str])
IMAGE_IDS = Route("POST", "image-ids/", Digests, dict[str, int])
DESCRIBE_IMAGES = Route("POST", "image-columns/", ImageColumns, NoneType)
DROP = Route("POST", "drop/", Edit, ListedQuestion)
CORRECT = Route("POST", "correct/", Correction, ListedQuestion)
WITHDRAW = Route("POST", "withdraw/", Edit, Withdrawn)
COPIES = Route("GET", "copies/", Page, list[ListedCopy])
# Its reply counts the images that got a fingerprint.
NOTE_EARLIER_IMAGES = Route("POST", "copies/", Nothing, int)
KNOWN_BASE_QUESTIONS = Route("POST", "known-base-questions/", QuestionKeys, list[str])
ADD_BASE_QUESTIONS = Route("POST", "base-questions/", BaseRows, NoneType)
CLEAR_BASE_QUESTIONS = Route("DELETE", "base-questions/", Nothing, NoneType)
ADD_CHECK = Route("POST", "image-checks/", NewImageCheck, StoredCheck)
CLOSE_TASK = Route("POST", "tasks/<int:id>/close/", ById, NoneType)
APPROVE = Route("POST", "approve/", Nothing, NextRound)
VERSIONS = Route("GET", "versions/", Nothing, list[ListedVersion])
ROLL_BACK = Route("POST", "versions/", VersionNumber, RolledBack)
EVALUATE = Route("POST", "evaluation/", EvaluationWanted, EvaluationQueued)
EVALUATION = Route("GET", "evaluation/", Nothing, Evaluation)
