"""Finds the masked model that a recipe names. A served one needs no torch."""

from stumper._core.models import wanted_device
from stumper._kinds.clips.masking import AUTO, Recipe
from stumper_backend.choice.interface import ChoiceModel


def load(recipe: Recipe) -> ChoiceModel:
    from stumper_backend.choice.fusion import Fusion
    from stumper_backend.choice.joint import Joint
    from stumper_backend.choice.own import OwnMaskedModel
    from stumper_backend.models.device import choose_device

    device, name = choose_device(wanted_device()), str(recipe.model)
    if name in (AUTO, "fusion"):
        return Fusion(recipe, device)
    return Joint(recipe, device) if name == "joint" else OwnMaskedModel(name, device)
