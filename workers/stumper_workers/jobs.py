"""A job takes ids, reloads its state, and changes nothing when it runs twice."""

import logging

from django.db import close_old_connections

from stumper_plugin.errors import cause_of
from stumper_plugin.models import Item
from stumper_plugin.work import rounds
from stumper_workers import forest_jobs, mask_jobs, media_jobs, model_jobs, report_jobs

logger = logging.getLogger(__name__)


def settle_item(item_id: int) -> None:
    # Outside a request, nothing else replaces a connection that the database has dropped.
    close_old_connections()
    try:
        rounds.settle(item_id)
    except Exception as error:
        # It stays due, so the sweep brings it again.
        logger.exception("Item %s could not be settled", item_id)
        close_old_connections()
        Item.objects.filter(pk=item_id, due_at__isnull=False).update(failure=cause_of(error))


def run_model_job(job_id: int) -> None:
    close_old_connections()
    model_jobs.run(job_id)


def cut_media(instance_id: int) -> None:
    close_old_connections()
    media_jobs.run(instance_id)


def run_chunk(chunk_id: int) -> None:
    close_old_connections()
    mask_jobs.run(chunk_id)


def refit_forests(refit_id: int) -> None:
    close_old_connections()
    forest_jobs.run(refit_id)


def write_report(report_id: int) -> None:
    close_old_connections()
    report_jobs.run(report_id)
