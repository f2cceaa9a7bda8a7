"""What the file of any study on clips may say."""

import re
from abc import abstractmethod
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from stumper._core.model_names import FLAN_T5, JOINT, SIGLIP, WHISPER
from stumper._core.settings import Count, Limit, StudySettings
from stumper._core.validation import Percent, Strict
from stumper._kinds.clips.rules.modalities import VERBS, Modality, Subset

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
