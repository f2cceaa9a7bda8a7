"""A pretrained network that loads when it is first needed, and remembers what it has lately encoded."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import torch
import transformers
from PIL import Image

from stumper._core.errors import InputError
from stumper_backend.models.device import precision
from stumper_backend.models.loading import build, downloading_if_needed
from stumper_backend.models.pretrained import version_of
from stumper_backend.models.turns import standing_aside, turn

Given = TypeVar("Given")
Made = TypeVar("Made")


class Network:
    _builder: Any
    _kinds: tuple[str, ...]
    _most_remembered = 1000

    def __init__(self, name: str, device: torch.device) -> None:
        self._name, self._device = name, device
        self._recent: dict[Hashable, Any] = {}
        self._parts: tuple[Any, Any] | None = None
        self._loading = threading.Lock()

    @cached_property
    def version(self) -> str:
        self._named(self._config)
        return version_of(self._name)

    def forget(self) -> None:
        self._recent.clear()

    def _remembered(
        self,
        inputs: Sequence[Given],
        key_of: Callable[[Given], Hashable],
        encode: Callable[[list[Given]], Any],
        at_once: int,
    ) -> list[Any]:
        """Encodes, in batches, only the inputs that it has not lately met."""
        keys = list(map(key_of, inputs))
        made = {key: self._recent.pop(key) for key in keys if key in self._recent}
        new = list({key: given for key, given in zip(keys, inputs, strict=True) if key not in made}.items())
        for at in range(0, len(new), at_once):
            batch = dict(new[at : at + at_once])
            made.update(zip(batch, encode(list(batch.values())), strict=True))
        self._recent |= made
        for key in list(self._recent)[: -self._most_remembered]:
            del self._recent[key]
        return [made[key] for key in keys]

    @property
    def _loaded(self) -> tuple[Any, Any]:
        """The network, and what prepares its inputs."""
        if self._parts is None:
            # Whoever is loading it needs the turn back after a download, so nobody waits here with that.
            with standing_aside(), self._loading, turn():
                self._parts = self._parts or self._named(
                    lambda options: (self._network(options), self._preparer(options))
                )
        return self._parts

    def _named(self, load: Callable[[dict[str, Any]], Made]) -> Made:
        try:
            return downloading_if_needed(self._name, load)
        except (InputError, OSError, ValueError) as error:
            raise InputError(f"cannot load {self._name}: {str(error).splitlines()[0]}") from error

    def _config(self, options: dict[str, Any]) -> Any:
        # Whisper warns about its own settings with each clip.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        config = transformers.AutoConfig.from_pretrained(self._name, **options)
        if config.model_type not in self._kinds:
            raise InputError(f"it is a {config.model_type} model, where a {self._kinds[0]} model is needed")
        return config

    def _dtype(self, config: Any) -> torch.dtype:
        return precision(self._device, config.dtype)

    def _network(self, options: dict[str, Any]) -> Any:
        return build(self._builder, self._name, self._device, self._dtype(self._config(options)), options)

    def _preparer(self, options: dict[str, Any]) -> Any:
        return transformers.AutoProcessor.from_pretrained(self._name, **options)


def frame_key(frame: Image.Image) -> Hashable:
    return frame.size, hashlib.sha256(frame.tobytes()).digest()
