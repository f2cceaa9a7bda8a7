"""Has the server evaluate what a report still lacks, and then writes it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._models import anchored
from stumper._sdk.api import Api
from stumper._sdk.callbacks import Watcher


def wait_for_job(api: Api, study: str, job_id: int, watch: Watcher) -> dict[str, Any]:
    while (job := api.get(f"{study}jobs/{job_id}/"))["state"] in ("waiting", "running"):
        watch(job)
        time.sleep(0.5)
    return dict(job)


def report_study(
    api: Api, study: str, out: Path, compare: bool, models: Sequence[str], wait: bool, watch: Watcher
) -> dict[str, Any]:
    # Importing matplotlib takes a while, and no other command needs it.
    from stumper._report.build import write_report

    if not all(name.strip() for name in models):
        raise InputError("a model's name is empty")
    if not (status := api.get(study + "status/"))["rounds"]:
        raise InputError(f"{status['name']} has no images yet, so there is nothing to report")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    wanted: dict[str, Any] = {
        "compare": compare,
        "models": [anchored(name.strip(), Path()) for name in models],
    }
    job = _evaluate(api, study, wanted, wait, watch)
    evaluation = api.get(study + "evaluation/") | api.get(study + "experiments/")
    evaluation["versions"] = [
        each for each in evaluation["versions"] if each["in_pool"] or each["model"] in wanted["models"]
    ]
    status, records = api.get(study + "status/"), list(api.pages(study + "records/"))
    return write_report(out, status, records, evaluation, api.get(study)["settings"]["seed"]) | {"job": job}


def _evaluate(
    api: Api, study: str, wanted: dict[str, Any], wait: bool, watch: Watcher
) -> dict[str, Any] | None:
    while True:
        reply = api.post(study + "evaluation/", wanted)
        if reply["job"] is None:
            return None
        if not wait:
            return dict(api.get(f"{study}jobs/{reply['job']}/"))
        job = wait_for_job(api, study, reply["job"], watch)
        if reply["own"] or job["state"] == "cancelled":
            return job


def report_multimodal(api: Api, study: str, out: Path, watch: Watcher) -> dict[str, Any]:
    from stumper._report.multimodal import write_report

    if not api.get(study + "records/"):
        raise InputError("no question has been written yet, so there is nothing to report")
    while (now := api.post(study + "scores/"))["left"]:
        progress = {
            "model": "the masked model",
            "doing": "scoring",
            "done": now["total"] - now["left"],
            **now,
        }
        watch({"purpose": "report", "round": None, "state": "running", "progress": progress})
    status, settings = api.get(study + "status/"), api.get(study)["settings"]
    return write_report(
        out, status, settings, list(api.pages(study + "records/")), api.get(study + "scores/")
    )
