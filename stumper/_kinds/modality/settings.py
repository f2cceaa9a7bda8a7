"""What a modality study's file may say."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from stumper._core.chat.settings import ServedModel
from stumper._core.settings import Shares
from stumper._core.validation import OPEN, Percent, Strict
from stumper._kinds.clips.rules.modalities import Subset, subsets
from stumper._kinds.clips.settings import ClipSettings, MaskedModelSettings


class Selection(Strict):
    """The questions that have one of these values in a column."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: str = Field(min_length=1, description="A column of the questions, or `file` or `clip`.")
    values: list[str] = Field(min_length=1, description="The values that select a question.")

    @field_validator("values", mode="before", json_schema_input_type=str | float | list[str | float])
    @classmethod
    def _one_or_many(cls, values: object) -> object:
        return values if isinstance(values, list) else [values]


class OutOfDistribution(Selection):
    size: int = Field(default=150, ge=1, le=10**6, description="Questions to draw.")


class ModalitySettings(MaskedModelSettings):
    adjustable = ClipSettings.adjustable | {
        "sample_size",
        "escalate_above",
        "model",
        "encoders",
        "language",
        "max_model_calls",
        "max_model_cost",
        "train_on",
        "train_size",
        "sensitive_size",
    }

    kind: Literal["modality"] = Field(description="The kind of study.")
    question_only: bool = Field(
        default=False,
        description="Adds a group that gets no clip, to find questions that give themselves away.",
    )
    sample_size: int = Field(default=500, ge=1, le=10**6, description="Questions in the random sample.")
    ood: Annotated[OutOfDistribution | None, OPEN] = Field(
        default=None, description="An out-of-distribution set, which is sampled apart."
    )
    split: Shares = Field(default=Shares(train=75, val=15, test=10), description="How the clips are split.")
    escalate_above: Percent = Field(
        default=10,
        description="Pairs of modalities follow when more than this percentage is unsolved (100 for never).",
    )
    train_on: Annotated[Selection | None, OPEN] = Field(
        default=None, description="The questions that the masked model may be fine-tuned on, if not all."
    )
    train_size: int = Field(
        default=2000, ge=0, le=10**6, description="The most questions to fine-tune on (0 for no fine-tuning)."
    )
    sensitive_size: int = Field(
        default=50, ge=0, le=10**4, description="Questions for each modality in the sensitive sample."
    )

    @property
    def tiers(self) -> dict[Subset, int]:
        sizes = [1, 0] if self.question_only else [1]
        sizes += range(2, len(self.modalities) + 1)
        return {subset: size or 1 for size in sizes for subset in subsets(self.modalities, size)}

    def for_export(self) -> dict[str, Any]:
        """An encoder or a plug-in's argument may be a folder, and a served model has an address."""
        public = {name: value for name, value in super().for_export().items() if name != "encoders"}
        if isinstance(self.model, ServedModel):
            return public | {"model": self.model.version}
        return public | {"model": PurePosixPath(self.model.partition(":")[0]).name}
