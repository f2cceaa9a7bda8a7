"""What an audit finds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel
from typing_extensions import TypedDict

from stumper._api.studies import UsedModel
from stumper._core.formats.problems import ListedProblem
from stumper._kinds.clips.instances import InstanceRow
from stumper._kinds.clips.rules.masks import Mask, mask_named
from stumper._kinds.clips.rules.omissions import Omission

ONE_FRAME, EVERYTHING = "one_frame", "all"


class Scores(BaseModel):
    """The model's probabilities for one question's options."""

    # By the name of each mask.
    probabilities: dict[str, list[float]]
    one_frame: list[float] | None
    # With no clip, over several orders of the options.
    blind: list[float]
    subtitle_overlaps: list[float] | None
    omitted: dict[str, str]
    # The masks, and ONE_FRAME, under which it mostly chose no option.
    declined: list[str]

    @property
    def modalities(self) -> Mask:
        return max(map(mask_named, self.probabilities), key=len)


class Audited(NamedTuple):
    row: InstanceRow
    scores: Scores


class Limits(NamedTuple):
    """On a served model, over all the runs into one folder."""

    calls: int
    cost: float | None


@dataclass
class Outcome:
    """What the model's run has given."""

    model: str
    remarks: list[str]
    audited: list[Audited] = field(default_factory=list)
    without_files: int = 0
    unfinished: str | None = None
    usage: UsedModel | None = None


class Accuracy(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    chance: float
    questions: int


class Shortcut(TypedDict):
    name: str
    # Both are empty for one that holds in the whole set.
    column: str
    value: str
    accuracy: Accuracy
    detail: str


class AuditSummary(TypedDict):
    format: int
    model: str
    # Those with a gold answer, and those of them that the model has answered.
    questions: int
    audited: int
    clips: int
    # Why it has stopped short, if it has.
    unfinished: str | None
    # By what was shown: "none", each modality, "one_frame" and "all".
    accuracy: dict[str, Accuracy]
    above_chance: bool
    # On modalities. There are none unless the model is above chance.
    conclusions: list[str]
    # Only those that were found.
    shortcuts: list[Shortcut]
    giveaways: list[str]
    omitted: list[Omission]
    usage: UsedModel | None
    notices: list[str]
    problems: list[ListedProblem]


class AuditReport(AuditSummary):
    report: str
    cleaned: list[str]
    commands: list[str]
