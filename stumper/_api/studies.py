"""The routes for a study as a whole, and for its jobs."""

from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import ReadOnly, TypedDict

from stumper._api.routes import ById, Flag, Nothing, Route, Timestamp


class Loading(TypedDict):
    """The study is created once none of its models is still loading."""

    loading: list[str]


class Definition(TypedDict):
    uid: str
    settings: dict[str, Any]


class Finding(TypedDict):
    name: str
    ok: bool
    detail: str


class JobProgress(TypedDict):
    model: str
    doing: str
    done: int
    total: int


class JobOutcome(TypedDict):
    outcome: str
    detail: str
    model: NotRequired[str]
    version: NotRequired[int | None]


class JobNews(TypedDict):
    purpose: str
    round: int | None
    state: str
    progress: JobProgress | None


class JobReport(JobNews):
    id: int
    outcomes: list[JobOutcome]


class RoundStatus(TypedDict):
    number: int
    finished: bool
    closed_stages: list[str]
    affected_by: list[str]
    # By stage and state.
    slots: dict[str, dict[str, int]]


class CrowdStatus(TypedDict):
    qualifying: int
    in_review: int
    active: int
    # They could work, but their visit has ended. `qualifying` and `active` leave them out.
    left: int
    paused: int
    rejected: int
    excluded: int
    erased: int
    flagged: int
    below_floor: int
    checks: int
    recruiting: bool
    places: int
    places_taken: int


class Goal(TypedDict):
    """How far the study is with what it is for."""

    counts: str
    done: int
    # Nothing if it simply goes through its material.
    target: int | None


class UsedModel(TypedDict):
    model: str
    calls: int
    failed: int
    input_tokens: int
    output_tokens: int
    # Nothing without a price.
    cost: float | None


class Spending(TypedDict):
    currency: str
    # What people have earned or been promised, with the panel's fee.
    cost: float
    budget: float | None


class NextStep(TypedDict):
    code: Literal[
        "retry",
        "pay",
        "export",
        "resume",
        "add",
        "raise_limit",
        "invite",
        "review",
        "approve",
        "wait",
        "watch",
    ]
    detail: str


class Status(TypedDict):
    """Each kind of study adds to this."""

    name: str
    kind: str
    rehearsal: bool
    state: Literal["running", "paused", "stopped"]
    next_step: NextStep
    goal: Goal
    spending: Spending
    # How many of each sort a manager has made.
    edits: dict[str, int]
    annotators: int
    simulated_annotators: int
    rounds: ReadOnly[Sequence[RoundStatus]]
    model_jobs: list[JobReport]
    # Where the backends that answer run their models, and why not on a GPU that is present.
    model_devices: list[str]
    jobs_due: int
    crowd: CrowdStatus
    people_needed: dict[str, int]
    warnings: list[str]


class Advance(TypedDict):
    stage: Annotated[str | None, Field(default=None)]
    round: Annotated[int | None, Field(default=None)]
    dry_run: Flag


class Closing(TypedDict):
    round: int
    stage: str
    ends_round: bool
    items_unfinished: int
    slots_closed: int
    slots_in_progress: int


class Steered(TypedDict):
    name: str
    state: Literal["running", "paused", "stopped"]
    tasks_in_progress: int
    # Those that nobody is working on. A stop closes them.
    tasks_open: int


class Stopping(TypedDict):
    dry_run: Flag


class Deletion(TypedDict):
    unpaid: Flag
    dry_run: Flag


class Deleted(TypedDict):
    name: str
    annotators: int
    answers: int
    # Those that no other study uses.
    files: int


class Adjustment(TypedDict):
    """Settings that replace the stored ones of the same name."""

    settings: dict[str, Any]


class Preview(TypedDict):
    stage: str
    link: str
    instructions_version: int


class InstructionsVersion(TypedDict):
    stage: str
    version: int
    created_at: Timestamp
    text: str
    examples: list[dict[str, Any]]


class DownloadWanted(TypedDict):
    what: Literal["export", "dataset", "report"]
    license: Annotated[str, Field(default="unknown")]
    creator: Annotated[str, Field(default="", max_length=500)]
    url: Annotated[str, Field(default="", max_length=2000)]
    hide_test_answers: Flag
    # The column that a report is broken down by, if not all that have a few values.
    by: Annotated[str, Field(default="")]


HEALTH = Route("GET", "health/", Nothing, list[Finding])
STUDIES = Route("GET", "studies/", Nothing, list[str])
# Its request is a study's settings, which the study's kind checks.
CREATE = Route("POST", "studies/", dict[str, Any], Loading)

# It takes a picture's bytes, and gives its stored name.
EXAMPLE_IMAGES = "example-images/"
# The routes of every other module, and these, follow `studies/<name>/`.
DEFINITION = Route("GET", "", Nothing, Definition)
STATUS = Route("GET", "status/", Nothing, Status)
ADVANCE = Route("POST", "advance/", Advance, Closing)
JOB = Route("GET", "jobs/<int:id>/", ById, JobReport)
TRAIN = Route("POST", "train/", Nothing, JobReport)
# A kind may stop other work beside jobs, and describes that in its own way.
CANCEL = Route("POST", "cancel/", Nothing, list[Mapping[str, Any]])
FAILURES = Route("GET", "failures/", Nothing, list[str])
RETRY = Route("POST", "retry/", Nothing, list[str])
WRITE_REPORT = Route("POST", "report/", Nothing, NoneType)
PAUSE = Route("POST", "pause/", Nothing, Steered)
RESUME = Route("POST", "resume/", Nothing, Steered)
STOP = Route("POST", "stop/", Stopping, Steered)
DELETE = Route("POST", "delete/", Deletion, Deleted)
ADJUST = Route("POST", "settings/", Adjustment, NoneType)
PREVIEWS = Route("GET", "previews/", Nothing, list[Preview])
INSTRUCTIONS = Route("GET", "instructions/", Nothing, list[InstructionsVersion])
PREPARE_DOWNLOAD = Route("POST", "downloads/", DownloadWanted, NoneType)
