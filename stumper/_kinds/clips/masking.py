"""One chunk of a masked model's run: what a worker asks the model's process to do."""

from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from stumper._api.routes import Digest
from stumper._core.chat.replies import Failure
from stumper._core.chat.settings import AnyModel, id_of
from stumper._core.chat.usage import Usage
from stumper._kinds.clips.instances import SourceKind
from stumper._kinds.clips.rules.modalities import Modality
from stumper._kinds.clips.settings import AUTO, Encoders, MaskedModelSettings

Step = Literal["encode", "fit", "score"]
STEPS: tuple[Step, ...] = ("encode", "fit", "score")
BUILT_IN = ("fusion", "joint")
# These are fine-tuned on each half. Any other is used as it is.
TRAINED = (AUTO, *BUILT_IN)
# Any model may use the one for audio.
_ENCODERS_OF = {"fusion": {"image", "text"}, "joint": {"joint"}, AUTO: {"image", "text", "joint"}}
UNTRAINED = ""
LIVE = "masked:"


class Recipe(BaseModel):
    """All that a run's outputs depend on, beside the questions."""

    model: AnyModel
    encoders: Encoders
    modalities: list[Modality]
    frames: int
    folder_fps: float
    seed: int
    # That of the speech. Without one it is detected.
    language: str | None = None
    # For a served model, the study that its calls count against. No two studies then share one count.
    paid_by: str | None = None

    def pinned_to(self, version: str) -> "Recipe":
        """Once a run has begun, `auto` stays the model that it was, on any device."""
        name = version.partition(" ")[0]
        return self.model_copy(update={"model": name}) if self.model == AUTO and name in BUILT_IN else self

    def gives_the_scores_of(self, earlier: "Recipe") -> bool:
        """Whether a run that began with that one can go on with this."""
        name = id_of(earlier.model)
        if id_of(self.model) != name and not (self.model == AUTO and name in BUILT_IN):
            return False
        unused: Any = {"image", "text", "joint"} - _ENCODERS_OF.get(name, set())
        others: Any = {"model": True, "paid_by": True, "encoders": unused}
        return self.model_dump(exclude=others) == earlier.model_dump(exclude=others)


class Asked(BaseModel):
    id: int
    sources: dict[SourceKind, Digest]
    start: float
    end: float | None
    text: str
    options: list[str]
    # Only for training.
    gold: int | None = None
    # The halves' models that are to score it.
    halves: list[str] = []


class ChunkPlan(BaseModel):
    run: str
    recipe: Recipe
    step: Step
    # The model that a fit makes.
    half: str
    questions: list[Asked]


class Dynamics(BaseModel):
    """One model is fine-tuned afresh, and scores both sets of questions after each epoch."""

    # A run whose encoded questions it can use, if there is one.
    run: str
    recipe: Recipe
    epochs: int
    train: list[Asked]
    held_out: list[Asked]


def recipe_of(settings: MaskedModelSettings) -> Recipe:
    return Recipe.model_validate(settings, from_attributes=True)


class LiveQuestion(BaseModel):
    """What the ML backend scores at once. Files are named by digests and ids, never by paths."""

    model: str
    run: UUID | None
    half: Literal["", "first half", "second half"]
    asked: Asked
    wait_seconds: float = Field(gt=0, le=3600)


class LiveScores(BaseModel):
    """A served model may fail, and has then cost something all the same."""

    model_version: str
    probabilities: dict[str, list[float]] = {}
    omitted: dict[str, str] = {}
    failure: Failure | None = None
    detail: str = ""
    # Since the last reply, and so with the calls for which nobody waited.
    usage: Usage = Usage()


def live_name(recipe: Recipe) -> str:
    """The name under which the ML backend loads a masked model."""
    return LIVE + recipe.model_dump_json(exclude_none=True)


def most_calls(options: int, masks: int) -> int:
    """For one question to a served model, retries aside: each mask in as many orders as there are options."""
    return options * masks
