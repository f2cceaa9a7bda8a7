import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from stumper._api import people, studies
from stumper._api.callbacks import Progress, Watcher, silent
from stumper._api.connection import Connection
from stumper._api.pay import (
    ACCOUNTS,
    ESTIMATE,
    RECONCILE,
    RESOLVE,
    Accounts,
    Reconciled,
    Sending,
    SendingNews,
)
from stumper._api.people import Identity, Invited, Person, StudyLink
from stumper._api.questions import Correction, ListedQuestion, QuestionFilter
from stumper._api.remote import RemoteStudy
from stumper._api.results import PayoutFiles, PayoutSent, Published
from stumper._api.studies import Closing, Deleted, JobReport, Preview, Steered
from stumper._core.errors import InputError, ServerError
from stumper._core.formats.bonus_files import read_bonus_files
from stumper._core.rules.estimate import Cost
from stumper._kinds.adversarial import api as adversarial
from stumper._kinds.adversarial.api import ListedVersion, NextRound, Withdrawn
from stumper._kinds.adversarial.base_data import upload_base_data
from stumper._kinds.adversarial.results import Uploaded
from stumper._kinds.clips.export import as_question
from stumper._kinds.clips.formats.gold import Notation
from stumper._kinds.clips.formats.reading import reading_of
from stumper._kinds.contract import Editor, Material, Rehearsal, ReportOptions
from stumper._kinds.modality import api as modality
from stumper._kinds.modality import extending
from stumper._kinds.modality.api import ExtensionStatus, SampledQuestion
from stumper._kinds.modality.extending import ExtensionWatcher
from stumper._kinds.modality.results import Extended
from stumper._kinds.registry import KINDS
from stumper._output.export import export_study
from stumper._output.publish.data import Publication
from stumper._sdk.annotator import Annotator
from stumper._sdk.checks import Checks
from stumper._sdk.experiments import Experiments
from stumper._sdk.payouts import send_payout, write_payout


