"""Finds due work in the database, so that a lost job or an emptied Redis only delays it."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import close_old_connections
from django.db.models import Exists, OuterRef
from django.utils import timezone

from stumper import StumperError
from stumper._home import Home
from stumper._settings import KINDS
from stumper_plugin import backend, queues
from stumper_plugin.kinds import kind_named, kind_of
from stumper_plugin.modality import excerpts
from stumper_plugin.models import Item, Job, Round, Study
from stumper_plugin.work import jobs as long_jobs
from stumper_plugin.work import leases, rounds
from stumper_workers import jobs

logger = logging.getLogger(__name__)

BATCH = 200
# An item that stays due is passed over for this long, so one that keeps failing blocks no other.
RETRY_AFTER = timedelta(seconds=15)


def sweep_items() -> None:
    leases.expire()
    queue, now = queues.queue(queues.VOTES), timezone.now()
    if queue is not None and len(queue) >= BATCH:
        return
    due = Item.objects.filter(due_at__lte=now)
    for item_id in list(due.order_by("due_at").values_list("pk", flat=True)[:BATCH]):
        if due.filter(pk=item_id).update(due_at=now + RETRY_AFTER):
            (jobs.settle_item if queue is None else queues.wake)(item_id)


def sweep_rounds() -> None:
    unsettled = Item.objects.filter(round=OuterRef("pk"), settled=False)
    for round in Round.objects.filter(~Exists(unsettled), finished_at=None):
        rounds.end_if_complete(round.study)
    for name in KINDS:
        kind_named(name).sweep()


def sweep_cuts() -> None:
    queue = queues.queue(queues.MEDIA)
    if queue is None or not len(queue):
        for instance_id in excerpts.due().values_list("pk", flat=True)[:BATCH]:
            if queue is None:
                jobs.cut_media(instance_id)
            else:
                queue.enqueue("stumper_workers.jobs.cut_media", instance_id, job_timeout=600, result_ttl=0)


def sweep_model_jobs() -> None:
    """One at a time is queued, so that the most urgent is always the next."""
    if job_id := long_jobs.due().values_list("pk", flat=True).first():
        if (queue := queues.queue(queues.MODELS)) is None:
            jobs.run_model_job(job_id)
        elif not len(queue):
            queue.enqueue("stumper_workers.jobs.run_model_job", job_id, job_timeout=-1, result_ttl=0)


def tidy_up() -> None:
    """Removes ended jobs' checkpoints, and has the backend hold just the models that writers need."""
    folders = list(Home.from_environment().jobs.glob("*"))
    active = {str(uid) for uid in Job.objects.filter(state__in=Job.ACTIVE).values_list("uid", flat=True)}
    for folder in folders:
        if folder.name not in active:
            shutil.rmtree(folder, ignore_errors=True)
    running = Round.objects.filter(study=OuterRef("pk"), finished_at=None)
    studies = Study.objects.filter(Exists(running) | ~Exists(Round.objects.filter(study=OuterRef("pk"))))
    names = {name for study in studies for name in kind_of(study.settings).served_models(study)}
    with suppress(StumperError):
        backend.keep(sorted(names))


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            close_old_connections()
            chore()
        except Exception:
            logger.exception("%s failed, and will try again", chore.__name__)
        time.sleep(seconds)


def run() -> None:
    """Each chore has a thread, so that training, or a slow backend, never holds up votes."""
    for chore, seconds in ((sweep_rounds, 1), (sweep_cuts, 1), (sweep_model_jobs, 1), (tidy_up, 10)):
        threading.Thread(target=_repeat, args=(chore, seconds), daemon=True).start()
    _repeat(sweep_items, 1)
