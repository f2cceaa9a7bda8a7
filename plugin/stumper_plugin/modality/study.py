"""What a modality study's settings say about its rows."""

from stumper._formats.tables import column_name
from stumper._rules.modalities import Subset, subsets
from stumper._settings import ModalitySettings, Selection
from stumper_plugin.models import Study

KIND_NAME = "modality"


def settings_of(study: Study) -> ModalitySettings:
    assert isinstance(study.settings, ModalitySettings)
    return study.settings


def all_subsets(settings: ModalitySettings) -> list[Subset]:
    sizes = [1, *[0] * settings.question_only, *range(2, len(settings.modalities) + 1)]
    return [subset for size in sizes for subset in subsets(settings.modalities, size)]


def has_begun(study: Study) -> bool:
    """From the first invitation on, nothing that annotators may have seen is changed or removed."""
    return study.annotators.exists()


def is_selected(selection: Selection, clip: str, file: str, columns: dict[str, str]) -> bool:
    value = {"file": file, **columns, "clip": clip}.get(column_name(selection.column), "")
    return value.casefold() in map(str.casefold, selection.values)
