"""Long work that has failed, and starting it again."""

from django.db import transaction
from django.db.models import QuerySet

from stumper import InputError
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Job, Study
from stumper_plugin.work import jobs


def _failed_jobs(study: Study) -> QuerySet[Job]:
    return jobs.latest(study).filter(state=Job.State.FAILED)


def of(study: Study) -> list[str]:
    said = []
    for job in _failed_jobs(study):
        causes = " ".join(each["detail"] for each in job.outcomes if each["outcome"] == "failed")
        said.append(f"The {job.purpose} job of round {job.round.number} failed. {causes}")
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
