"""Keeps the forests in step with the labels. Callers of `request` and `use` lock the study."""

import uuid
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from stumper_plugin.modality.models import Refit, Run
from stumper_plugin.models import Study
from stumper_plugin.work.jobs import Lost

# While a crowd is at work labels come all the time, and a fit for each would keep a worker busy.
GATHER = timedelta(seconds=60)
_SILENCE, _PAUSE = timedelta(seconds=30), timedelta(seconds=10)


def request(study: Study, within: timedelta = timedelta()) -> None:
    """Does nothing until a run has been whole."""
    own, then = Refit.objects.filter(study=study), timezone.now() + within
    if own.update(requests=F("requests") + 1):
        own.filter(Q(due_at=None) | Q(due_at__gt=then)).update(due_at=then)


def use(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(whole=True, stopped="")
    run.study.runs.filter(pk__lt=run.pk).delete()
    Refit.objects.get_or_create(study=run.study)
    request(run.study)


def due() -> QuerySet[Refit]:
    now = timezone.now()
    return Refit.objects.filter(due_at__lte=now, held_until__lte=now).order_by("due_at")


def take(refit_id: int) -> Refit | None:
    holder = uuid.uuid4()
    due().filter(pk=refit_id).update(holder=holder, held_until=timezone.now() + _SILENCE)
    return Refit.objects.filter(pk=refit_id, holder=holder).select_related("study").first()


def beat(refit: Refit) -> None:
    change(refit, held_until=timezone.now() + _SILENCE)


def finish(refit: Refit) -> None:
    Refit.objects.filter(pk=refit.pk, holder=refit.holder, requests=refit.requests).update(due_at=None)
    change(refit, holder=None, held_until=timezone.now(), failure="")


def fail(refit: Refit, why: str) -> None:
    """It is tried again after a pause."""
    change(refit, holder=None, held_until=timezone.now() + _PAUSE, failure=why)


def change(refit: Refit, **changes: Any) -> None:
    if not Refit.objects.filter(pk=refit.pk, holder=refit.holder).update(**changes):
        raise Lost
