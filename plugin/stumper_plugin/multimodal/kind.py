from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from stumper._api.calls import LoadWanted
from stumper._api.studies import Goal, NextStep, Status
from stumper._core.rules.budget import Need
from stumper._core.rules.estimate import Workload
from stumper._core.settings import StudySettings
from stumper._kinds.clips.rules.modalities import Subset
from stumper._kinds.clips.rules.verdicts import BallotState, BallotVerdict
from stumper._kinds.multimodal.api import MultimodalStatus, WrittenRecord
from stumper._kinds.multimodal.settings import MultimodalSettings
from stumper_plugin.clips import ballots
from stumper_plugin.clips.answering import Answering
from stumper_plugin.clips.grouped import Grouped
from stumper_plugin.clips.models import Instance
from stumper_plugin.crowd import model_usage
from stumper_plugin.kinds import StageRules, register
from stumper_plugin.models import Annotator, Round, Study, Vote
from stumper_plugin.multimodal import (
    auditions,
    exclusion,
    limits,
    manager_api,
    questions,
    records,
    scenes,
    status,
    urls,
)
from stumper_plugin.multimodal.board import MultimodalBoard
from stumper_plugin.multimodal.catalogue import WrittenCatalogue
from stumper_plugin.multimodal.models import Draft, SourceLink
from stumper_plugin.multimodal.scorer import Scorer, stops_writing
from stumper_plugin.multimodal.study import (
    KIND_NAME,
    WRITE,
    inherit,
    match_options,
    settings_of,
    source_among,
    written_in,
)
from stumper_plugin.multimodal.workload import workload
from stumper_plugin.multimodal.writing import SceneWriting
from stumper_plugin.work import budget
from stumper_plugin.work.rounds import current_round, end_if_complete


class Multimodal(Grouped):
    board, catalogue, endpoints = MultimodalBoard(), WrittenCatalogue(), manager_api.ENDPOINTS
    urls, preview_urls = urls.urlpatterns, urls.preview_urlpatterns

    def stages(self, settings: StudySettings) -> Sequence[StageRules]:
        assert isinstance(settings, MultimodalSettings)
        writing = SceneWriting(
            frozenset(settings.modalities), settings.options, settings.qualifying_questions
        )
        return [writing, *(Answering(subset, position=1) for subset in settings.tiers)]

    def complete(self, settings: StudySettings, others: QuerySet[Study]) -> None:
        assert isinstance(settings, MultimodalSettings)
        inherit(settings, source_among(others, settings))
        match_options(settings, others)

    def models_of(self, settings: StudySettings, others: QuerySet[Study]) -> list[LoadWanted]:
        assert isinstance(settings, MultimodalSettings)
        return [LoadWanted(model=Scorer.of(source_among(others, settings)).name)]

    def on_round_end(self, round: Round) -> None:
        if limits.is_set(round.study):
            # Votes that stopped early have left some of the budget.
            scenes.look_again(round.study)

    def on_create(self, study: Study, loaded: dict[str, str]) -> None:
        others = Study.objects.filter(organization_id=study.organization_id)
        SourceLink.objects.create(study=study, source=source_among(others, settings_of(study)))

    def on_update(self, study: Study, changed: set[str]) -> None:
        short = settings_of(study).to_write > written_in(study).filter(qualifying=False).count()
        if "to_write" in changed and short and scenes.is_closed(study):
            ballots.running_round(study.stage_named(WRITE))
        scenes.look_again(study)

    def backend_models(self, study: Study) -> list[str]:
        return [Scorer.of(study.source_link.source).name]

    def versions_in_use(self) -> set[str]:
        return set(Draft.objects.values_list("forests", flat=True).distinct())

    def built_on(self, study: Study) -> QuerySet[Study]:
        return Study.objects.filter(source_link__source=study)

    def exported(self, study: Study) -> QuerySet[Instance]:
        return records.counted(study)

    def clips_source(self, study: Study) -> Study:
        return study.source_link.source

    def goal(self, study: Study) -> Goal:
        settings, written = settings_of(study), written_in(study).filter(qualifying=False)
        if settings.target is None:
            return {"counts": "questions written", "done": written.count(), "target": settings.to_write}
        return {
            "counts": "kept questions",
            "done": written.filter(outcome="kept").count(),
            "target": settings.target,
        }

    def under_way(self, study: Study) -> Need:
        return limits.under_way(study)

    def limit_reached(self, study: Study) -> str:
        return limits.reached(study)

    def first_step(self, study: Study) -> NextStep:
        if _has_more_coming(study):
            return {"code": "wait", "detail": "A worker is cutting the first scenes."}
        source = study.source_link.source.name
        return {
            "code": "add",
            "detail": f"{source} has no scene to write on. Add clips there with `stumper add`.",
        }

    def progress(self, annotator: Annotator) -> list[str]:
        return auditions.progress(annotator)

    def why_waiting(self, annotator: Annotator) -> str:
        if annotator.role == WRITE and stops_writing(annotator.study):
            return model_usage.STOPPED
        return auditions.why_waiting(annotator)

    def waits_for(self, study: Study) -> NextStep | None:
        if current_round(study) and (why := stops_writing(study)):
            return {"code": "wait", "detail": f"Writing has stopped: {why}."}
        return None

    def awaits_verdict(self, annotator: Annotator) -> bool:
        return auditions.awaits_verdict(annotator)

    def due(self, studies: QuerySet[Study]) -> QuerySet[Study]:
        is_running = Exists(Round.objects.filter(study=OuterRef("pk"), finished_at=None))
        return studies.filter(Q(source_link__due=True) | (budget.IS_SET & is_running))

    def move_on(self, study: Study) -> None:
        with transaction.atomic():
            study.lock()
            # Its settings may have changed since the sweep found it.
            study = Study.objects.get(pk=study.pk)
            auditions.conclude(study)
            SourceLink.objects.filter(study=study).update(due=False, lacking=scenes.supply(study))

    def on_cut(self, instance: Instance) -> None:
        if instance.pool == Instance.SCENE:
            scenes.open_to_writers(instance.scene)

    def decide(
        self, instance: Instance, standings: Mapping[Subset, BallotState]
    ) -> Mapping[Subset, BallotVerdict]:
        return questions.decide(instance, standings)

    def describe(self, study: Study, instances: QuerySet[Instance]) -> list[WrittenRecord]:
        return records.describe(study, instances)

    def on_revision(self, study: Study) -> None:
        scenes.look_again(study)
        end_if_complete(study)

    def recount(self, study: Study, votes: QuerySet[Vote]) -> None:
        super().recount(study, votes)
        exclusion.recount(votes)

    def forget(self, annotator: Annotator) -> None:
        super().forget(annotator)
        exclusion.forget(annotator)

    def workload(self, study: Study, size: int | None) -> Workload:
        return workload(study, size)

    def why_idle(self, study: Study) -> str:
        return "Its work is done." if self.is_over(study) else "One opens when the first scene has been cut."

    def is_over(self, study: Study) -> bool:
        return not _has_more_coming(study) and study.rounds.exists() and not current_round(study)

    def expects_more(self, round: Round) -> bool:
        return _has_more_coming(round.study)

    def people_needed(self, study: Study) -> dict[str, int]:
        return status.people_needed(study)

    def status(self, study: Study, shared: Status, rounds: list[Round]) -> MultimodalStatus:
        return status.overview(study, shared)


def _has_more_coming(study: Study) -> bool:
    is_due = SourceLink.objects.filter(study=study, due=True).exists()
    return is_due or scenes.awaited(study).exists()


register(KIND_NAME, Multimodal())
