"""Has a modality study's questions scored, or uploads their scores."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from stumper._api.callbacks import Progress, silent
from stumper._api.remote import RemoteStudy
from stumper._api.routes import ById, Route
from stumper._core.formats.tables import json_rows
from stumper._core.validation import validate
from stumper._kinds.clips.formats import probabilities
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.upload import send_clips
from stumper._kinds.modality import api
from stumper._kinds.modality.api import ExtensionStatus
from stumper._kinds.modality.results import Extended

_BATCH = 2000
ExtensionWatcher = Callable[[ExtensionStatus], None]


class OutputBatch(TypedDict):
    # Nothing in the first batch, whose reply gives it.
    run: Annotated[int | None, Field(default=None)]
    file: Annotated[str, Field(max_length=1000)]
    rows: Annotated[dict[int, probabilities.Row], Field(max_length=5000)]
    last: bool


# It is not in `api`, since that loads with every command, and a row needs numpy.
UPLOAD_OUTPUTS = Route("POST", "outputs/", OutputBatch, ById)


def extend(
    study: RemoteStudy,
    paths: list[Path],
    reading: Reading,
    uploaded: Path | None,
    afresh: bool,
    progress: Progress,
) -> Extended:
    data = DataSet(paths, reading, with_questions=False)
    clips = send_clips(study, data, progress, "all")
    if uploaded is None:
        api.START_RUN.call(study, {"afresh": afresh})
    else:
        _upload(study, uploaded, progress)
    return {"clips": clips, "problems": data.problems, **api.EXTENSION.call(study)}


def _upload(study: RemoteStudy, path: Path, progress: Progress) -> None:
    total, run = len(probabilities.read_probabilities(path).table), None
    rows = [(number, row) for number, row in json_rows(path, []) if row["probabilities"] is not None]
    for start in range(0, total, _BATCH):
        progress(start, total)
        batch = {number: validate(probabilities.Row, row) for number, row in rows[start : start + _BATCH]}
        last = start + _BATCH >= total
        run = UPLOAD_OUTPUTS.call(study, {"run": run, "file": path.name, "rows": batch, "last": last})["id"]


def wait_for_forests(study: RemoteStudy, watch: ExtensionWatcher = silent) -> ExtensionStatus:
    """It does not wait for the labels that a crowd at work keeps giving, which a later fit gathers."""
    while True:
        status = api.EXTENSION.call(study)
        run, forests = status["run"], status["forests"]
        fitting = (
            forests and not forests["failure"] and (forests["refit_due"] or status["reviews"]["preparing"])
        )
        if not run or (run["state"] != "running" and not fitting):
            return status
        watch(status)
        # On a small machine each request slows the model down.
        time.sleep(2 if run["progress"] else 0.5)
