"""What the SDK returns for a modality study, beside the server's own replies."""

from typing_extensions import TypedDict

from stumper._core.formats.problems import ListedProblem
from stumper._kinds.clips.results import ClipsSent, FirstQuestion
from stumper._kinds.modality.api import ExtensionStatus, RowCounts, SampleSummary


class Extended(ExtensionStatus):
    clips: ClipsSent
    problems: list[ListedProblem]


class Share(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    method: str
    plain_count: float | None
    undecided: int


class ForestQuality(TypedDict):
    test_accuracy: float | None
    cross_validated_accuracy: float | None
    beats_baseline: bool


class MapSummary(TypedDict):
    """What summary.json holds."""

    format: int
    questions: int
    population: int
    simulated: bool
    shares: dict[str, Share]
    unsolved: Share
    multimodal: int
    version: str | None
    forests: dict[str, ForestQuality]
    not_yet: dict[str, str]
    model: str | None
    notices: list[str]


class MapReport(MapSummary):
    report: str


class TableRead(TypedDict):
    file: str
    rows: int


class QuestionCounts(RowCounts):
    left_out: int


class DataSetAdded(QuestionCounts, SampleSummary):
    tables: list[TableRead]
    first: FirstQuestion | None
    # The clips that a table of credits says something of.
    described: int
    clips: ClipsSent
    problems: list[ListedProblem]


class ModalityExport(TypedDict):
    out: str
    instances: int
    votes: int
    crowd_labels: int
    unlabelled: int
    reviews: int
    finished: bool
    model: str | None
