"""Reads a modality study's scores and forests, in the forms that `stumper map` takes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from stumper._kinds.clips.api import ScoredQuestion
from stumper_plugin.clips.map_models import ForestVersion, Output, Refit, Run
from stumper_plugin.clips.models import Instance
from stumper_plugin.clips.study import clip_settings
from stumper_plugin.models import Study

PAGE = 2000


def run_in_use(study: Study) -> Run | None:
    return study.runs.filter(complete=True).order_by("pk").last()


def forests_of(study: Study) -> ForestVersion | None:
    """Those that were fitted on the run in use, if they can label anything."""
    refit = Refit.objects.filter(study=study).select_related("forests").defer("doubtful").first()
    if refit is None or (run := run_in_use(study)) is None or refit.run_uid != run.uid:
        return None
    return refit.forests if refit.forests and refit.forests.modalities else None


def page(study: Study, after: int) -> list[ScoredQuestion]:
    return rows(study, mapped(study).filter(pk__gt=after).order_by("pk")[:PAGE])


def everything(study: Study) -> Iterator[ScoredQuestion]:
    after = 0
    while questions := page(study, after):
        yield from questions
        after = questions[-1]["id"]


def mapped(study: Study) -> QuerySet[Instance]:
    return study.instances.filter(answer__isnull=False, dropped=False)


def rows(study: Study, instances: QuerySet[Instance]) -> list[ScoredQuestion]:
    """For each instance, a row for each model that has scored it, with its own first."""
    listed, outputs = list(instances.select_related("clip").defer("parts", "columns")), defaultdict(list)
    stored = Output.objects.filter(run=run_in_use(study), instance__in=[instance.pk for instance in listed])
    names = ("model", "probabilities", "votes", "omitted")
    for pk, *values in stored.order_by("-own", "model").values_list("instance", *names):
        outputs[pk].append({name: value for name, value in zip(names, values, strict=True) if value})
    modalities = clip_settings(study).modalities
    return [
        {
            "id": instance.pk,
            "rows": [
                {
                    "id": instance.key,
                    "clip": instance.clip.name,
                    **{name: getattr(instance, name) for name in ("start", "end", "question", "options")},
                    "answer": instance.gold,
                    "in_population": instance.in_population and instance.pool == Instance.Sample.RANDOM,
                    **output,
                }
                for output in outputs[instance.pk]
                or [
                    {
                        "probabilities": None,
                        "modalities": [name for name in modalities if name not in instance.missing],
                    }
                ]
            ],
        }
        for instance in listed
    ]


def predicted(prediction: dict[str, Any]) -> dict[str, float]:
    """The probability that each modality solves it."""
    return {
        region["id"]: region["score"] if region["value"]["choices"] == ["yes"] else 1 - region["score"]
        for region in prediction["result"]
    }
