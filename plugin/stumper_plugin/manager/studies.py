from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from stumper import InputError
from stumper._settings import ADJUSTABLE, StudySettings
from stumper_plugin import backend
from stumper_plugin.errors import Refused
from stumper_plugin.kinds import kind_of
from stumper_plugin.models import Stage, Study
from stumper_plugin.studio import accounts, projects


def managed_by(manager: Any) -> QuerySet[Study]:
    return Study.objects.filter(organization_id=accounts.organization_of(manager))


def find(manager: Any, name: str) -> Study:
    studies = managed_by(manager)
    if study := studies.filter(name=name).first():
        return study
    known = ", ".join(studies.values_list("name", flat=True)[:20]) or "none yet"
    raise Refused(404, "no_study", f"there is no study named {name!r} (studies: {known})")


def models_still_loading(settings: StudySettings) -> list[str]:
    """A model that cannot load must fail here, and not in front of an annotator."""
    loading = []
    for model in kind_of(settings).models_of(settings):
        found = backend.load(model)
        if found["state"] == "failed":
            raise InputError(found["detail"])
        if found["state"] == "loading":
            loading.append(model)
    return loading


def update(manager: Any, settings: StudySettings) -> bool:
    """Returns False if there is no such study. Settings that results depend on never change."""
    study = managed_by(manager).filter(name=settings.name).first()
    if study is None:
        return False
    old, new = study.settings.model_dump(), settings.model_dump()
    fixed = [name for name in new if name not in ADJUSTABLE and old.get(name) != new[name]]
    if fixed:
        changes = "; ".join(f"{name} is {old.get(name)}, not {new[name]}" for name in fixed)
        raise Refused(409, "differs", f"{study.name} exists with other settings ({changes}); use a new name")
    Study.objects.filter(pk=study.pk).update(definition=new)
    return True


def create(manager: Any, settings: StudySettings) -> None:
    note = "A rehearsal, which may hold simulated work. " * settings.rehearsal
    try:
        with transaction.atomic():
            study = Study.objects.create(
                organization_id=accounts.organization_of(manager),
                name=settings.name,
                definition=settings.model_dump(),
            )
            for position, rules in enumerate(kind_of(settings).stages):
                title, description = (
                    f"{study.name}: {rules.name}",
                    f"{note}Run by Stumper: edits here do not count.",
                )
                project_id = projects.create_project(title, description, rules.label_config, manager)
                Stage.objects.create(study=study, name=rules.name, position=position, project_id=project_id)
    except IntegrityError:
        if not update(manager, settings):
            raise
