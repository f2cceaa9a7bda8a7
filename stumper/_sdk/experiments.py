import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._models import anchored
from stumper._sdk.api import Api
from stumper._sdk.base_data import upload_outside_set
from stumper._sdk.callbacks import Progress, Watcher, silent
from stumper._sdk.report import wait_for_job

Job = dict[str, Any]
File = str | os.PathLike[str]


class Experiments:
    """The papers' further experiments. Get it from `Study.experiments`.

    Each method queues a job and returns it. With `wait` it returns once that has ended, and `watch` sees it
    meanwhile. The results are in the next report.
    """

    def __init__(self, api: Api, path: str) -> None:
        self._api, self._path = api, path

    def _start(self, purpose: str, wait: bool, watch: Watcher, **options: object) -> Job:
        job = self._api.post(f"{self._path}experiments/{purpose}/", options)
        return self._ended(job, watch) if wait else dict(job)

    def _ended(self, job: Job, watch: Watcher) -> Job:
        return wait_for_job(self._api, self._path, job["id"], watch)

    def types(self, *, size: int = 300, wait: bool = False, watch: Watcher = silent) -> Job:
        """A model labels that many confirmed questions of each finished round, for people to confirm."""
        return self._start("types", wait, watch, size=size)

    def training(self, *, wait: bool = False, watch: Watcher = silent) -> Job:
        """Trains each model plainly, with perturbed embeddings, and with the random-image regulariser."""
        return self._start("training", wait, watch)

    def attack(
        self, *, size: int = 100, verify: int | None = None, wait: bool = False, watch: Watcher = silent
    ) -> Job:
        """Rewrites `size` questions that each version got right. `verify` successes go to verifiers."""
        return self._start("attack", wait, watch, size=size, verify=verify)

    def outside(
        self,
        name: str,
        *,
        questions: File | None = None,
        annotations: File | None = None,
        images: File | None = None,
        group_by: str | None = None,
        versions: Sequence[int | str] = (),
        models: Sequence[str] = (),
        wait: bool = False,
        progress: Progress = silent,
        watch: Watcher = silent,
    ) -> Job:
        """Scores versions, by number or name, and other models on a VQA set, whose files are needed once.

        With neither, it scores each of the study's models as it came and as it is live. The job also has
        the images that were `unreadable`.
        """
        unreadable, name = [], name.strip()
        if questions and annotations and images:
            files = Path(questions), Path(annotations), Path(images)
            unreadable = upload_outside_set(self._api, self._path, name, files, group_by, progress)[
                "unreadable"
            ]
        elif questions or annotations or images or group_by:
            raise InputError("an outside set needs its questions, its annotations and its images together")
        own = [str(each).strip() for each in ([versions] if isinstance(versions, int | str) else versions)]
        others = [
            anchored(each.strip(), Path()) for each in ([models] if isinstance(models, str) else models)
        ]
        job = self._start("outside", wait, watch, name=name, versions=own, models=others)
        return job | {"unreadable": unreadable}

    def dynamics(self, *, epochs: int = 3, wait: bool = False, watch: Watcher = silent) -> Job:
        """Fine-tunes a modality study's masked model afresh, and notes the gold probabilities by epoch."""
        return self._start("dynamics", wait, watch, epochs=epochs)
