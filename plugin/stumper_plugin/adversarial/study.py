"""What an adversarial study's settings say about its rows."""

from stumper._rules.split import Split, split_of_image
from stumper._settings import AdversarialSettings
from stumper_plugin.models import Study

KIND_NAME = "adversarial"
WRITE = "write"
VERIFY = "verify"
TYPES_STAGE = "types"


def settings_of(study: Study) -> AdversarialSettings:
    assert isinstance(study.settings, AdversarialSettings)
    return study.settings


def image_split(file_name: str, settings: AdversarialSettings) -> Split:
    return split_of_image(file_name, settings.seed, settings.split.train, settings.split.val)
