"""Asks a modality study's masked model through the ML backend, which alone has a served model's key."""

from django.db.models import Sum

from stumper._core.chat.replies import NoAnswer, Reply
from stumper._core.chat.settings import ServedModel
from stumper._kinds.clips.masking import (
    Asked,
    LiveQuestion,
    LiveScores,
    Recipe,
    live_name,
    most_calls,
    recipe_of,
)
from stumper._kinds.clips.settings import MaskedModelSettings
from stumper_plugin import backend
from stumper_plugin.clips.map_models import Run
from stumper_plugin.crowd import model_usage
from stumper_plugin.models import Study


def settings_of(study: Study) -> MaskedModelSettings:
    assert isinstance(study.settings, MaskedModelSettings)
    return study.settings


def recipe_for(study: Study, run: Run | None) -> Recipe:
    """That of a run, or else of the settings. A served model has the address and key that it has now."""
    settings = settings_of(study)
    recipe = Recipe.model_validate(run.recipe).pinned_to(run.version) if run else recipe_of(settings)
    if not isinstance(recipe.model, ServedModel):
        return recipe
    model = settings.served.get(recipe.model.version, recipe.model)
    # A new price must not make the backend prove the model anew.
    unpriced = model.model_copy(update={"price": None})
    return recipe.model_copy(update={"model": unpriced, "paid_by": str(study.uid)})


def limit_reached(study: Study, recipe: Recipe, options: int) -> str:
    """Why its served model may not be asked one more question, if that is so."""
    if not isinstance(recipe.model, ServedModel):
        return ""
    settings, calls = settings_of(study), study.model_usage.aggregate(all=Sum("calls", default=0))["all"]
    if calls + most_calls(options, 2 ** len(recipe.modalities)) > settings.max_model_calls:
        return (
            f"the served model has had {calls:,} calls, and max_model_calls is {settings.max_model_calls:,}. "
            "Raise it in the study file, and run `stumper create`"
        )
    return model_usage.over_cost(study, settings.max_model_cost)


def score(
    study: Study, recipe: Recipe, run: Run | None, half: str, asked: Asked, seconds: float
) -> LiveScores:
    """The calls count against `study`, whose settings name the model. Ask `limit_reached` first."""
    sent = {"model": live_name(recipe), "run": run and run.uid, "half": half, "wait_seconds": seconds}
    live = LiveQuestion.model_validate({**sent, "asked": asked})
    key = f"{sorted(asked.sources.values())} {asked.start}"
    scores = LiveScores.model_validate(backend.to_one(key, "/masks", live.model_dump(mode="json"), seconds))
    if isinstance(recipe.model, ServedModel):
        version = recipe.model.version
        price = model_usage.price_of(settings_of(study).served.get(version))
        row, _ = study.model_usage.get_or_create(
            model=version, round=0, served_name="", defaults={"price": price}
        )
        model_usage.add(row, scores.usage, scores.detail)
    if scores.failure:
        raise NoAnswer(Reply(failure=scores.failure, detail=scores.detail))
    return scores
