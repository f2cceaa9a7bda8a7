"""What a study file may say about recruiting, checking and paying people."""

import math
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from stumper._core.errors import InputError
from stumper._core.validation import OPEN, Percent, Strict

# `first_checks` of a person's first so many tasks are checks.
FIRST_TASKS = 20
OTHER_STAGES = "other"


def _amount(value: object) -> object:
    if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
        raise ValueError("write an amount as a plain number, such as 0.05, with no sign and no comma")
    return value


Amount = Annotated[float, Field(ge=0, le=10**6), BeforeValidator(_amount)]
Code = Annotated[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{4,40}$")] | None, OPEN]
Device = Literal["desktop", "tablet", "mobile"]
_Text = Annotated[Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")] | None, OPEN]


class Recruit(Strict):
    places: int = Field(default=100, ge=0, le=10**6, description="The visits that you offer on the panel.")
    minutes: Annotated[Annotated[int, Field(ge=1, le=600)] | None, OPEN] = Field(
        default=None,
        description=(
            "The advertised length of a visit, after which it ends. By default, that of its tasks, up to 30."
        ),
    )
    tasks_per_visit: int = Field(
        default=50, ge=1, le=10**6, description="The most tasks in a visit, including all checks."
    )
    visits_per_person: int = Field(default=1, ge=1, le=10**6, description="Raise it to let people come back.")
    role: Annotated[str | None, OPEN] = Field(
        default=None, description="The one stage that recruits work in, if not any."
    )
    devices: list[Device] = Field(
        default=list(get_args(Device)), min_length=1, description="People on other devices are turned away."
    )
    screen_out: bool = Field(
        default=False,
        description="Whether the panel pays for screening out. If not, those who fail are asked to return.",
    )
    completion_code: Code = Field(
        default=None, description="The completion code, if not one that Stumper makes up."
    )
    screened_out_code: Code = Field(default=None, description="The same for people who are screened out.")
    panel: Annotated[Literal["prolific", "connect", "sona", "other"] | None, OPEN] = Field(
        default=None,
        description=(
            "`prolific`, `connect`, `sona` or `other`. By default Prolific, or without a token also Connect."
        ),
    )
    id_parameter: Annotated[Annotated[str, Field(pattern=r"^[\w-]{1,40}$")] | None, OPEN] = Field(
        default=None, description="The link's parameter with a person's id, if not the panel's usual one."
    )
    redirect: Annotated[Annotated[str, Field(pattern=r"^https?://\S+$", max_length=2000)] | None, OPEN] = (
        Field(
            default=None,
            description=(
                "Where a panel other than Prolific wants people back. It may hold `{id}` and `{code}`."
            ),
        )
    )
    title: _Text = Field(default=None, description="What Prolific's draft is called, if not after its tasks.")
    description: _Text = Field(default=None, description="What the draft says, in place of Stumper's text.")
    prolific_project: Annotated[Annotated[str, Field(pattern=r"^\w{1,64}$")] | None, OPEN] = Field(
        default=None, description="The id of the draft's project, if not your default one."
    )

    @field_validator("devices", mode="before", json_schema_input_type=Device | list[Device])
    @classmethod
    def _one_or_many(cls, devices: object) -> object:
        listed = [devices] if isinstance(devices, str) else devices
        return [str(device).strip().lower() for device in listed] if isinstance(listed, list) else listed

    @field_validator("panel", mode="before")
    @classmethod
    def _in_lower_case(cls, panel: object) -> object:
        return panel.strip().lower() if isinstance(panel, str) else panel

    @model_validator(mode="after")
    def _fit_the_panel(self) -> Self:
        if (self.id_parameter or self.redirect) and self.panel in (None, "prolific"):
            raise ValueError("id_parameter and redirect need panel: connect, sona or other")
        return self

    def check_codes(self) -> None:
        """It is no validator, since a stored study with equal codes must still open."""
        if self.completion_code and self.completion_code.upper() == (self.screened_out_code or "").upper():
            raise InputError("recruit.completion_code and recruit.screened_out_code must differ")


class Quality(Strict):
    qualifying_tasks: int = Field(default=3, ge=0, le=100, description="Checks that a newcomer starts with.")
    qualifying_correct: int = Field(
        default=2, ge=0, description="How many of those must be right (by default two thirds)."
    )
    review_tasks: int = Field(
        default=10,
        ge=0,
        le=100,
        description="Further checks, which you look at before you approve a person (0 for none).",
    )
    max_seen: Percent = Field(
        default=30, description="The percentage of scenes that a person may have seen before."
    )
    first_checks: int = Field(
        default=7,
        ge=0,
        le=FIRST_TASKS // 2,
        description="Checks among a person's first 20 tasks after qualifying, up to 10.",
    )
    check_every: int = Field(
        default=10, ge=0, le=10**4, description="After those, one task in this many is a check (0 for none)."
    )
    min_accuracy: Percent = Field(
        default=80, description="The percentage of checks that a careful person gets right (0 pauses nobody)."
    )

    @property
    def tasks_to_qualify(self) -> int:
        return self.qualifying_tasks + self.review_tasks

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if "qualifying_correct" not in self.model_fields_set:
            self.qualifying_correct = math.ceil(2 * self.qualifying_tasks / 3)
        if self.qualifying_correct > self.qualifying_tasks:
            raise ValueError(
                f"qualifying_correct is {self.qualifying_correct}, "
                f"but there are only {self.qualifying_tasks} qualifying tasks"
            )
        for name in ("max_seen", "min_accuracy"):
            if 0 < (share := getattr(self, name)) < 1:
                raise ValueError(f"{name} is a percentage: write {100 * share:g}, and not {share:g}")
        if self.check_every == 1:
            raise ValueError("check_every is 1, so every task would be a check; 0 turns them off")
        return self


class Pay(Strict):
    currency: str = Field(
        default="USD",
        pattern=r"^[A-Za-z]{3}$",
        description="That of your account on the panel. Nothing is converted.",
    )
    per_task: dict[str, Amount] = Field(
        default={}, description="One amount, or one for each stage, where `other` stands for the rest."
    )
    per_success: Annotated[Amount | None, OPEN] = Field(
        default=None, description="A writer's bonus for each confirmed or kept question."
    )
    reward: Annotated[Amount | None, OPEN] = Field(
        default=None,
        description=(
            "What the panel pays for a completed visit. By default a quarter over Prolific's minimum."
        ),
    )
    per_visit: Annotated[Amount | None, OPEN] = Field(
        default=None, description="In place of `reward`: one that all task earnings come on top of."
    )
    hourly_floor: Amount = Field(default=14, description="A lower hourly wage gets a warning.")
    idle_seconds: float = Field(
        default=180, gt=0, le=3600, description="The longest gap between two actions that counts as work."
    )
    fee: Annotated[Percent | None, OPEN] = Field(
        default=None, description="The panel's percentage, for the estimate. By default Prolific's third."
    )

    @field_validator("per_task", mode="before", json_schema_input_type=Amount | dict[str, Amount])
    @classmethod
    def _one_or_by_stage(cls, rates: object) -> object:
        return rates if isinstance(rates, dict) else {OTHER_STAGES: _amount(rates)}

    @field_validator("currency")
    @classmethod
    def _in_capitals(cls, currency: str) -> str:
        return currency.upper()

    @model_validator(mode="after")
    def _one_reward(self) -> Self:
        if self.reward is not None and self.per_visit:
            raise ValueError("give reward or per_visit, not both")
        return self

    @property
    def is_additive(self) -> bool:
        """Whether task earnings come on top of a visit's reward. Otherwise a person gets the larger."""
        return self.per_visit is not None and self.reward is None

    def rate_for(self, stage: str) -> float | None:
        return self.per_task.get(stage, self.per_task.get(OTHER_STAGES))

    @property
    def costs_anything(self) -> bool:
        return any([*self.per_task.values(), self.per_success, self.per_visit, self.reward])

    @property
    def is_set(self) -> bool:
        return bool(self.per_task or self.per_success or self.per_visit or self.reward)
