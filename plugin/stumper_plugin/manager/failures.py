"""Work that has failed, and starting it again."""

from django.db import transaction
from django.db.models import Count, Min, QuerySet

from stumper import InputError
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Item, Job, Study
from stumper_plugin.work import jobs


def _failed_jobs(study: Study) -> QuerySet[Job]:
    return jobs.latest(study).filter(state=Job.State.FAILED)


def of(study: Study) -> list[str]:
    said = []
    for job in _failed_jobs(study):
        causes = " ".join(each["detail"] for each in job.outcomes if each["outcome"] == "failed")
        which = f" of round {job.through_round}" * bool(job.through_round)
        said.append(f"The {job.purpose} job{which} failed. {causes}")
    return said + kind_of(study.settings).board.failures(study)


@transaction.atomic
def retry(study: Study) -> list[str]:
    """Returns what had failed."""
    study.lock()
    if not (failed := of(study)):
        raise InputError(f"nothing has failed in {study.name}")
    for job in list(_failed_jobs(study)):
        # A round that has opened since keeps its models.
        still_ends_round = job.ends_round and not study.rounds.filter(finished_at=None).exists()
        jobs.request(study, job.round, job.purpose, still_ends_round, **job.options)
    kind_of(study.settings).board.retry(study)
    return failed


def stuck(study: Study) -> list[str]:
    """Short work that fails. The sweep tries it again by itself."""
    failing = Item.objects.filter(stage__study=study, due_at__isnull=False).exclude(failure="")
    said = [f"The round cannot move on, and this is tried again: {study.failure}"] * bool(study.failure)
    for cause, count, task in (
        failing.values_list("failure").annotate(Count("pk"), Min("task_id")).order_by("failure")[:3]
    ):
        said.append(
            f"Tasks whose votes cannot be counted, and are tried again: {count}. Task {task}: {cause}"
        )
    return said
