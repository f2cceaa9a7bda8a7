"""Finds due work in the database, so that a lost job or an emptied Redis only delays it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import close_old_connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone

from stumper import StumperError
from stumper_plugin import backend, queues
from stumper_plugin.background.registry import Work, registered
from stumper_plugin.errors import cause_of
from stumper_plugin.kinds import all_kinds, kind_of
from stumper_plugin.manager.deleting import remove_leftovers
from stumper_plugin.models import Item, Round, Study
from stumper_plugin.people import exclusion, leaving
from stumper_plugin.prolific import syncing
from stumper_plugin.work import items, leases, rounds, trials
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


def sweep_people() -> None:
    trials.expire()
    exclusion.set_aside_due()
    leaving.time_out()


def sweep_rounds() -> None:
    """A study that cannot move on says why, and holds up no other."""
    first_unsettled = Subquery(items.unsettled(OuterRef("pk")).values("pk")[:1])
    complete = Round.objects.alias(waits_for=first_unsettled).filter(finished_at=None, waits_for=None)
    steps = [(round.study, rounds.end_if_complete) for round in complete]
    for name, kind in all_kinds().items():
        steps += [(study, kind.move_on) for study in kind.due(Study.objects.filter(definition__kind=name))]
    failed = set()
    for study, step in steps:
        try:
            step(study)
        except Exception as error:
            failed.add(study.pk)
            if study.failure != cause_of(error):
                logger.exception("%s could not move on", study.name)
                Study.objects.filter(pk=study.pk).update(failure=cause_of(error))
    if (mended := Study.objects.exclude(failure="").exclude(pk__in=failed)).exists():
        mended.update(failure="")


def hand_out(work: Work[Any], most: int | None) -> None:
    """With no Redis, the work is done in this thread."""
    queue, due = queues.queue(work.name), work.due().values_list("pk", flat=True)[:most]
    if queue is None:
        for row_id in due:
            jobs.run_work(work.name, row_id)
    elif not len(queue):
        for row_id in due:
            queue.enqueue(jobs.run_work, work.name, row_id, job_timeout=work.timeout, result_ttl=0)


def keep_models_loaded() -> None:
    """Has the backend hold just what writers need."""
    running = Round.objects.filter(study=OuterRef("pk"), finished_at=None)
    studies = Study.objects.filter(Exists(running) | ~Exists(Round.objects.filter(study=OuterRef("pk"))))
    names = {name for study in studies for name in kind_of(study.settings).backend_models(study)}
    with suppress(StumperError):
        backend.keep(sorted(names))


def sweep_once() -> None:
    """Every chore once, in this thread."""
    sweep_items()
    sweep_people()
    sweep_rounds()
    syncing.sync_due()
    for work in registered().values():
        hand_out(work, None)
    remove_leftovers()
    keep_models_loaded()


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            close_old_connections()
            chore()
        except Exception:
            logger.exception("A chore of the sweep failed, and will try again")
        time.sleep(seconds)


def _plan_for_cached_pages(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """What is read every second is in the cache. PostgreSQL assumes a disk, and reads small tables whole."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET random_page_cost = 1.1")


def run() -> None:
    """Each chore has a thread, so that training, or a slow backend, never holds up votes."""
    connection_created.connect(_plan_for_cached_pages)
    chores: list[tuple[Callable[[], None], float]] = [
        (sweep_people, 1),
        (sweep_rounds, 1),
        (syncing.sync_due, 1),
        *((partial(hand_out, work, work.batch_size), 1) for work in registered().values()),
        (remove_leftovers, 10),
        (keep_models_loaded, 10),
    ]
    for chore, seconds in chores:
        threading.Thread(target=_repeat, args=(chore, seconds), daemon=True).start()
    _repeat(sweep_items, 1)
