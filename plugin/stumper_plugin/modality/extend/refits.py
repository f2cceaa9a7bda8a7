"""Keeps the forests in step with the labels. Callers of `request` and `use` lock the study."""

import uuid
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from stumper_plugin.modality.models import Refit, Run
from stumper_plugin.models import Study
from stumper_plugin.work.jobs import Lost

# While a crowd is at work labels come all the time, and a fit for each would keep a worker busy.
GATHER = timedelta(seconds=60)
_SILENCE, _PAUSE = timedelta(seconds=30), timedelta(seconds=10)


def request(study: Study, within: timedelta = timedelta()) -> None:
    """Does nothing until a run has been whole."""
    then = Value(timezone.now() + within)
    # Writing the row in any case keeps a worker from taking it before the caller has committed.
    Refit.objects.filter(study=study).update(due_at=Least(Coalesce("due_at", then), then))


def use(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(whole=True, stopped="")
    run.study.runs.filter(pk__lt=run.pk).delete()
    Refit.objects.get_or_create(study=run.study)
    request(run.study)


def behind() -> QuerySet[Refit]:
    """Those that are due or being fitted, and not those that still gather labels."""
    return Refit.objects.filter(Q(due_at__lte=timezone.now()) | Q(holder__isnull=False))


def due() -> QuerySet[Refit]:
    return behind().filter(held_until__lte=timezone.now()).order_by("due_at")


def take(refit_id: int) -> Refit | None:
    holder = uuid.uuid4()
    due().filter(pk=refit_id).update(due_at=None, holder=holder, held_until=timezone.now() + _SILENCE)
    return Refit.objects.filter(pk=refit_id, holder=holder).select_related("study").first()


def beat(refit: Refit) -> None:
    change(refit, held_until=timezone.now() + _SILENCE)


def finish(refit: Refit) -> None:
    change(refit, holder=None, held_until=timezone.now(), failure="")


def fail(refit: Refit, why: str) -> None:
    """It is tried again after a pause."""
    change(refit, due_at=timezone.now(), holder=None, held_until=timezone.now() + _PAUSE, failure=why)


def change(refit: Refit, **changes: Any) -> None:
    if not Refit.objects.filter(pk=refit.pk, holder=refit.holder).update(**changes):
        raise Lost
