"""A multimodal study's settings, and the modality study that it builds on."""

from django.db.models import QuerySet

from stumper import InputError
from stumper._settings import ModalitySettings, MultimodalSettings
from stumper_plugin.models import Study

KIND_NAME, WRITE = "multimodal", "write"
# The source's model and forests have seen clips in just this way.
_INHERITED = ("modalities", "frames", "folder_fps")


def settings_of(study: Study) -> MultimodalSettings:
    assert isinstance(study.settings, MultimodalSettings)
    return study.settings


def source_among(others: QuerySet[Study], settings: MultimodalSettings) -> Study:
    usable = others.filter(definition__kind="modality")
    if (source := usable.filter(name=settings.source).first()) is None:
        known = ", ".join(usable.values_list("name", flat=True)[:20]) or "none yet"
        raise InputError(f"source must name a modality study, not {settings.source!r} (there are: {known})")
    return source


def inherit(settings: MultimodalSettings, source: Study) -> None:
    assert isinstance(source.settings, ModalitySettings)
    for name in _INHERITED:
        theirs = getattr(source.settings, name)
        if name in settings.model_fields_set and getattr(settings, name) != theirs:
            raise InputError(f"{name} is taken from {source.name}, where it is {theirs}; leave it out")
        setattr(settings, name, theirs)
    if len(settings.modalities) < 2:
        raise InputError(f"{source.name} has only one modality, so no question on its clips can need two")
