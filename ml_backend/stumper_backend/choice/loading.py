"""Finds the masked model that a recipe names. A served one needs no torch."""

from stumper._core.chat.settings import ServedModel
from stumper._core.chat.usage import Meter
from stumper._core.models import require_extra, wanted_device
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.settings import AUTO
from stumper_backend.choice.interface import ChoiceModel
from stumper_backend.models.turns import turn


def load(recipe: Recipe, device_name: str | None = None, meter: Meter | None = None) -> ChoiceModel:
    """`meter` counts a served model's calls."""
    if isinstance(recipe.model, ServedModel):
        require_extra("served", "av", "pillow_heif")
        from stumper_backend.choice.served import ServedChoice

        return ServedChoice(recipe.model, recipe, wanted_device(device_name), meter)
    require_extra("models", "av", "torch", "transformers")
    from stumper_backend.choice.fusion import Fusion
    from stumper_backend.choice.joint import Joint
    from stumper_backend.choice.own import OwnMaskedModel
    from stumper_backend.models.device import choose_device

    device, name = choose_device(wanted_device(device_name)), recipe.model
    if name == AUTO:
        # Only `joint` can join two modalities, and it is too slow without a GPU.
        name = "joint" if device.type == "cuda" else "fusion"
    with turn():
        if name == "fusion":
            return Fusion(recipe, device)
        return Joint(recipe, device) if name == "joint" else OwnMaskedModel(name, device)
