"""Finds due work in the database, so that a lost job or an emptied Redis only delays it."""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from django.db import close_old_connections
from django.db.models import Exists, OuterRef
from django.utils import timezone

from stumper import ServerError
from stumper_plugin import backend, queues
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Item, Medium, Round, Study
from stumper_plugin.work import leases, rounds
from stumper_workers import jobs

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 1
BATCH = 200
# An item that stays due is passed over for this long, so one that keeps failing blocks no other.
RETRY_AFTER = timedelta(seconds=15)


def sweep() -> None:
    close_old_connections()
    leases.expire()
    running_and_closed = Round.objects.filter(study=OuterRef("pk"), finished_at=None, closed_stages__gt=0)
    waiting = Medium.objects.filter(study=OuterRef("pk"), round=None)
    for study in Study.objects.filter(Exists(waiting), ~Exists(running_and_closed)):
        rounds.admit_waiting_media(study)
    queue, now = queues.votes_queue(), timezone.now()
    if queue is not None and len(queue) >= BATCH:
        return
    due = Item.objects.filter(due_at__lte=now)
    for item_id in list(due.order_by("due_at").values_list("pk", flat=True)[:BATCH]):
        if due.filter(pk=item_id).update(due_at=now + RETRY_AFTER):
            (jobs.settle_item if queue is None else queues.wake)(item_id)


def warm_models() -> None:
    """After a restart, the first writer should not be the one who waits for a model to load."""
    for study in Study.objects.filter(rounds__number__gt=0, rounds__finished_at=None):
        for model in kind_of(study.settings).models_of(study.settings):
            with suppress(ServerError):
                backend.load(model)


def run() -> None:
    warm_models()
    while True:
        try:
            sweep()
        except Exception:
            logger.exception("The sweep failed, and will try again")
        time.sleep(INTERVAL_SECONDS)