class Study:
    """One study on a server. Get it from `Stumper.create` or `Stumper.study`.

    Each method returns what its command prints with `--json`.
    """

    def __init__(self, connection: Connection, name: str) -> None:
        self._remote = RemoteStudy(connection, name)
        self.name = self._remote.name
        if (kind := self.settings["kind"]) not in KINDS:
            raise ServerError(f"{self.name} is of the kind {kind}, which this Stumper lacks; upgrade it")
        self._kind = KINDS[kind]

    def _require(self, feature: str, what: str) -> None:
        if feature not in self._kind.features:
            kinds = " and ".join(kind.name for kind in KINDS.values() if feature in kind.features)
            raise InputError(
                f"{what} is only for {kinds} studies, and {self.name} is of the kind {self._kind.name}"
            )

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, with the defaults filled in."""
        return dict(self._remote.settings)

    def add(
        self,
        *paths: str | os.PathLike[str],
        answers: Notation | None = None,
        columns: Mapping[str, str] | None = None,
        media: str | Sequence[str] | None = None,
        replace: bool = False,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Uploads files, and folders with their subfolders. Safe to repeat, which resumes it.

        An adversarial study takes images. A modality study takes questions, clips and subtitles, and draws
        its sample; `answers` says how a table gives its gold answers, where the file leaves that open.
        `columns` names columns by role, as in `{"clip": "videoID"}`, and `media` says how a clip's files are
        named, as in `"{clip}/{clip}_video.mp4"`.
        `replace` first removes its questions, which is possible until the first invitation.
        """
        for name, given in (("answers", answers), ("columns", columns), ("media", media)):
            if given:
                self._require("answers", f"`{name}`")
        if replace:
            self._require("replace", "`replace`")
        material = Material(list(map(Path, paths)), answers, columns, media, replace, progress)
        return dict(self._kind.add.send(self._remote, material))

    def add_base(
        self,
        questions: str | os.PathLike[str],
        annotations: str | os.PathLike[str],
        images: str | os.PathLike[str],
        *,
        replace: bool = False,
        progress: Progress = silent,
    ) -> Uploaded:
        """Uploads a VQA data set that every retraining includes. Safe to repeat, which resumes it.

        `replace` first removes the base data that the study has.
        """
        self._require("add_base", "base data")
        return upload_base_data(
            self._remote, (Path(questions), Path(annotations), Path(images)), replace, progress
        )

    def invite(
        self,
        count: int | None = None,
        *,
        names: Sequence[str] = (),
        role: str | None = None,
        renew: bool = False,
    ) -> list[Invited]:
        """Makes a personal link for each name and for `count` more people; with neither, for one.

        `role` keeps them to one stage. `renew` replaces the links of people who are already invited.
        """
        listed = [names] if isinstance(names, str) else list(names)
        if renew and not listed:
            raise InputError("name the annotators whose links to renew")
        if count is None:
            count = 0 if listed else 1
        return self._remote.invite(count, listed, role, renew)

    def revoke(self, name: str) -> Identity:
        """Ends a person's link and logins at once. Their answers stay."""
        return people.REVOKE.call(self._remote, {"name": name})

    def assign(self, name: str, role: str | None) -> Identity:
        """Keeps a person to one stage from their next task on or, with `None`, to none."""
        return people.ASSIGN.call(self._remote, {"name": name, "role": role})

    def annotators(self) -> list[Person]:
        """Who is behind each pseudonym, with their state, their flags and the figures of their work."""
        return people.ANNOTATORS.call(self._remote)

    def annotator(self, name: str) -> Annotator:
        """One person, by their name, participant id or pseudonym."""
        return Annotator(self._remote, name)

    @property
    def checks(self) -> Checks:
        return Checks(self._remote, self._kind)

    @property
    def experiments(self) -> Experiments:
        return Experiments(self._remote)

    def recruit(self, *, close: bool = False, prolific: bool = False, publish: bool = False) -> StudyLink:
        """Opens or closes the study link, and gives it with its codes and reward. The link never changes.

        `prolific` also makes a draft there, or brings it up to date. `publish` then opens its places.
        """
        if (publish and not prolific) or (close and prolific):
            raise InputError("publishing goes with --prolific, and closing goes without")
        url_of = self._remote.url_of
        if prolific:
            link = people.DRAFT.call(self._remote, {"server": url_of("/"), "publish": publish})
        else:
            link = people.RECRUIT.call(self._remote, {"open": not close})
        links = (link["link"], link["prolific_link"], link["panel_link"])
        link["link"], link["prolific_link"], link["panel_link"] = map(url_of, links)
        return link

    def estimate(self, *, size: int | None = None, seconds: Mapping[str, float] | None = None) -> Cost:
        """For `size` images or sampled questions, or the study's. `seconds` is a task's time by stage."""
        if not all(map(math.isfinite, (seconds or {}).values())):
            raise InputError("a task's time must be a number of seconds")
        return ESTIMATE.call(self._remote, {"size": size, "seconds": dict(seconds or {})})

    def pay(self) -> Accounts:
        """Each person's active time, earnings and hourly wage, and the payouts so far."""
        return ACCOUNTS.call(self._remote)

    def payout(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        number: int | None = None,
        without_excluded: bool = False,
        send: bool = False,
        yes: bool | Callable[[Sending], bool] = False,
        resolve: Literal["paid", "unpaid"] | None = None,
    ) -> PayoutFiles | PayoutSent | SendingNews:
        """Writes bonus files for what no earlier payout has listed or, with `number`, an earlier one's.

        With `send` it approves and pays on Prolific instead, if `yes` is true, or is a function that agrees
        to the plan. Otherwise it only gives that plan. `resolve` decides on payments of `number` in doubt.
        """
        if resolve:
            if number is None or send or resolve not in ("paid", "unpaid"):
                raise InputError("--resolve takes paid or unpaid, and goes with --number alone")
            return RESOLVE.call(self._remote, {"id": number, "paid": resolve == "paid"})
        if not send:
            return write_payout(self._remote, Path(out or f"{self.name}-payouts"), number, without_excluded)
        if number is not None or out is not None:
            raise InputError(
                "--send makes a new payout with no files; one that was written as a file is never sent"
            )
        return send_payout(self._remote, without_excluded, yes if callable(yes) else lambda plan: yes)

    def reconcile(self, *paths: str | os.PathLike[str], no_files: bool = False) -> Reconciled:
        """After a restore, books what has been paid since the backup: by these files, and by Prolific."""
        bonuses = read_bonus_files(map(Path, paths))
        return RECONCILE.call(self._remote, {"bonuses": bonuses, "no_files": no_files})

    def status(self) -> dict[str, Any]:
        return dict(studies.STATUS.call(self._remote))

    def preview(self) -> list[Preview]:
        """For each stage, a link to its page as annotators get it, for your login. Nothing is stored."""
        previews = studies.PREVIEWS.call(self._remote)
        return [{**preview, "link": self._remote.url_of(preview["link"])} for preview in previews]

    def pause(self) -> Steered:
        """Hands out no further task until `resume`. People finish the one that they hold."""
        return studies.PAUSE.call(self._remote)

    def resume(self) -> Steered:
        return studies.RESUME.call(self._remote)

    def stop(self, *, dry_run: bool = False) -> Steered:
        """Closes all work for good. People finish their task, and undecided questions get no label."""
        return studies.STOP.call(self._remote, {"dry_run": dry_run})

    def delete(self, *, yes: bool = False, unpaid: bool = False, dry_run: bool = False) -> Deleted:
        """Removes the study with its answers, projects and files. `unpaid` allows it while pay is owed."""
        if not (yes or dry_run):
            raise InputError(f"deleting {self.name} cannot be undone; confirm it with --yes")
        return studies.DELETE.call(self._remote, {"unpaid": unpaid, "dry_run": dry_run})

    def advance(
        self, *, stage: str | None = None, round: int | None = None, dry_run: bool = False
    ) -> Closing:
        """Closes the running round's first unfinished stage for good, and says what that leaves out.

        With `stage` or `round`, it refuses to close any other.
        """
        return studies.ADVANCE.call(self._remote, {"stage": stage, "round": round, "dry_run": dry_run})

    def suspects(self) -> list[SampledQuestion]:
        """The questions that no modality solves, and on which people agree on a wrong option."""
        return list(map(as_question, modality.SUSPECTS.call(self._remote)))

    def questions(
        self,
        *,
        status: str | None = None,
        round: int | None = None,
        split: str | None = None,
        model: str | None = None,
        person: str | None = None,
        search: str | None = None,
        limit: int | None = None,
    ) -> list[ListedQuestion]:
        """The questions that pass these filters, the newest first, with all that people and models said."""
        wanted = QuestionFilter(
            status=status, round=round, split=split, model=model, person=person, search=search
        )
        return list(islice(self._remote.questions(wanted, min(limit or 500, 500)), limit))

    def correct(self, id: str | int, option: str = "", *, undo: bool = False) -> dict[str, Any]:
        """Sets or confirms a question's answer: an option's letter or, in an adversarial study, a text."""
        if bool(option.strip()) == undo:
            raise InputError("give the right answer, or --undo, and not both")
        sent = Correction(id=str(id), answer=option, undo=undo)
        return dict(self._editor.result(self._editor.correct.call(self._remote, sent)))

    def drop(self, id: str | int, *, undo: bool = False) -> dict[str, Any]:
        """Gives a question no label and no more votes. Its votes stay, and so does everyone's pay."""
        return dict(self._editor.result(self._editor.drop.call(self._remote, {"id": str(id), "undo": undo})))

    @property
    def _editor(self) -> Editor:
        if self._kind.editor is None:
            raise InputError(f"the questions of a {self._kind.name} study cannot be edited")
        return self._kind.editor

    def withdraw(self, image: str | int, *, undo: bool = False) -> Withdrawn:
        """Takes an image out of the study with its questions. Name it by its id, or as it was added."""
        self._require("withdraw", "`withdraw`")
        return adversarial.WITHDRAW.call(self._remote, {"id": str(image), "undo": undo})

    def extend(
        self,
        *paths: str | os.PathLike[str],
        media: str | Sequence[str] | None = None,
        probabilities: str | os.PathLike[str] | None = None,
        afresh: bool = False,
        wait: bool = False,
        progress: Progress = silent,
        watch: ExtensionWatcher = silent,
    ) -> Extended:
        """Has the study's model score every question under every mask. Safe to repeat, which resumes it.

        `paths` hold the clips that the server lacks, and `media` is as in `add`.
        `probabilities` is your own model's, in place of a run.
        The sensitive sample and the forests follow by themselves.
        """
        self._require("extend", "`extend`")
        uploaded = None if probabilities is None else Path(probabilities)
        reading = reading_of(media=media)
        result = extending.extend(self._remote, list(map(Path, paths)), reading, uploaded, afresh, progress)
        return {**result, **extending.wait_for_forests(self._remote, watch)} if wait else result

    def review(self, count: int = 50, *, watch: ExtensionWatcher = silent) -> ExtensionStatus:
        """Has that many questions wait for reviewers: those of whose labels the forests are least certain."""
        modality.OPEN_REVIEWS.call(self._remote, {"count": count})
        return extending.wait_for_forests(self._remote, watch)

    def train(self, *, wait: bool = False, watch: Watcher = silent) -> JobReport:
        """Queues a retraining on the data so far, and returns its job. `watch` sees the job as it runs."""
        job = studies.TRAIN.call(self._remote)
        return self._remote.wait_for_job(job["id"], watch) if wait else job

    def cancel(self) -> list[dict[str, Any]]:
        """Stops the study's training, its work for a report, its experiments, or its masked model's run."""
        return list(map(dict, studies.CANCEL.call(self._remote)))

    def retry(self) -> list[str]:
        """Starts all of the study's failed work again, and says what that was."""
        return studies.RETRY.call(self._remote)

    def approve(self) -> NextRound:
        """Lets the next round open, and says what it still waits for."""
        return adversarial.APPROVE.call(self._remote)

    def versions(self) -> list[ListedVersion]:
        return adversarial.VERSIONS.call(self._remote)

    def rollback(self, version: int) -> ListedVersion:
        """Makes that version of its model the one that writers attack, once it has loaded."""
        while (live := adversarial.ROLL_BACK.call(self._remote, {"number": version})["version"]) is None:
            time.sleep(0.5)
        return live

    def report(
        self,
        out: str | os.PathLike[str],
        *,
        compare: bool = False,
        models: Sequence[str] = (),
        by: Sequence[str] = (),
        wait: bool = True,
        watch: Watcher = silent,
    ) -> dict[str, Any]:
        """Writes report.html and its tables into a folder, after a job has evaluated what is new.

        `compare` also trains the verified-only and question-only models. `models` are evaluated too.
        `by` names the columns of your tables to break it down by, if not all that have a few values.
        A modality study's report is its map. Neither it nor a multimodal study's needs a job.
        """
        if compare or models:
            self._require("compare", "a comparison of models")
        listed = [models] if isinstance(models, str) else list(models)
        self._remote.refresh()
        columns = [by] if isinstance(by, str) else list(by)
        return dict(
            self._kind.report(self._remote, ReportOptions(Path(out), compare, listed, wait, watch, columns))
        )

    def export(self, out: str | os.PathLike[str], *, progress: Progress = silent) -> dict[str, Any]:
        """Writes the data set into a folder, or brings an earlier export there up to date."""
        self._remote.refresh()
        status, settings = (
            self._kind.status.call(self._remote),
            self._kind.settings.from_server(self.settings),
        )
        return export_study(self._remote, status, settings, self._kind.export, Path(out), progress)

    def publish(
        self,
        out: str | os.PathLike[str],
        *,
        license: str = "unknown",
        creator: str = "",
        url: str = "",
        hide_test_answers: bool = False,
        media: bool = True,
        evaluate: bool = True,
        progress: Progress = silent,
        watch: Watcher = silent,
    ) -> Published:
        """Writes a folder for others: Parquet, a data card, Croissant metadata and tasks for harnesses.

        With `evaluate`, the models first answer what the card's results lack, as they do for a report.
        """
        # Importing pyarrow takes a while.
        from stumper._output.publish.build import checked, publish

        self._remote.refresh()
        options = Publication(
            Path(out), license, creator, url, hide_test_answers, media, evaluate, progress, watch
        )
        wanted, status = checked(self._remote, options), self._kind.status.call(self._remote)
        return publish(self._remote, status, self._kind.publish(self._remote, status, wanted), wanted)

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
        if (state := studies.STATUS.call(self._remote)["state"]) != "running":
            raise InputError(f"{self.name} is {state}, so nobody gets a task")
        replay = None
        if questions is not None and annotations is not None:
            self._require("replay", "a replay")
            replay = Path(questions), Path(annotations)
        return dict(self._kind.simulate(self._remote, Rehearsal(annotators, careless, replay, progress)))
