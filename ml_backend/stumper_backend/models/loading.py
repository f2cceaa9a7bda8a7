"""Builds a transformers network from a folder or the Hub."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch

from stumper._core.errors import InputError
from stumper_backend.models.downloads import download
from stumper_backend.models.turns import standing_aside, turn

Found = TypeVar("Found")
# transformers changes torch's default type, and patches its own classes, while it builds a network. Two
# builds at once would put back each other's changes, for good.
_one_build = threading.Lock()


def downloading_if_needed(name: str, load: Callable[[dict[str, Any]], Found]) -> Found:
    if name.startswith(("/", ".", "~")) and not os.path.isdir(name):  # noqa: PTH112
        raise InputError("there is no such folder")
    if Path(name).is_dir() and not Path(name, "config.json").exists():
        raise InputError("the folder has no config.json")
    try:
        # A downloaded model causes no network traffic, and cannot change in the middle of a study.
        return load({"local_files_only": True, "trust_remote_code": False})
    except OSError:
        if Path(name).is_dir():
            raise
    return load({"local_files_only": False, "trust_remote_code": False})


def build(builder: Any, name: str, device: torch.device, dtype: torch.dtype, options: dict[str, Any]) -> Any:
    if not options["local_files_only"]:
        with standing_aside():
            download(name, options.get("revision"))
    with turn():
        with _one_build:
            # Neither a model's own code nor a pickle is ever run.
            network, loading_info = builder.from_pretrained(
                name, dtype=dtype, use_safetensors=True, output_loading_info=True, **options
            )
        if missing := sorted(loading_info["missing_keys"]):
            raise InputError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
        return network.requires_grad_(False).to(device)
