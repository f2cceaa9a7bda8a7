import math
import os
import time
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

from stumper._errors import InputError
from stumper._formats.data_set import DataSet
from stumper._formats.gold import Notation, checked
from stumper._sdk import extending
from stumper._sdk.annotator import Annotator
from stumper._sdk.api import Api
from stumper._sdk.base_data import upload_base_data
from stumper._sdk.callbacks import Progress, Watcher, silent
from stumper._sdk.checks import Checks
from stumper._sdk.data_set import import_data_set, send_clips
from stumper._sdk.experiments import Experiments
from stumper._sdk.export import export_study
from stumper._sdk.modality_export import as_instance
from stumper._sdk.payouts import write_payout
from stumper._sdk.report import report_multimodal, report_study, wait_for_job
from stumper._sdk.upload import upload_images
from stumper._simulation.authors import Authors
from stumper._simulation.script import Script
from stumper._simulation.viewers import Viewers
from stumper._simulation.writers import Writers


class Study:
    """One study on a server. Get it from `Stumper.create` or `Stumper.study`.

    Each method returns what its command prints with `--json`.
    """

    def __init__(self, api: Api, name: str) -> None:
        if not name.strip(". ") or "/" in name:
            raise InputError(f"{name!r} is not the name of a study")
        self.name = name = unicodedata.normalize("NFC", name)
        self._api = api
        self._path = f"studies/{quote(name, safe='')}/"
        self._definition = api.get(self._path)

    @property
    def _kind(self) -> str:
        return str(self._definition["settings"]["kind"])

    def _only_for(self, kind: str, what: str) -> None:
        if self._kind != kind:
            raise InputError(
                f"{what} is only for {kind} studies, and {self.name} is of the kind {self._kind}"
            )

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, with the defaults filled in."""
        return dict(self._definition["settings"])

    def add(
        self,
        *paths: str | os.PathLike[str],
        answers: Notation | None = None,
        replace: bool = False,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Uploads files, and folders with their subfolders. Safe to repeat, which resumes it.

        An adversarial study takes images. A modality study takes questions, clips and subtitles, and draws
        its sample; `answers` says how a table gives its gold answers, where the file leaves that open.
        `replace` first removes its questions, which is possible until the first invitation.
        """
        roots = [Path(path) for path in paths]
        if self._kind == "multimodal":
            raise InputError(f"{self.name} takes its scenes from {self.settings['source']}; add files there")
        if self._kind == "modality":
            return import_data_set(
                self._api, self._path, self.settings, roots, checked(answers), replace, progress
            )
        if answers or replace:
            self._only_for("modality", "`answers`" if answers else "`replace`")
        return upload_images(self._api, self._path, roots, progress)

    def add_base(
        self,
        questions: str | os.PathLike[str],
        annotations: str | os.PathLike[str],
        images: str | os.PathLike[str],
        *,
        replace: bool = False,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Uploads a VQA data set that every retraining includes. Safe to repeat, which resumes it.

        `replace` first removes the base data that the study has.
        """
        self._only_for("adversarial", "base data")
        return upload_base_data(
            self._api, self._path, (Path(questions), Path(annotations), Path(images)), replace, progress
        )

    def invite(
        self,
        count: int | None = None,
        *,
        names: Sequence[str] = (),
        role: str | None = None,
        renew: bool = False,
    ) -> list[dict[str, Any]]:
        """Makes a personal link for each name and for `count` more people; with neither, for one.

        `role` keeps them to one stage. `renew` replaces the links of people who are already invited.
        """
        listed = [names] if isinstance(names, str) else list(names)
        if renew and not listed:
            raise InputError("name the annotators whose links to renew")
        return self._invite(
            count=int(not listed) if count is None else count, names=listed, role=role, renew=renew
        )

    def _invite(self, **invitation: Any) -> list[dict[str, Any]]:
        invited = self._api.post(self._path + "annotators/", invitation)
        return [{**person, "link": urljoin(self._api.url, person["link"])} for person in invited]

    def revoke(self, name: str) -> dict[str, Any]:
        """Ends a person's link and logins at once. Their answers stay."""
        return dict(self._api.post(self._path + "revoke/", {"name": name}))

    def assign(self, name: str, role: str | None) -> dict[str, Any]:
        """Keeps a person to one stage from their next task on or, with `None`, to none."""
        return dict(self._api.post(self._path + "assign/", {"name": name, "role": role}))

    def annotators(self) -> list[dict[str, Any]]:
        """Who is behind each pseudonym, with their state, their flags and the figures of their work."""
        return list(self._api.get(self._path + "annotators/"))

    def annotator(self, name: str) -> Annotator:
        """One person, by their name, participant id or pseudonym."""
        return Annotator(self._api, self._path, name)

    @property
    def checks(self) -> Checks:
        return Checks(self._api, self._path, self.settings)

    @property
    def experiments(self) -> Experiments:
        return Experiments(self._api, self._path)

    def recruit(self, *, close: bool = False) -> dict[str, Any]:
        """Opens or closes the study link, and gives it with its codes. It never changes."""
        found = self._api.post(self._path + "recruiting/", {"open": not close})
        return dict(found | {name: urljoin(self._api.url, found[name]) for name in ("link", "prolific_link")})

    def estimate(
        self, *, size: int | None = None, seconds: Mapping[str, float] | None = None
    ) -> dict[str, Any]:
        """For `size` images or sampled questions, or the study's. `seconds` is a task's time by stage."""
        if not all(map(math.isfinite, (seconds or {}).values())):
            raise InputError("a task's time must be a number of seconds")
        return dict(self._api.post(self._path + "estimate/", {"size": size, "seconds": dict(seconds or {})}))

    def pay(self) -> dict[str, Any]:
        """Each person's active time, earnings and hourly wage, and the payouts so far."""
        return dict(self._api.get(self._path + "pay/"))

    def payout(
        self, out: str | os.PathLike[str], *, number: int | None = None, without_excluded: bool = False
    ) -> dict[str, Any]:
        """Writes bonus files for what no earlier payout has listed or, with `number`, an earlier one's."""
        return write_payout(self._api, self._path, Path(out), number, without_excluded)

    def status(self) -> dict[str, Any]:
        return dict(self._api.get(self._path + "status/"))

    def advance(
        self, *, stage: str | None = None, round: int | None = None, dry_run: bool = False
    ) -> dict[str, Any]:
        """Closes the running round's first unfinished stage for good, and says what that leaves out.

        With `stage` or `round`, it refuses to close any other.
        """
        return dict(
            self._api.post(self._path + "advance/", {"stage": stage, "round": round, "dry_run": dry_run})
        )

    def suspects(self) -> list[dict[str, Any]]:
        """The questions that no modality solves, and on which people agree on a wrong option."""
        return list(map(as_instance, self._api.get(self._path + "suspects/")))

    def correct(self, id: str, option: str) -> dict[str, Any]:
        """Sets or confirms a question's gold answer, by its letter, and counts the votes again."""
        return as_instance(self._api.post(self._path + "correct/", {"id": str(id), "option": option}))

    def drop(self, id: str) -> dict[str, Any]:
        """Gives a question no labels and no more votes. Its votes stay, and `correct` brings it back."""
        return as_instance(self._api.post(self._path + "drop/", {"id": str(id)}))

    def extend(
        self,
        *paths: str | os.PathLike[str],
        probabilities: str | os.PathLike[str] | None = None,
        afresh: bool = False,
        wait: bool = False,
        progress: Progress = silent,
        watch: Watcher = silent,
    ) -> dict[str, Any]:
        """Has the study's model score every question under every mask. Safe to repeat, which resumes it.

        `paths` hold the clips that the server lacks. `probabilities` is your own model's, in place of a run.
        The sensitive sample and the forests follow by themselves.
        """
        self._only_for("modality", "`extend`")
        data = DataSet([Path(path) for path in paths], None, with_questions=False)
        clips = send_clips(self._api, self._path, self.settings, data, progress, which="all")
        if probabilities is None:
            self._api.post(self._path + "extension/", {"afresh": afresh})
        else:
            extending.upload_probabilities(self._api, self._path, Path(probabilities), progress)
        return {"clips": clips, "problems": data.problems, **self._extension(wait=wait, watch=watch)}

    def review(self, count: int = 50, *, watch: Watcher = silent) -> dict[str, Any]:
        """Has that many questions wait for reviewers: those of whose labels the forests are least certain."""
        self._api.post(self._path + "reviews/", {"count": count})
        return self._extension(wait=True, watch=watch)

    def _extension(self, *, wait: bool, watch: Watcher = silent) -> dict[str, Any]:
        if wait:
            extending.wait_for_forests(self._api, self._path, watch)
        return dict(self._api.get(self._path + "extension/"))

    def train(self, *, wait: bool = False, watch: Watcher = silent) -> dict[str, Any]:
        """Queues a retraining on the data so far, and returns its job. `watch` sees the job as it runs."""
        job = self._api.post(self._path + "train/")
        return wait_for_job(self._api, self._path, job["id"], watch) if wait else dict(job)

    def cancel(self) -> list[dict[str, Any]]:
        """Stops the study's training, its work for a report, its experiments, or its masked model's run."""
        return list(self._api.post(self._path + "cancel/"))

    def retry(self) -> list[str]:
        """Starts all of the study's failed work again, and says what that was."""
        return list(self._api.post(self._path + "retry/"))

    def approve(self) -> dict[str, Any]:
        """Lets the next round open, and says what it still waits for."""
        return dict(self._api.post(self._path + "approve/"))

    def versions(self) -> list[dict[str, Any]]:
        return list(self._api.get(self._path + "versions/"))

    def rollback(self, version: int) -> dict[str, Any]:
        """Makes that version of its model the one that writers attack, once it has loaded."""
        while (live := self._api.post(self._path + "versions/", {"number": version})["version"]) is None:
            time.sleep(0.5)
        return dict(live)

    def report(
        self,
        out: str | os.PathLike[str],
        *,
        compare: bool = False,
        models: Sequence[str] = (),
        wait: bool = True,
        watch: Watcher = silent,
    ) -> dict[str, Any]:
        """Writes report.html and its tables into a folder, after a job has evaluated what is new.

        `compare` also trains the verified-only and question-only models. `models` are evaluated too.
        A modality study's report is its map. Neither it nor a multimodal study's needs a job.
        """
        if compare or models:
            self._only_for("adversarial", "a comparison of models")
        if self._kind == "modality":
            return extending.report_map(self._api, self._path, Path(out))
        if self._kind == "multimodal":
            return report_multimodal(self._api, self._path, Path(out), watch)
        listed = [models] if isinstance(models, str) else list(models)
        return report_study(self._api, self._path, Path(out), compare, listed, wait, watch)

    def export(self, out: str | os.PathLike[str], *, progress: Progress = silent) -> dict[str, Any]:
        """Writes the data set into a folder, or brings an earlier export there up to date."""
        return export_study(self._api, self._path, Path(out), progress)

    def publish(
        self,
        out: str | os.PathLike[str],
        *,
        license: str = "unknown",
        hide_test_answers: bool = False,
        media: bool = True,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Writes a folder for others: Parquet that `datasets` opens, a data card and Croissant metadata."""
        # Importing pyarrow takes a while.
        from stumper._publish.build import publish

        return publish(self._api, self._path, Path(out), license, hide_test_answers, media, progress)

    def simulate(
        self,
        *,
        annotators: int | None = None,
        careless: float = 0,
        questions: str | os.PathLike[str] | None = None,
        annotations: str | os.PathLike[str] | None = None,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Has simulated annotators do all the work that they can. Only a rehearsal allows it.

        Given a VQA questions and annotations pair they replay it; otherwise they make things up.
        `careless` is the percentage of them who answer at random.
        """
        if (questions is None) != (annotations is None):
            raise InputError("a replay needs both a questions file and an annotations file")
        if annotators is not None and not 1 <= annotators <= 200:
            raise InputError(f"the number of simulated annotators must be from 1 to 200, not {annotators}")
        if not 0 <= careless <= 50:
            raise InputError(f"`careless` is a percentage from 0 to 50, not {careless:g}")
        if questions is not None:
            self._only_for("adversarial", "a replay")
        if self._kind == "modality":
            return Viewers(self, careless).rehearse(annotators, progress)
        if self._kind == "multimodal":
            return Authors(self, careless).rehearse(annotators, progress)
        if not self.status()["images"]:
            raise InputError(f"{self.name} has no images yet; add some first")
        script = Script(self.settings["seed"], improvise=questions is None)
        if questions is not None and annotations is not None:
            script.read(Path(questions), Path(annotations), self._api.pages(self._path + "media/"))
        size = annotators or max(self.settings["writers"], self.settings["verifiers"] + 1)
        crowd = Writers(self, script, [None] * size, careless)
        return crowd.finish(progress, silent, replacing=annotators is None)
