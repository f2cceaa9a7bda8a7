from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from stumper._rules.estimate import Workload
from stumper._settings import ModalitySettings, StudySettings
from stumper_plugin.kinds import Kind, StageRules
from stumper_plugin.modality import excerpts, exclusion, groups, importing, sampling, status
from stumper_plugin.modality.answering import Answering
from stumper_plugin.modality.board import ModalityBoard
from stumper_plugin.modality.checks import ClipChecker
from stumper_plugin.modality.escalation import escalate
from stumper_plugin.modality.extend import refits, reviews, runs, sensitive
from stumper_plugin.modality.extend.reviewing import Reviewing
from stumper_plugin.modality.records import records
from stumper_plugin.modality.study import all_subsets, has_begun
from stumper_plugin.modality.workload import workload
from stumper_plugin.models import Annotator, Round, Study, Vote
from stumper_plugin.work.rounds import current_round


class Modality(Kind):
    checker = ClipChecker()
    board = ModalityBoard()

    def stages(self, settings: StudySettings) -> Sequence[StageRules]:
        assert isinstance(settings, ModalitySettings)
        return [*map(Answering, all_subsets(settings)), Reviewing(frozenset(settings.modalities))]

    def may_change(self, study: Study) -> set[str]:
        return set() if has_begun(study) else {"ood", "split"}

    def on_update(self, study: Study, changed: set[str]) -> None:
        if "ood" in changed:
            importing.sort_into_pools(study)
        sampling.draw(study)
        if changed:
            refits.request(study)
        escalate(study)

    def place(self, annotator: Annotator) -> None:
        groups.place(annotator)

    def groups(self, study: Study) -> dict[int, list[str]]:
        found = defaultdict(list)
        for name, people in groups.members(study).items():
            for person in people:
                found[person].append(name)
        return found

    def recount(self, study: Study, votes: QuerySet[Vote]) -> None:
        exclusion.recount(study, votes)

    def after_recount(self, annotator: Annotator, rounds: QuerySet[Round]) -> None:
        exclusion.after_recount(annotator.study)

    def forget(self, annotator: Annotator) -> None:
        exclusion.forget(annotator)

    def workload(self, study: Study, size: int | None) -> Workload:
        return workload(study, size)

    def why_idle(self, study: Study) -> str:
        return "Its work is done." if self.is_over(study) else "One opens when the first clip has been cut."

    def is_over(self, study: Study) -> bool:
        coming = (
            excerpts.awaited(study).exists()
            or runs.is_running(study)
            or (refits.behind().filter(study=study).exists() and sensitive.is_awaited(study))
            or reviews.of(study).filter(item=None).exists()
        )
        return not coming and study.rounds.exists() and not current_round(study)

    def expects_more(self, round: Round) -> bool:
        return excerpts.awaited(round.study).exists()

    def on_round_end(self, round: Round) -> None:
        refits.request(round.study)
        escalate(round.study)

    def cancel(self, study: Study) -> list[dict[str, Any]]:
        run = runs.latest(study) if runs.stop(study, "it was cancelled") else None
        return [runs.describe(run)] if run else []

    def overview(self, study: Study) -> dict[str, Any]:
        return status.overview(study)

    def records(self, study: Study, after: int, task_id: int | None) -> list[dict[str, Any]]:
        return records(study, after, task_id)


KIND = Modality()
