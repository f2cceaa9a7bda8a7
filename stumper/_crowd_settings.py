"""What a study file may say about recruiting, checking and paying people. docs/crowd.md explains it."""

import math
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from stumper._validation import OPEN, Percent, Strict

# `first_checks` of a person's first so many tasks are checks.
FIRST_TASKS = 20
OTHER_STAGES = "other"


def _amount(value: object) -> object:
    if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
        raise ValueError("write an amount as a plain number, such as 0.05, with no sign and no comma")
    return value


Amount = Annotated[float, Field(ge=0, le=10**6), BeforeValidator(_amount)]
Code = Annotated[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{4,40}$")] | None, OPEN]


class Recruit(Strict):
    places: int = Field(default=100, ge=0, le=10**6)
    tasks_per_visit: int = Field(default=50, ge=1, le=10**6)
    visits_per_person: int = Field(default=1, ge=1, le=10**6)
    role: Annotated[str | None, OPEN] = None
    completion_code: Code = None
    screened_out_code: Code = None


class Quality(Strict):
    qualifying_tasks: int = Field(default=3, ge=0, le=100)
    qualifying_correct: int = Field(default=2, ge=0)
    review_tasks: int = Field(default=10, ge=0, le=100)
    max_seen: Percent = 30
    first_checks: int = Field(default=7, ge=0, le=FIRST_TASKS // 2)
    check_every: int = Field(default=10, ge=0, le=10**4)
    min_accuracy: Percent = 80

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
    currency: str = Field(default="USD", pattern=r"^[A-Za-z]{3}$")
    # By stage. One number stands for `other`.
    per_task: dict[str, Amount] = {}
    per_success: Annotated[Amount | None, OPEN] = None
    per_visit: Amount = 0
    hourly_floor: Amount = 14
    idle_seconds: float = Field(default=180, gt=0, le=3600)
    fee: Percent = 0

    @field_validator("per_task", mode="before")
    @classmethod
    def _one_or_by_stage(cls, rates: object) -> object:
        return rates if isinstance(rates, dict) else {OTHER_STAGES: _amount(rates)}

    @field_validator("currency")
    @classmethod
    def _in_capitals(cls, currency: str) -> str:
        return currency.upper()

    def rate_for(self, stage: str) -> float | None:
        return self.per_task.get(stage, self.per_task.get(OTHER_STAGES))

    @property
    def is_set(self) -> bool:
        return bool(self.per_task or self.per_success or self.per_visit)
