from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from stumper._api.calls import LoadWanted
from stumper._api.studies import Goal, NextStep, Status
from stumper._core.rules.budget import Need
from stumper._core.rules.estimate import Workload
from stumper._core.settings import StudySettings
from stumper._kinds.clips.rules.modalities import Subset
from stumper._kinds.clips.rules.verdicts import BallotState, BallotVerdict, decide
from stumper._kinds.clips.stored_forests import version_of
from stumper._kinds.modality.api import ListedRun, ModalityStatus, SampleRecord
from stumper._kinds.modality.settings import ModalitySettings
from stumper_plugin.clips import ballots, excerpts, gold, groups
from stumper_plugin.clips.answering import Answering
from stumper_plugin.clips.grouped import Grouped
from stumper_plugin.clips.map_models import Output, Refit, Review
from stumper_plugin.clips.models import Clip, Instance
from stumper_plugin.clips.study import has_begun
from stumper_plugin.crowd import model_usage
from stumper_plugin.kinds import Planner, StageRules, register
from stumper_plugin.modality import escalation, importing, manager_api, opening, records, sampling, status
from stumper_plugin.modality.board import ModalityBoard
from stumper_plugin.modality.catalogue import SampleCatalogue
from stumper_plugin.modality.extend import dynamics, refits, reviews, runs, sensitive
from stumper_plugin.modality.extend.reviewing import Reviewing
from stumper_plugin.modality.records import describe
from stumper_plugin.modality.study import KIND_NAME, settings_of
from stumper_plugin.modality.workload import workload
from stumper_plugin.models import Round, Study, Vote
from stumper_plugin.work import budget, items
from stumper_plugin.work.rounds import current_round, end_if_complete


class Modality(Grouped):
    board, endpoints = ModalityBoard(), manager_api.ENDPOINTS
    catalogue: SampleCatalogue = SampleCatalogue()
    planners = {dynamics.PURPOSE: Planner(dynamics.plan, dynamics.record)}

    def stages(self, settings: StudySettings) -> Sequence[StageRules]:
        assert isinstance(settings, ModalitySettings)
        return [*map(Answering, settings.tiers), Reviewing(frozenset(settings.modalities))]

    def may_change(self, study: Study) -> set[str]:
        return set() if has_begun(study) else {"ood", "split"}

    def models_of(self, settings: StudySettings, others: QuerySet[Study]) -> list[LoadWanted]:
        """A model that is loaded here is not needed until `extend`."""
        assert isinstance(settings, ModalitySettings)
        sees = "image" in settings.modalities
        return [LoadWanted(model=model, needs_sight=sees) for model in settings.served.values()]

    def on_update(self, study: Study, changed: set[str]) -> None:
        model_usage.take_new_prices(study, settings_of(study).served)
        if "ood" in changed:
            importing.sort_into_pools(study)
        sampling.draw(study)
        if changed:
            refits.request(study)
        opening.keep_within_budget(study)
        escalation.escalate(study)

    def due(self, studies: QuerySet[Study]) -> QuerySet[Study]:
        return studies.filter(budget.IS_SET).exclude(state=Study.State.STOPPED)

    @transaction.atomic
    def move_on(self, study: Study) -> None:
        study.lock()
        study.refresh()
        opening.keep_within_budget(study)

    def exported(self, study: Study) -> QuerySet[Instance]:
        return records.exported(study)

    def edits(self, study: Study) -> dict[str, int]:
        # The forests label the questions outside the sample too.
        return gold.counts(study.instances.all())

    def goal(self, study: Study) -> Goal:
        sample: QuerySet[Any] = self.catalogue.with_status(study).filter(sampled=True, dropped=False)
        counts = sample.aggregate(all=Count("pk"), pending=Count("pk", filter=Q(status="pending")))
        done = counts["all"] - counts["pending"]
        return {"counts": "sampled questions decided", "done": done, "target": counts["all"] or None}

    def under_way(self, study: Study) -> Need:
        reviewing = reviews.of(study).filter(vote=None).count()
        return Need({**ballots.votes_to_come(study), reviews.STAGE: reviewing})

    def limit_reached(self, study: Study) -> str:
        return opening.limit_reached(study) or escalation.limit_reached(study)

    def first_step(self, study: Study) -> NextStep:
        if cutting := excerpts.awaited(study).count():
            return {
                "code": "wait",
                "detail": f"A worker is cutting the clips. Questions left to cut: {cutting}.",
            }
        if study.instances.exists():
            return {"code": "add", "detail": "No question has any media. Add the clips with `stumper add`."}
        return super().first_step(study)

    def on_cut(self, instance: Instance) -> None:
        if hasattr(instance, "review"):
            reviews.publish(instance.review)
        if instance.sampled and instance.parts:
            opening.on_cut(instance)

    def decide(
        self, instance: Instance, standings: Mapping[Subset, BallotState]
    ) -> Mapping[Subset, BallotVerdict]:
        trusted = instance.dropped or instance.checked_answer is not None
        verdicts, suspect = decide(standings, instance.gold, trusted)
        if suspect and items.awaiting_review(Vote.objects.filter(item__ballot__instance=instance)).exists():
            return verdicts
        Instance.objects.filter(pk=instance.pk).update(suspect=suspect)
        return verdicts

    def describe(self, study: Study, instances: QuerySet[Instance]) -> list[SampleRecord]:
        return describe(study, instances)

    def on_new_label(self, study: Study) -> None:
        refits.request(study, refits.GATHER)

    def on_revision(self, study: Study) -> None:
        refits.request(study)
        end_if_complete(study)
        escalation.escalate(study)

    def on_new_files(self, clip: Clip) -> None:
        # The next `extend` scores its questions with the new files.
        Output.objects.filter(instance__clip=clip).exclude(run__recipe={}).delete()
        refits.request(clip.study, refits.GATHER)

    def recount(self, study: Study, votes: QuerySet[Vote]) -> None:
        super().recount(study, votes)
        reviews.recount(votes)

    def workload(self, study: Study, size: int | None) -> Workload:
        return workload(study, size)

    def why_idle(self, study: Study) -> str:
        return "Its work is done." if self.is_over(study) else "One opens when the first clip has been cut."

    def is_over(self, study: Study) -> bool:
        coming = (
            excerpts.awaited(study).exists()
            or (opening.waiting(study).exists() and opening.room(study) > 0)
            or runs.is_running(study)
            or (refits.behind().filter(study=study).exists() and sensitive.is_awaited(study))
            or reviews.of(study).filter(item=None).exists()
        )
        return not coming and study.rounds.exists() and not current_round(study)

    def expects_more(self, round: Round) -> bool:
        study = round.study
        return excerpts.awaited(study).exists() or (
            opening.waiting(study).exists() and opening.room(study) > 0
        )

    def on_round_end(self, round: Round) -> None:
        refits.request(round.study)
        escalation.escalate(round.study)

    def versions_in_use(self) -> set[str]:
        live = Refit.objects.filter(forests__isnull=False).values_list("forests__digest", flat=True)
        predicted_by = Review.objects.values_list("prediction__model_version", flat=True).distinct()
        return {*map(version_of, live), *predicted_by}

    def cancel(self, study: Study) -> list[ListedRun]:
        run = runs.latest(study) if runs.stop(study, "it was cancelled") else None
        return [runs.describe(run)] if run else []

    def people_needed(self, study: Study) -> dict[str, int]:
        return groups.people_needed(study)

    def status(self, study: Study, shared: Status, rounds: list[Round]) -> ModalityStatus:
        return status.overview(study, shared)


register(KIND_NAME, Modality())
