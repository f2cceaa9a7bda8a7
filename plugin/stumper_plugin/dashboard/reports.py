"""The report that the dashboard shows. A worker writes it, once the jobs that it needs have ended."""

from datetime import timedelta
from pathlib import Path

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from stumper._home import Home
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Job, Report, Study

# One that is not written by then is taken to have died with its worker.
_PATIENCE = timedelta(minutes=15)


def of(study: Study) -> Report | None:
    return Report.objects.filter(study=study).first()


def folder(study: Study) -> Path:
    return Home.from_environment().report(str(study.uid))


def request(study: Study) -> None:
    kind_of(study.settings).board.prepare_report(study)
    Report.objects.update_or_create(study=study, defaults={"due_at": timezone.now(), "failure": ""})


def due() -> QuerySet[Report]:
    evaluating = Job.objects.filter(study=OuterRef("study"), purpose="report", state__in=Job.ACTIVE)
    return Report.objects.filter(~Exists(evaluating), due_at__lte=timezone.now())


def take(report_id: int) -> Report | None:
    taken = due().filter(pk=report_id).update(due_at=timezone.now() + _PATIENCE)
    return Report.objects.get(pk=report_id) if taken else None


def finish(report: Report, failure: str) -> None:
    """A request that came meanwhile stands."""
    own = Report.objects.filter(pk=report.pk)
    own.update(failure=failure, made_at=report.made_at if failure else timezone.now())
    own.filter(due_at=report.due_at).update(due_at=None)
