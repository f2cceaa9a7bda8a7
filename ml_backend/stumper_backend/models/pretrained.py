"""transformers models, by hub name or folder."""

import hashlib
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from stumper._errors import InputError
from stumper_backend.models.blip import Blip
from stumper_backend.models.device import precision
from stumper_backend.models.interface import Model
from stumper_backend.models.plain import Plain
from stumper_backend.models.smolvlm import SmolVlm

_MODEL_FILES = {".safetensors", ".json", ".txt", ".jinja", ".model"}


def folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(each for each in folder.iterdir() if each.suffix in _MODEL_FILES):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def hub_commit(name: str) -> str:
    """The commit of a model that has been downloaded."""
    return Path(str(try_to_load_from_cache(name, "config.json"))).parent.name


def family_of(config: Any) -> type[Blip | SmolVlm | Plain]:
    if "BlipForQuestionAnswering" in (config.architectures or []):
        return Blip
    if config.model_type == "idefics3" and config.text_config.model_type == "llama":
        return SmolVlm
    return Plain


def load_pretrained(name: str, device: torch.device) -> Model:
    network, processor = stock(name, device)
    return family_of(network.config)(network, processor)


def stock(name: str, device: torch.device) -> tuple[Any, Any]:
    """The network and its processor, as transformers builds them."""
    if Path(name).is_dir() and not Path(name, "config.json").exists():
        raise InputError("the folder has no config.json")
    try:
        # A downloaded model causes no network traffic, and cannot change in the middle of a study.
        return _stock(name, device, offline=True)
    except OSError:
        if Path(name).is_dir():
            raise
    return _stock(name, device, offline=False)


def _stock(name: str, device: torch.device, *, offline: bool) -> tuple[Any, Any]:
    # Neither a model's own code nor a pickle is ever run.
    options: dict[str, Any] = {"local_files_only": offline, "trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(name, **options)
    except OSError as error:
        if offline:
            raise
        raise InputError(
            "it is no folder or installed plug-in, and the hub gave no such model; "
            "check its spelling, your access to it and the network"
        ) from error
    family = family_of(config)
    if family is not Blip and type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise InputError(f"it is a {config.model_type} model, which does not answer questions about images")
    if family is not Blip and config.model_type == "blip":
        raise InputError("it is a BLIP that was not trained to answer questions; BLIP-VQA was")
    builder: Any = (
        transformers.BlipForQuestionAnswering if family is Blip else transformers.AutoModelForImageTextToText
    )
    network, found = builder.from_pretrained(
        name, dtype=precision(device, config.dtype), use_safetensors=True, output_loading_info=True, **options
    )
    if missing := sorted(found["missing_keys"]):
        raise InputError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    # Split into 13 tiles, an image takes 13 times as long to encode.
    whole = {"do_image_splitting": False} if family is SmolVlm else {}
    processor = transformers.AutoProcessor.from_pretrained(name, **whole, **options)
    return network.requires_grad_(False).to(device), processor
