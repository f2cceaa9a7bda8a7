from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from stumper import InputError
from stumper._api.studies import Adjustment, Loading, Preview
from stumper._core.chat.settings import id_of
from stumper._core.crowd_settings import OTHER_STAGES
from stumper._core.settings import StudySettings
from stumper._kinds.registry import parse_settings
from stumper_plugin import backend
from stumper_plugin.crowd import ledger
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import kind_of, rules_of
from stumper_plugin.models import Stage, Study
from stumper_plugin.studio import accounts, projects
from stumper_plugin.work import instructions, offers

_SET_IN_THE_DASHBOARD = {"target", "budget", "instructions", "examples"}


def managed_by(manager: Any) -> QuerySet[Study]:
    return Study.objects.filter(organization_id=accounts.organization_of(manager))


def find(manager: Any, name: str) -> Study:
    studies = managed_by(manager)
    if study := studies.filter(name=name).first():
        return study
    known = ", ".join(studies.values_list("name", flat=True)[:20]) or "none yet"
    raise Refused(404, "no_study", f"there is no study named {name!r} (studies: {known})")


def define(manager: Any, settings: StudySettings) -> Loading:
    """Creates the study, or takes its new settings, once the models that are new to it have loaded."""
    kind = kind_of(settings)
    kind.complete(settings, managed_by(manager))
    check_stages(settings)
    settings.recruit.check_codes()
    others, known = managed_by(manager), []
    study = others.filter(name=settings.name).first()
    _check_budget(study, settings)
    if study:
        _changes(study, settings)
        known = kind.models_of(study.settings, others)
    # One that cannot load fails here, and not before a writer.
    versions = {
        id_of(wanted.model): backend.loaded_version(wanted.model, wanted.needs_sight)
        for wanted in kind.models_of(settings, others)
        if wanted not in known
    }
    loaded = {model: version for model, version in versions.items() if version}
    loading = [model for model in versions if model not in loaded]
    if not loading and not update(manager, settings):
        create(manager, settings, loaded)
    return {"loading": loading}


def check_stages(settings: StudySettings) -> None:
    rules = kind_of(settings).stages(settings)
    stages, sure = (
        [stage.name for stage in rules],
        [stage.name for stage in rules if not stage.outside_rounds],
    )
    instructions.check(settings, stages)
    if settings.recruit.role not in (None, *stages):
        raise InputError(f"recruit.role must be {' or '.join(stages)}, not {settings.recruit.role!r}")
    if unknown := sorted(settings.pay.per_task.keys() - {*stages, OTHER_STAGES}):
        raise InputError(f"pay.per_task takes {', '.join(stages)} or {OTHER_STAGES}, and not {unknown[0]!r}")
    if settings.pay.per_task and (unpaid := [name for name in sure if settings.pay.rate_for(name) is None]):
        raise InputError(
            f"pay.per_task has no rate for {', '.join(unpaid)}; give each one, or set {OTHER_STAGES}"
        )


def _check_budget(study: Study | None, settings: StudySettings) -> None:
    # Once there is a study link, its visits have a reward even if the file names none.
    if not (study and study.link_token and offers.current(study).reward):
        settings.check_budget()


def update(manager: Any, settings: StudySettings) -> bool:
    """Returns False if there is no such study."""
    study = managed_by(manager).filter(name=settings.name).first()
    if study is None:
        return False
    with transaction.atomic():
        study.lock()
        study.refresh()
        # A file that says nothing of a budget must not lift the one that was set in the dashboard.
        kept = study.settings.model_dump(include=_SET_IN_THE_DASHBOARD - settings.model_fields_set)
        merged = parse_settings(settings.model_dump() | kept)
        _check_budget(study, merged)
        _store(study, merged)
    return True


def _store(study: Study, settings: StudySettings) -> None:
    changed = _changes(study, settings)
    _keep_the_offer(study, settings)
    Study.objects.filter(pk=study.pk).update(
        definition=settings.model_dump(), visit_minutes=study.visit_minutes
    )
    study = Study.objects.get(pk=study.pk)
    ledger.price(study)
    instructions.update(study)
    kind_of(settings).on_update(study, changed)


@transaction.atomic
def adjust(study: Study, sent: Adjustment) -> None:
    """For the dashboard, which changes a few settings and leaves the rest."""
    study.lock()
    study.refresh()
    if others := sorted(sent["settings"].keys() - _SET_IN_THE_DASHBOARD):
        raise InputError(f"change {others[0]} in the study file")
    settings = parse_settings(study.settings.model_dump() | sent["settings"])
    check_stages(settings)
    if "budget" in sent["settings"]:
        _check_budget(study, settings)
    _store(study, settings)


def _keep_the_offer(study: Study, settings: StudySettings) -> None:
    """A file that is sent again must not change what people on a panel have been promised."""
    before, now = study.settings.recruit, settings.recruit
    if study.link_token and settings.pay.per_visit is None and settings.pay.reward is None:
        settings.pay.per_visit = study.settings.pay.per_visit
    if (before.tasks_per_visit, before.role, before.minutes) != (now.tasks_per_visit, now.role, now.minutes):
        study.visit_minutes = None


def _changes(study: Study, settings: StudySettings) -> set[str]:
    """Settings that results depend on never change."""
    if study.settings.kind != settings.kind:
        raise Refused(
            409, "differs", f"{study.name} exists, of the kind {study.settings.kind}; use a new name"
        )
    old, new = study.settings.for_comparison(), settings.for_comparison()
    changed = {name for name in new if old.get(name) != new[name]}
    if fixed := sorted(changed - settings.adjustable - kind_of(settings).may_change(study)):
        changes = "; ".join(f"{name} is {old.get(name)}, not {new[name]}" for name in fixed)
        raise Refused(409, "differs", f"{study.name} exists with other settings ({changes}); use a new name")
    return changed


def bring_up_to_date() -> None:
    """After an upgrade, older studies get today's label configs and today's usual examples."""
    for study in Study.objects.all():
        with transaction.atomic():
            study.lock()
            instructions.update(study)
            for stage in study.all_stages:
                projects.set_label_config(stage.project_id, rules_of(stage).label_config)


def previews(study: Study) -> list[Preview]:
    return [
        {
            "stage": stage.name,
            "link": f"/projects/{stage.project_id}/data?labeling=1&preview=1",
            "instructions_version": stage.instructions_version,
        }
        for stage in study.all_stages
    ]


def create(manager: Any, settings: StudySettings, loaded: dict[str, str]) -> None:
    note = "A rehearsal, which may hold simulated work. " if settings.rehearsal else ""
    description = f"{note}Run by Stumper, and read-only here."
    try:
        with transaction.atomic():
            study = Study.objects.create(
                organization_id=accounts.organization_of(manager),
                name=settings.name,
                definition=settings.model_dump(),
            )
            kind_of(settings).on_create(study, loaded)
            for rules in kind_of(settings).stages(settings):
                project_id = projects.create_project(
                    study, rules.name, description, rules.label_config, rules.shows_predictions, manager
                )
                Stage.objects.create(
                    study=study,
                    name=rules.name,
                    position=rules.position,
                    outside_rounds=rules.outside_rounds,
                    project_id=project_id,
                )
            instructions.update(Study.objects.get(pk=study.pk))
    except IntegrityError:
        if not update(manager, settings):
            raise
