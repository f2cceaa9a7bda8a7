import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from django.db.models import Exists, OuterRef, Q, QuerySet

from stumper._api.calls import LoadWanted
from stumper._api.studies import Goal, NextStep, Status
from stumper._core.chat.settings import ServedModel, id_of
from stumper._core.home import Home
from stumper._core.rules.budget import Need
from stumper._core.rules.estimate import Workload
from stumper._core.settings import StudySettings
from stumper._kinds.adversarial.api import AdversarialStatus
from stumper._kinds.adversarial.settings import AdversarialSettings
from stumper_plugin.adversarial import (
    admission,
    calls,
    collusion,
    editing,
    evaluating,
    exclusion,
    limits,
    manager_api,
    previews,
    retraining,
    served_tasks,
    spending,
    status,
    tries,
    urls,
    versions,
)
from stumper_plugin.adversarial.board import AdversarialBoard
from stumper_plugin.adversarial.catalogue import TryCatalogue
from stumper_plugin.adversarial.checks import ImageChecker
from stumper_plugin.adversarial.experiments import attack, outside, question_types
from stumper_plugin.adversarial.experiments.typing_stage import Typing
from stumper_plugin.adversarial.models import (
    Attempt,
    BaseQuestion,
    Claim,
    ModelVersion,
    OutsideQuestion,
    Picture,
)
from stumper_plugin.adversarial.next_round import next_round, waiting_images
from stumper_plugin.adversarial.study import KIND_NAME, WRITE, settings_of
from stumper_plugin.adversarial.verifying import Verifying
from stumper_plugin.adversarial.workload import workload
from stumper_plugin.adversarial.writing import Writing
from stumper_plugin.crowd import model_usage
from stumper_plugin.kinds import Kind, Planner, StageRules, register
from stumper_plugin.models import Annotator, Item, Job, Round, Slot, Study, Vote
from stumper_plugin.work import items


