"""Finds and loads the model behind a name."""

import os
from pathlib import Path
from weakref import WeakValueDictionary

import torch

from stumper._core.models import wanted_device
from stumper_backend.engine.pool import Loaded
from stumper_backend.models import own, pretrained, versions
from stumper_backend.models.device import choose_device
from stumper_backend.models.interface import Model, finish
from stumper_backend.models.turns import turn


class Loader:
    """For one thread."""

    def __init__(self, device: str | None = None) -> None:
        self._wanted = wanted_device(device)
        self._by_digest: WeakValueDictionary[str, Model] = WeakValueDictionary()

    def __call__(self, name: str) -> Loaded[Model]:
        device, folder = choose_device(self._wanted), Path(name)
        if entry := own.entry_point(name):
            with turn():
                model = own.OwnModel(entry, name, device)
            return Loaded(_tried(model), f"{entry.name}@{model.version}")
        if os.path.isdir(folder):  # noqa: PTH112 - `Path.is_dir` raises on a very long name
            if versions.is_version(folder):
                manifest = versions.read_manifest(folder)
                return Loaded(_tried(pretrained.load_version(folder, manifest, device)), manifest["name"])
            digest = pretrained.revision_of(name)
            same = self._by_digest.get(digest) or _tried(pretrained.load_pretrained(name, device))
            return Loaded(self._by_digest.setdefault(digest, same), pretrained.version_of(name))
        return Loaded(_tried(pretrained.load_pretrained(name, device)), pretrained.version_of(name))


@turn()
@torch.inference_mode()
def _tried(model: Model) -> Model:
    """A model that loads but cannot answer must fail now, and not in front of an annotator."""
    from PIL import Image

    image = model.prime(finish(model.encode(Image.new("RGB", (320, 240), "gray"))))
    for _, answer in model.answer([image], ["What color is this?"]):
        answer.checked()
    return model
