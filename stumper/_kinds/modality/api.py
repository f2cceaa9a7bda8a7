"""The routes that only a modality study has."""

from types import NoneType
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from stumper._api.routes import Flag, Nothing, Page, Route
from stumper._api.studies import JobReport, UsedModel
from stumper._kinds.clips.api import ClipRecord, ClipStatus, LabelledQuestion, ScoredQuestion
from stumper._kinds.clips.instances import InstanceRow


class SampleSummary(TypedDict):
    questions: int
    without_gold: int
    too_late: int
    sample: dict[str, int]
    warnings: list[str]


class RunProgress(TypedDict):
    step: str
    done: int
    total: int


class ListedRun(TypedDict):
    model: str
    version: str | None
    state: str
    detail: str | None
    progress: RunProgress | None
    trained_on: int
    scored: int
    in_use: str | None


class RunStatus(ListedRun):
    questions: int


class ForestStatus(TypedDict):
    version: str | None
    modalities: list[str]
    not_yet: dict[str, str]
    versions: int
    refit_due: bool
    failure: str | None


class ReviewCounts(TypedDict):
    preparing: int
    open: int
    done: int


class ExtensionStatus(TypedDict):
    run: RunStatus | None
    forests: ForestStatus | None
    reviews: ReviewCounts
    # With the calls for the writers of multimodal studies on this one.
    served_models: list[UsedModel]
    currency: str


class Absence(TypedDict):
    modality: str
    reason: str
    questions: int
    clips: list[str]


class ModalityStatus(ClipStatus, SampleSummary, ExtensionStatus):
    absent: list[Absence]
    solved_alone: int
    unsolved_alone: int
    unknown_alone: int
    suspects: int
    dropped: int


class _SampleFacts(TypedDict):
    gold: str
    sample: str
    split: str
    absent: dict[str, str]
    solved: bool | None


class SampleRecord(ClipRecord, _SampleFacts):
    pass


class SampledQuestion(LabelledQuestion, _SampleFacts):
    pass


class QuestionRows(TypedDict):
    file: Annotated[str, Field(max_length=1000)]
    rows: Annotated[dict[int, InstanceRow], Field(max_length=5000)]


class RowCounts(TypedDict):
    added: int
    changed: int
    duplicates: int


class RowsStored(RowCounts):
    # Why, by the row's number.
    refused: dict[str, str]


class RunWanted(TypedDict):
    afresh: Flag


class ReviewsWanted(TypedDict):
    count: Annotated[int, Field(ge=0, le=5000)]


class ReviewRecord(TypedDict):
    id: str
    modality: str
    solvable: bool
    probability: float | None
    forests: str
    reviewer: str
    seconds: float
    simulated: bool
    instructions_version: int | None


class DynamicsWanted(TypedDict):
    epochs: Annotated[int, Field(default=3, ge=2, le=50)]


class CurveRecord(TypedDict):
    id: str
    model_version: str
    trained_on: bool
    probabilities: list[float]


STATUS = Route("GET", "status/", Nothing, ModalityStatus)
RECORDS = Route("GET", "records/", Page, list[SampleRecord])
ADD_QUESTIONS = Route("POST", "instances/", QuestionRows, RowsStored)
CLEAR_QUESTIONS = Route("DELETE", "instances/", Nothing, NoneType)
DRAW_SAMPLE = Route("POST", "sample/", Nothing, SampleSummary)
SUSPECTS = Route("GET", "suspects/", Nothing, list[SampleRecord])
EXTENSION = Route("GET", "extension/", Nothing, ExtensionStatus)
START_RUN = Route("POST", "extension/", RunWanted, NoneType)
OUTPUTS = Route("GET", "outputs/", Page, list[ScoredQuestion])
REVIEWS = Route("GET", "reviews/", Nothing, list[ReviewRecord])
OPEN_REVIEWS = Route("POST", "reviews/", ReviewsWanted, NoneType)
DYNAMICS = Route("POST", "experiments/dynamics/", DynamicsWanted, JobReport)
CURVES = Route("GET", "experiments/dynamics/", Nothing, list[CurveRecord])
