"""Runs a long job's plan in a process of its own, which gives its memory back and can be ended at once."""

import logging
import subprocess
import sys
import time
from contextlib import suppress

from stumper import InputError, ServerError
from stumper._home import Home
from stumper._plans import JobFolder, Plan, Result, write
from stumper_plugin import backend
from stumper_plugin.kinds import planner_of
from stumper_plugin.models import Job
from stumper_plugin.work import jobs

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 1


def run(job_id: int) -> None:
    if (job := jobs.take(job_id)) is None:
        return
    with suppress(jobs.Lost):
        try:
            _carry_out(job)
        except jobs.Lost:
            raise
        except Exception as error:
            logger.exception("Job %s stopped", job.pk)
            jobs.crashed(job, str(error) or type(error).__name__)


def _carry_out(job: Job) -> None:
    folder = JobFolder(Home.from_environment().jobs / str(job.uid))
    # The data is fixed from the first start on, so that a checkpoint still fits it after a kill.
    if not folder.plan.exists():
        write(folder.plan, planner_of(job).plan(job))
    plan = folder.read_plan()
    if folder.unfinished(plan) and not _work(job, folder, plan):
        return jobs.put_back(job)
    results = [
        _once_served(job, plan, number, folder.read_result(number)) for number in range(len(plan.tasks))
    ]
    return jobs.finish(job, plan, results)


def _work(job: Job, folder: JobFolder, plan: Plan) -> bool:
    """Returns False if it made way for a more urgent job."""
    command = [sys.executable, "-m", "stumper_backend.training", str(folder.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        try:
            while process.poll() is None:
                jobs.beat(job, folder.read_progress())
                if jobs.should_give_way(job):
                    return False
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_BEAT_SECONDS)
        finally:
            process.kill()
    if folder.unfinished(plan):
        killed = ", as when memory runs out" * (process.returncode < 0)
        raise ServerError(f"the training process ended with {process.returncode}{killed}")
    return True


def _once_served(job: Job, plan: Plan, number: int, result: Result) -> Result:
    """A version goes live only when the backend has it ready, so that no question fails or waits."""
    if name := planner_of(job).about_to_serve(job, plan, plan.tasks[number], result):
        while True:
            jobs.beat(
                job, {"model": result.name, "doing": "waiting for the ML backend", "done": 0, "total": 1}
            )
            try:
                if backend.loaded_version(name):
                    break
            except InputError as error:
                return result.model_copy(update={"failed": str(error)})
            except ServerError as error:
                logger.warning("%s is not served yet: %s", result.name, error)
            time.sleep(_BEAT_SECONDS)
    return result
