"""Long jobs on the models queue. A worker holds one only while it keeps saying so."""

import uuid
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from pydantic import BaseModel

from stumper._plans import Plan, Result
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import planner_of
from stumper_plugin.models import Job, Round, Study

# A worker that is silent for this long is taken to be dead.
_SILENCE = timedelta(seconds=15)
# It is silent while it reads the study's data.
_SILENCE_AT_FIRST = timedelta(minutes=2)
_MOST_CRASHES = 3


class Lost(Exception):
    """The job was cancelled, or another worker has it."""


def active(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(state__in=Job.ACTIVE)


def latest(study: Study) -> QuerySet[Job]:
    """One for each purpose."""
    return study.jobs.filter(pk__in=study.jobs.values("purpose").annotate(last=Max("pk")).values("last"))


def due() -> QuerySet[Job]:
    """Those that a crowd waits for come first."""
    return Job.objects.filter(state__in=Job.ACTIVE, due_at__lte=timezone.now()).order_by("-ends_round", "pk")


def request(study: Study, round: Round | None, purpose: str, ends_round: bool = False, **options: Any) -> Job:
    """The caller has locked the study."""
    return Job.objects.create(
        study=study, round=round, purpose=purpose, ends_round=ends_round, options=options
    )


@transaction.atomic
def experiment(study: Study, round: Round | None, purpose: str, options: BaseModel) -> dict[str, Any]:
    """Asking again for one that is under way gives that job."""
    study.lock()
    if (earlier := active(study).filter(purpose=purpose).first()) is None:
        return describe(request(study, round, purpose, **options.model_dump()))
    if earlier.options != options.model_dump():
        raise Refused(
            409, "running", "that experiment is running with other options; wait until it has ended"
        )
    return describe(earlier)


def cancel(jobs: QuerySet[Job]) -> None:
    jobs.filter(state__in=Job.ACTIVE).update(state=Job.State.CANCELLED, holder=None, progress={})


def take(job_id: int) -> Job | None:
    holder, until = uuid.uuid4(), timezone.now() + _SILENCE_AT_FIRST
    due().filter(pk=job_id).update(state=Job.State.RUNNING, holder=holder, due_at=until)
    return Job.objects.filter(pk=job_id, holder=holder).first()


def beat(job: Job, progress: dict[str, Any]) -> None:
    _change(job, due_at=timezone.now() + _SILENCE, progress=progress)


def should_give_way(job: Job) -> bool:
    return not job.ends_round and is_a_crowd_waiting()


def is_a_crowd_waiting() -> bool:
    """For a job that no other worker takes."""
    overdue = timezone.now() - timedelta(seconds=5)
    return due().filter(ends_round=True, due_at__lt=overdue).exists()


def put_back(job: Job, **changes: Any) -> None:
    _change(job, state=Job.State.WAITING, holder=None, due_at=timezone.now(), **changes)


def crashed(job: Job, cause: str) -> None:
    if job.crashes + 1 < _MOST_CRASHES:
        put_back(job, crashes=job.crashes + 1)
    else:
        outcome = {"outcome": "failed", "detail": f"It stopped {_MOST_CRASHES} times: {cause}."}
        _change(job, state=Job.State.FAILED, holder=None, progress={}, outcomes=[outcome])


@transaction.atomic
def finish(job: Job, plan: Plan, results: list[Result]) -> None:
    """The results are stored in the same transaction that ends the job, so they are stored once."""
    job.study.lock()
    outcomes = planner_of(job).record(job, plan, results)
    state = Job.State.FAILED if any(each.failed for each in results) else Job.State.DONE
    _change(job, state=state, holder=None, progress={}, outcomes=outcomes)


def describe(job: Job) -> dict[str, Any]:
    return {
        "id": job.pk,
        "purpose": job.purpose,
        "round": job.through_round or None,
        "state": job.state,
        "progress": job.progress or None,
        "outcomes": job.outcomes,
    }


def _change(job: Job, **changes: Any) -> None:
    if not Job.objects.filter(pk=job.pk, holder=job.holder).update(**changes):
        raise Lost
