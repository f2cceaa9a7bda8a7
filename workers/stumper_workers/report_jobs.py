"""Writes the report for the dashboard."""

import logging

from stumper import StumperError
from stumper_plugin.dashboard import reports
from stumper_plugin.kinds import kind_of
from stumper_plugin.manager.status import status

logger = logging.getLogger(__name__)


def run(report_id: int) -> None:
    if (report := reports.take(report_id)) is None:
        return
    study, failure = report.study, ""
    try:
        kind_of(study.settings).board.write_report(study, status(study), reports.folder(study))
    except Exception as error:
        failure = str(error) or type(error).__name__
        logger.warning(
            "The report of %s failed: %s", study.name, failure, exc_info=not isinstance(error, StumperError)
        )
    reports.finish(report, failure)