class Adversarial(Kind):
    planners = {
        retraining.PURPOSE: Planner(retraining.plan, retraining.record, retraining.about_to_serve),
        evaluating.PURPOSE: Planner(evaluating.plan, evaluating.record, ask_served=evaluating.ask_served),
        evaluating.OPTIONS_PURPOSE: Planner(
            evaluating.plan, evaluating.record, ask_served=evaluating.ask_served
        ),
        **{
            experiment.PURPOSE: Planner(experiment.plan, experiment.record, ask_served=served_tasks.answer)
            for experiment in (question_types, attack, outside)
        },
    }
    retrains = True
    endpoints, urls = manager_api.ENDPOINTS, urls.urlpatterns
    preview_urls = previews.urlpatterns
    checker = ImageChecker()
    catalogue = TryCatalogue()
    board = AdversarialBoard()

    def stages(self, settings: StudySettings) -> Sequence[StageRules]:
        return Writing(), Verifying(), Typing()

    def models_of(self, settings: StudySettings, others: QuerySet[Study]) -> list[LoadWanted]:
        assert isinstance(settings, AdversarialSettings)
        wanted = [LoadWanted(model=_to_try(model)) for model in (*settings.models, *settings.held_out)]
        if settings.judge and settings.judge not in (*settings.models, *settings.held_out):
            wanted.append(LoadWanted(model=_to_try(settings.judge), needs_sight=False))
        return wanted

    def on_create(self, study: Study, loaded: dict[str, str]) -> None:
        ModelVersion.objects.bulk_create(
            ModelVersion(study=study, number=number, model=model, name=loaded[model], live=True)
            for number, model in enumerate(dict.fromkeys(settings_of(study).pool), 1)
        )

    def on_update(self, study: Study, changed: set[str]) -> None:
        model_usage.take_new_prices(study, settings_of(study).served)
        admission.keep_within_limits(study)

    def files(self, studies: QuerySet[Study]) -> Iterator[Path]:
        home = Home.from_environment()
        for rows in (
            BaseQuestion.objects.filter(study__in=studies),
            Picture.objects.filter(study__in=studies),
            OutsideQuestion.objects.filter(owner__study__in=studies),
        ):
            yield from map(home.medium, rows.values_list("file_name", flat=True).distinct())
        own = ModelVersion.objects.filter(study__in=studies)
        yield from map(home.version, own.exclude(stored="").values_list("stored", flat=True))
        # One study may attack, or hold out, a version that another has trained.
        held_out = (id_of(model) for study in studies for model in getattr(study.settings, "held_out", ()))
        folders = map(Path, {*own.values_list("model", flat=True), *held_out})
        # A manager may keep a model of their own there too.
        trained = (folder for folder in folders if re.fullmatch("[0-9a-f]{32}", folder.name))
        yield from (folder for folder in trained if folder.parent == home.version(""))

    def goal(self, study: Study) -> Goal:
        confirmed = tries.with_status(study, Attempt.Status.CONFIRMED).count()
        return {"counts": "confirmed questions", "done": confirmed, "target": settings_of(study).target}

    def edits(self, study: Study) -> dict[str, int]:
        return editing.counts(study)

    def under_way(self, study: Study) -> Need:
        return limits.under_way(study)

    def limit_reached(self, study: Study) -> str:
        return limits.reached(study)

    def first_step(self, study: Study) -> NextStep:
        if waiting_images(study).exists():
            return {"code": "wait", "detail": "The first round is about to open."}
        return super().first_step(study)

    def waits_for(self, study: Study) -> NextStep | None:
        if waiting := next_round(study):
            return {
                "code": "approve" if waiting["waits_for"] == "approval" else "wait",
                "detail": waiting["detail"],
            }
        if why := spending.stops_writing(study):
            return {"code": "wait", "detail": f"Writing has stopped: {why}."}
        return None

    def why_waiting(self, annotator: Annotator) -> str:
        return (
            model_usage.STOPPED
            if annotator.works_in(WRITE) and spending.stops_writing(annotator.study)
            else ""
        )

    def suspicions(self, study: Study) -> dict[str, dict[int, str]]:
        return {"shares_rare_answers": collusion.evidence(study)}

    def resting_on(self, votes: QuerySet[Vote]) -> QuerySet[Item]:
        claims = Claim.objects.filter(attempt__vote__in=votes)
        return Item.objects.filter(Q(pk__in=votes.values("item")) | Q(pk__in=claims.values("item")))

    def newcomers_needed(self, short: Mapping[str, int]) -> int:
        """One person can both write and verify."""
        return max(short.values(), default=0)

    def backend_models(self, study: Study) -> list[str]:
        return versions.in_backend(study)

    def versions_in_use(self) -> set[str]:
        return set(ModelVersion.objects.values_list("stored", flat=True))

    def train(self, study: Study) -> Job:
        return retraining.on_request(study)

    def due(self, studies: QuerySet[Study]) -> QuerySet[Study]:
        is_running = Exists(Round.objects.filter(study=OuterRef("pk"), finished_at=None))
        may_change = (admission.has_waiting_media() | (limits.IS_SET & is_running)) & ~Q(
            state=Study.State.STOPPED
        )
        return studies.filter(may_change | calls.has_abandoned())

    def move_on(self, study: Study) -> None:
        calls.collect_abandoned(study)
        admission.move_on(study)

    def why_idle(self, study: Study) -> str:
        return waiting["detail"] if (waiting := next_round(study)) else "Add images to start one."

    def is_over(self, study: Study) -> bool:
        waiting = next_round(study)
        if not waiting or (
            waiting_images(study).exists() and waiting["waits_for"] not in ("limit", "nothing")
        ):
            return False
        # Excluded votes are replaced in finished rounds too.
        reopened = Item.objects.filter(stage__study=study, reopened=True, due_at__isnull=False)
        # Question types may stay unconfirmed, unless people are recruited for just that.
        stages = [
            stage
            for stage in study.all_stages
            if not stage.outside_rounds or stage.name == study.settings.recruit.role
        ]
        return not reopened.exists() and not items.any_slot(stages, *Slot.LIVE, last_call=False)

    def trained_through(self, study: Study) -> int:
        return exclusion.trained_through(study)

    def recount(self, study: Study, votes: QuerySet[Vote]) -> None:
        exclusion.recount(study, votes)

    def after_recount(self, annotator: Annotator, rounds: QuerySet[Round]) -> None:
        exclusion.after_recount(annotator, rounds)

    def forget(self, annotator: Annotator) -> None:
        exclusion.forget(annotator)

    def workload(self, study: Study, size: int | None) -> Workload:
        return workload(study, size)

    def expects_more(self, round: Round) -> bool:
        return waiting_images(round.study).exists() and bool(admission.room(round.study, round))

    def people_needed(self, study: Study) -> dict[str, int]:
        return status.people_needed(study)

    def status(self, study: Study, shared: Status, rounds: list[Round]) -> AdversarialStatus:
        return status.overview(study, shared, rounds)

    def on_round_end(self, round: Round) -> None:
        retraining.after_round(round)


def _to_try(model: ServedModel | str) -> ServedModel | str:
    """A new price or limit is no reason to try a served model again."""
    return model if isinstance(model, str) else model.model_copy(update={"price": None, "calls_at_once": 1})


register(KIND_NAME, Adversarial())
