"""One model's scores for the new questions, for the originals on their scenes, and for the whole source."""

from statistics import fmean

from django.db.models import Q, QuerySet

from stumper import InputError, ServerError
from stumper._kinds.clips.formats.probabilities import collect
from stumper._kinds.clips.rules.masks import correctness, masks_of, name_of
from stumper._kinds.multimodal.api import ModelScores, ScoringLeft, SourceAccuracy
from stumper_plugin import backend
from stumper_plugin.clips import stored_map
from stumper_plugin.clips.models import Instance
from stumper_plugin.models import Study
from stumper_plugin.multimodal.models import Score
from stumper_plugin.multimodal.scorer import Scorer, stops_writing
from stumper_plugin.multimodal.study import written_in

# The model may have to load first.
_TIMEOUT_SECONDS = 240


def _wanted(study: Study) -> QuerySet[Instance]:
    written = written_in(study).filter(qualifying=False)
    return Instance.all_pools.filter(
        Q(written__in=written) | Q(scene__written__in=written.filter(outcome="kept"))
    )


def score_one(study: Study) -> ScoringLeft:
    """Writers wait for the same model, so it is asked for one question at a time."""
    scorer = Scorer.of(study.source_link.source)
    left = _wanted(study).exclude(scores__scorer=scorer.key)
    if instance := left.first():
        if why := stops_writing(study):
            raise InputError(f"the report needs the masked model, but {why}")
        try:
            reply = scorer.score(instance, instance.question, instance.options, _TIMEOUT_SECONDS)
        except backend.ModelTooSlow:
            raise ServerError("the masked model does not answer in time; try again") from None
        scored = {name: reply[name] for name in ("model_version", "probabilities")}
        Score.objects.get_or_create(instance=instance, scorer=scorer.key, defaults=scored)
    return {"left": left.count(), "total": _wanted(study).count()}


def results(study: Study) -> ModelScores:
    """Probabilities by the new question's id."""
    scorer = Scorer.of(study.source_link.source)
    scores = Score.objects.filter(instance__in=_wanted(study), scorer=scorer.key)
    new = scores.exclude(instance__pool=Instance.SCENE)
    originals = scores.filter(instance__pool=Instance.SCENE)
    return {
        "models": sorted(set(scores.values_list("model_version", flat=True))),
        "fine_tuned": bool(scorer.run and scorer.run.trained),
        "new": dict(new.values_list("instance__key", "probabilities")),
        "original": dict(originals.values_list("instance__scene__written__instance__key", "probabilities")),
        "source": _of_the_source(scorer) if scorer.run else None,
    }


def _of_the_source(scorer: Scorer) -> SourceAccuracy | None:
    own = (question["rows"][0] for question in stored_map.everything(scorer.source))
    outputs = collect(
        (row for row in own if row["in_population"] and row["probabilities"]), scorer.recipe.modalities
    )
    if not outputs.questions:
        return None
    shares = correctness(*outputs.of(outputs.scored)).mean(axis=0).tolist()
    return {
        "count": len(outputs.questions),
        "chance": fmean(1 / len(question.details["options"]) for question in outputs.questions),
        "right": dict(zip(map(name_of, masks_of(outputs.modalities)), shares, strict=True)),
    }
