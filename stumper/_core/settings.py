"""What any study's file may say. scripts/make_reference.py writes the manual's page of settings from it."""

import math
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from stumper._core.crowd_settings import OTHER_STAGES, Amount, Pay, Quality, Recruit
from stumper._core.errors import InputError
from stumper._core.instruction_settings import MOST_EXAMPLES, Markdown, WorkExample
from stumper._core.validation import OPEN, Percent, Strict

Count = Annotated[int, Field(ge=1, le=100)]
Limit = Annotated[Annotated[int, Field(ge=1, le=10**9)] | None, OPEN]


class StudySettings(Strict):
    # These may change while a study runs, since nothing that has been collected depends on them.
    adjustable: ClassVar[set[str]] = {
        "lease_minutes",
        "consent",
        "instructions",
        "examples",
        "budget",
        "recruit",
        "quality",
        "pay",
    }

    name: str = Field(description="Up to 40 letters, digits, spaces, `.`, `_` or `-`.")
    kind: str = Field(description="The kind of study.")
    rehearsal: bool = Field(default=False, description="Allows simulated annotators.")
    seed: int = Field(default=0, description="Seeds splits, samples, training and intervals.")
    lease_minutes: float = Field(
        default=30,
        gt=0,
        le=7 * 24 * 60,
        description="How long a task stays with a person after their last action on it.",
    )
    consent: Annotated[Annotated[str, Field(max_length=50_000, pattern=r"^[^\x00]*$")] | None, OPEN] = Field(
        default=None, description="A text that everyone accepts before they work, and again if it changes."
    )
    instructions: dict[str, Markdown] = Field(
        default={}, description="Markdown for each stage's people, where `other` stands for the rest."
    )
    examples: list[WorkExample] = Field(
        default=[],
        max_length=MOST_EXAMPLES,
        description="Good and bad work. A stage that has none gets Stumper's own.",
    )
    budget: Annotated[Amount | None, OPEN] = Field(
        default=None, description="The most that people may cost, with rewards, bonuses and the panel's fee."
    )
    recruit: Recruit = Field(default=Recruit(), description="How people join through the study link.")
    quality: Quality = Field(default=Quality(), description="How people qualify and are checked.")
    pay: Pay = Field(default=Pay(), description="What people earn.")

    @field_validator("instructions", mode="before", json_schema_input_type=Markdown | dict[str, Markdown])
    @classmethod
    def _one_or_by_stage(cls, texts: object) -> object:
        return {OTHER_STAGES: texts} if isinstance(texts, str) else texts

    @field_validator("name")
    @classmethod
    def _fits_urls_and_titles(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not re.fullmatch(r"\w[\w .-]{0,39}", name):
            raise ValueError(
                "use 1 to 40 letters, digits, spaces, '.', '_' or '-', starting with a letter or digit"
            )
        return name

    @classmethod
    def from_server(cls, values: dict[str, Any]) -> Self:
        """A newer server may have more settings."""
        return cls.model_validate(values, extra="ignore")

    def check_budget(self) -> None:
        """It is no validator, since a stored study with such a budget must still open."""
        if self.budget is not None and not self.pay.costs_anything:
            raise InputError(
                "the budget would limit nothing, since no work has a price; "
                "set pay.per_task, pay.per_success or pay.reward in the study file, or leave the budget out"
            )

    def anchor_paths(self, base: Path) -> None:
        """Makes paths that are relative to `base` absolute, since the server runs in another folder."""
        for example in self.examples:
            if example.needs_upload:
                example.image = str(base.absolute() / Path(example.image or "").expanduser())

    def warn_of_leaving(self) -> None:
        """Logs what the study will send to other machines."""

    def for_comparison(self) -> dict[str, Any]:
        """The values by which a setting counts as changed."""
        return self.model_dump()

    def for_export(self) -> dict[str, Any]:
        """The consent text may hold an e-mail address, and `recruit` holds the completion codes."""
        return self.model_dump(mode="json", exclude={"consent", "recruit", "instructions", "examples"})


class Shares(Strict):
    train: Percent = Field(description="The percentage for training.")
    val: Percent = Field(description="The percentage for validation.")
    test: Percent = Field(description="The percentage for testing.")

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        total = self.train + self.val + self.test
        if not math.isclose(total, 100):
            raise ValueError(f"train, val and test are percentages and must add up to 100, not {total:g}")
        return self
