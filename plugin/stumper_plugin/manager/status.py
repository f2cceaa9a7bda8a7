"""A study's progress, and what holds it up."""

from typing import Any

from django.db.models import Count, F, IntegerField, Max, OuterRef, Subquery
from django.db.models.functions import Coalesce

from stumper import InputError, ServerError
from stumper_plugin import backend
from stumper_plugin.kinds import kind_of, rules_of
from stumper_plugin.models import Exposure, Item, Round, Slot, Stage, Study
from stumper_plugin.work import jobs
from stumper_plugin.work.next_round import next_round


def status(study: Study) -> dict[str, Any]:
    stages, active = list(study.stages.all()), study.annotators.exclude(link_digest="")
    short = {stage.name: _people_short(stage) for stage in stages}
    warnings = [
        f"Too few people to {name}: invite at least {people} more, or close the stage with `stumper advance`."
        for name, people in short.items()
        if people
    ]
    waiting = next_round(study)
    # Asking about a model loads it, which a study that stands still does not need.
    if waiting is None or waiting.waits_for == "opening":
        warnings += _model_warnings(study)
    latest = study.jobs.values("purpose").annotate(last=Max("pk")).values("last")
    return {
        "name": study.name,
        "kind": study.settings.kind,
        "rehearsal": study.settings.rehearsal,
        "images": study.media.count(),
        "images_waiting": study.media.filter(round=None).count(),
        "annotators": active.count(),
        "simulated_annotators": active.filter(simulated=True).count(),
        "rounds": [_round(study, round, stages) for round in study.rounds.order_by("number")],
        "next_round": waiting and waiting._asdict(),
        **kind_of(study.settings).overview(study),
        "model_jobs": [jobs.describe(job) for job in study.jobs.filter(pk__in=latest).order_by("pk")],
        "jobs_due": Item.objects.filter(stage__study=study, due_at__isnull=False).count(),
        "people_needed": short,
        "warnings": warnings,
    }


def _round(study: Study, round: Round, stages: list[Stage]) -> dict[str, Any]:
    slots = {stage.name: dict.fromkeys(Slot.State.values, 0) for stage in stages}
    for stage, state, count in (
        Slot.objects.filter(item__round=round).values_list("stage__name", "state").annotate(count=Count("pk"))
    ):
        slots[stage][state] = count
    return {
        "number": round.number,
        "finished": round.finished_at is not None,
        "closed_stages": [stage.name for stage in stages if not round.is_open(stage)],
        "images": round.media.count(),
        "slots": slots,
        "questions": kind_of(study.settings).counts(round),
    }


def _people_short(stage: Stage) -> int:
    """How many more people the stage needs, for its open items and those that earlier stages will bring."""
    study = stage.study
    people = study.annotators.filter(role__in=["", stage.name]).exclude(link_digest="")
    shut_out = Exposure.objects.filter(item=OuterRef("item"), annotator__in=people).exclude(
        state=Exposure.State.OPEN
    )
    shut_out_count = Subquery(
        shut_out.values("item").annotate(count=Count("pk")).values("count"), IntegerField()
    )
    per_item = (
        stage.slots.filter(state__in=Slot.LIVE, last_call=False).values("item").annotate(live=Count("pk"))
    )
    needed = per_item.annotate(people=F("live") + Coalesce(shut_out_count, 0)).aggregate(most=Max("people"))[
        "most"
    ]
    if Slot.objects.filter(
        stage__study=study, stage__position__lt=stage.position, state=Slot.State.OPEN
    ).exists():
        needed = max(needed or 0, rules_of(stage).least_people(study, people))
    return max(0, int(needed or 0) - people.count())


def _model_warnings(study: Study) -> list[str]:
    warnings = []
    for model in kind_of(study.settings).served_models(study):
        try:
            if not backend.loaded_version(model):
                warnings.append(f"The model {model} is still loading.")
        except InputError as error:
            warnings.append(f"Writers get no answers: {error}")
        except ServerError as error:
            return [f"Writers get no answers: {error}."]
    return warnings
