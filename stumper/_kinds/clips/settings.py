"""What the file of any study on clips may say."""

import re
from abc import abstractmethod
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from stumper._core.chat.settings import AnyModel, ServedModel, warn_of_leaving
from stumper._core.model_names import FLAN_T5, JOINT, SIGLIP, WHISPER
from stumper._core.settings import Count, Limit, StudySettings
from stumper._core.validation import OPEN, Percent, Strict
from stumper._kinds.clips.rules.modalities import VERBS, Modality, Subset

# The built-in masked model that suits the device.
AUTO = "auto"
# Enough for 500 questions with five options, at the worst.
USUAL_MOST_CALLS = 25_000
Language = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z]{2,3}$")]


class Encoders(Strict):
    image: str = Field(default=SIGLIP, min_length=1, description="The image encoder of `fusion`.")
    text: str = Field(default=FLAN_T5, min_length=1, description="The language model of `fusion`.")
    audio: str = Field(default=WHISPER, min_length=1, description="The model that transcribes speech.")
    joint: str = Field(default=JOINT, min_length=1, description="The model behind `joint`.")


class ClipSettings(StudySettings):
    """For studies in which groups answer questions on clips, each with its own modalities."""

    modalities: list[Modality] = Field(
        default=list(VERBS), min_length=1, description="The modalities that the data set has."
    )
    frames: int = Field(default=9, ge=1, le=36, description="Frames that a looker gets, up to 36.")
    folder_fps: float = Field(
        default=3, gt=0, le=120, description="Frames a second in a folder of frames (TVQA has 3)."
    )
    votes: Count = Field(default=5, description="Votes in a full ballot.")
    min_correct: Limit = Field(
        default=None,
        description="Right votes that solve a question, if not derived from its number of options.",
    )
    early_stopping: bool = Field(
        default=True, description="Stops asking for votes once the result is certain."
    )
    fully_voted: Percent = Field(default=10, description="The percentage of questions that never stop early.")
    max_replacements: int = Field(
        default=5, ge=0, le=100, description="The most seen-before answers that are replaced in one ballot."
    )

    @field_validator("modalities", mode="before", json_schema_input_type=str | list[Modality])
    @classmethod
    def _as_words(cls, given: object) -> object:
        words = re.findall(r"[^\s,]+", given) if isinstance(given, str) else given
        return [str(word).strip().lower() for word in words] if isinstance(words, list) else words

    @field_validator("modalities")
    @classmethod
    def _in_order(cls, given: list[Modality]) -> list[Modality]:
        return [name for name in VERBS if name in given]

    @model_validator(mode="after")
    def _fit_the_votes(self) -> Self:
        if (self.min_correct or 0) > self.votes:
            raise ValueError(
                f"min_correct is {self.min_correct}, but a question gets only {self.votes} votes"
            )
        return self

    @property
    def clips_from(self) -> str:
        """The name of the study that the clips were added to."""
        return self.name

    @property
    @abstractmethod
    def tiers(self) -> dict[Subset, int]:
        """What each group is shown. A person has one group at each tier."""


class MaskedModelSettings(ClipSettings):
    """For a study that has a masked model of its own."""

    model: AnyModel = Field(
        default=AUTO,
        description="The masked model: `auto`, `fusion`, `joint`, a plug-in or a served model.",
    )
    max_model_calls: int = Field(
        default=USUAL_MOST_CALLS, ge=0, description="A served model is asked no more often than this."
    )
    max_model_cost: Annotated[Annotated[float, Field(ge=0)] | None, OPEN] = Field(
        default=None, description="A served model is no longer asked once it has cost this much."
    )
    encoders: Encoders = Field(
        default=Encoders(), description="The masked model's parts, by hub name or folder on the server."
    )
    language: Annotated[Language | None, OPEN] = Field(
        default=None, description="The language of the speech, such as `de`, if it is not to be detected."
    )

    @property
    def served(self) -> dict[str, ServedModel]:
        return {self.model.version: self.model} if isinstance(self.model, ServedModel) else {}

    @model_validator(mode="after")
    def _can_be_capped(self) -> Self:
        if isinstance(self.model, ServedModel) and self.max_model_cost is not None and not self.model.price:
            raise ValueError(f"max_model_cost needs a price for {self.model.model}; give 0 if it is free")
        return self

    def warn_of_leaving(self) -> None:
        warn_of_leaving([self.model], "Questions, frames, subtitles and sound")
