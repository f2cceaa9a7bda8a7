"""What `status` says of an adversarial study."""

from typing import Any

from django.db.models import Count, F, IntegerField, Max, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from stumper import InputError, ServerError
from stumper_plugin import backend
from stumper_plugin.adversarial import versions
from stumper_plugin.adversarial.models import EXCLUDED, Attempt, Claim
from stumper_plugin.adversarial.next_round import next_round
from stumper_plugin.adversarial.study import settings_of
from stumper_plugin.models import Exposure, Round, Slot, Stage, Study


def overview(study: Study) -> dict[str, Any]:
    short = {stage.name: _people_short(stage) for stage in study.stages.all()}
    warnings = [
        f"Too few people to {name}: invite at least {people} more, or close the stage with `stumper advance`."
        for name, people in short.items()
        if people
    ]
    waiting = next_round(study)
    # Asking about a model loads it, which a study that stands still does not need.
    if waiting is None or waiting.waits_for == "opening":
        warnings += _model_warnings(study)
    return {
        "images": study.media.count(),
        "images_waiting": study.media.filter(round=None).count(),
        "next_round": waiting and waiting._asdict(),
        "base_questions": study.base_questions.count(),
        "live_versions": list(versions.numbered(study).filter(live=True).values("number", "name")),
        "people_needed": short,
        "warnings": warnings,
    }


def questions(round: Round) -> dict[str, int]:
    decided = (Claim.Status.CONFIRMED, Claim.Status.REFUTED, Claim.Status.DROPPED)
    counts: dict[str, int] = Attempt.objects.filter(~EXCLUDED, item__round=round).aggregate(
        asked=Count("pk"),
        claimed=Count("pk", filter=Q(verdict=Attempt.Verdict.WRONG)),
        **{status.value: Count("pk", filter=Q(claim__status=status)) for status in decided},
    )
    return {**counts, "pending": counts["claimed"] - sum(counts[status] for status in decided)}


def _people_short(stage: Stage) -> int:
    """How many more people the stage needs, for its open items and those that earlier stages will bring."""
    study = stage.study
    people = study.willing().filter(role__in=["", stage.name])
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
        # A writer cannot verify their own question, which matters unless verifiers never write.
        only_verifiers = people.exists() and not people.filter(role="").exists()
        needed = max(needed or 0, settings_of(study).verifiers + (not only_verifiers))
    return max(0, int(needed or 0) - people.count())


def _model_warnings(study: Study) -> list[str]:
    warnings = []
    for model in versions.served(study):
        try:
            if not backend.loaded_version(model):
                warnings.append(f"The model {model} is still loading.")
        except InputError as error:
            warnings.append(f"Writers get no answers: {error}")
        except ServerError as error:
            return [f"Writers get no answers: {error}."]
    return warnings
