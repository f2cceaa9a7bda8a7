"""A user's own model, from the `stumper.choice_models` entry point. See docs/how-to/own-model.md."""

import math
from collections.abc import Sequence
from copy import deepcopy
from importlib.metadata import entry_points
from pathlib import Path

import torch

from stumper._core.errors import InputError
from stumper._kinds.clips.rules.masks import Mask
from stumper_backend.choice.interface import ChoiceModel, Encoded
from stumper_backend.choice.question import masked


class OwnMaskedModel(ChoiceModel):
    def __init__(self, name: str, device: torch.device) -> None:
        self._name, _, argument = name.partition(":")
        if not (entries := list(entry_points(group="stumper.choice_models", name=self._name))):
            raise InputError(f"the model must be auto, fusion, joint or an installed plug-in, not {name!r}")
        self._model = entries[0].load()(argument, str(device))

    @property
    def version(self) -> str:
        if not (isinstance(version := getattr(self._model, "version", None), str) and version):
            raise InputError(f"{self._name} needs a `version`, as text")
        return f"{self._name}@{version}"

    def score(self, encoded: Encoded, masks: Sequence[Mask], weights: Path | None) -> list[list[float]]:
        question, scored = encoded.question(), []
        for mask in masks:
            # What it does to one mask's frames must not reach the next.
            given = [
                float(probability)
                for probability in self._model.probabilities(deepcopy(masked(question, mask)))
            ]
            if (
                len(given) != len(question.options)
                or min(given) < 0
                or not math.isclose(sum(given), 1, abs_tol=0.01)
            ):
                raise InputError(f"{self._name} must give one probability for each option, adding up to 1")
            scored.append([probability / sum(given) for probability in given])
        return scored
