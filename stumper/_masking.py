"""One chunk of a masked model's run: what a worker asks the model's process to do."""

from typing import Literal

from pydantic import BaseModel

from stumper._instances import SourceKind
from stumper._rules.modalities import Modality
from stumper._settings import Encoders, ModalitySettings

Step = Literal["encode", "fit", "score"]
STEPS: tuple[Step, ...] = ("encode", "fit", "score")
# The built-in models, which are fine-tuned on each half. Any other is used as it is.
TRAINED = ("fusion", "joint")
UNTRAINED = ""


class Recipe(BaseModel):
    """All that a run's outputs depend on, beside the questions."""

    model: str
    encoders: Encoders
    modalities: list[Modality]
    frames: int
    folder_fps: float
    seed: int


class Asked(BaseModel):
    id: int
    sources: dict[SourceKind, str]
    start: float
    end: float | None
    text: str
    options: list[str]
    # Only for training.
    gold: int | None = None
    # The halves' models that are to score it.
    halves: list[str] = []


class Chunk(BaseModel):
    run: str
    recipe: Recipe
    step: Step
    # The model that a fit makes.
    half: str
    questions: list[Asked]


def recipe_of(settings: ModalitySettings) -> Recipe:
    return Recipe(**{name: getattr(settings, name) for name in Recipe.model_fields})
