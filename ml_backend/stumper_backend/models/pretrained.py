"""transformers models, by hub name or folder."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from stumper._core.errors import InputError
from stumper_backend.models import versions
from stumper_backend.models.blip import Blip
from stumper_backend.models.device import precision
from stumper_backend.models.interface import Model
from stumper_backend.models.loading import build, downloading_if_needed
from stumper_backend.models.plain import Plain
from stumper_backend.models.smolvlm import SmolVlm
from stumper_backend.models.turns import turn

_MODEL_FILES = {".safetensors", ".json", ".txt", ".jinja", ".model"}


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def revision_of(name: str) -> str:
    """A folder's digest, or the commit of a model that has been downloaded."""
    if Path(name).is_dir():
        return _folder_digest(Path(name))
    return Path(str(try_to_load_from_cache(name, "config.json"))).parent.name


def downloaded_revision(name: str, version: str) -> str | None:
    """That version's commit, if it is still there. Another program may have fetched a newer one since."""
    if not version or Path(name).is_dir():
        return None
    snapshots = Path(str(try_to_load_from_cache(name, "config.json"))).parent.parent
    return next((path.name for path in snapshots.glob(version.rpartition("@")[2] + "*")), None)


def version_of(name: str, revision: str | None = None) -> str:
    """Exports show it, so it holds no path."""
    return f"{Path(name).name if Path(name).is_dir() else name}@{(revision or revision_of(name))[:12]}"


def family_of(config: Any) -> type[Blip | SmolVlm | Plain]:
    if "BlipForQuestionAnswering" in (config.architectures or []):
        return Blip
    if config.model_type == "idefics3" and config.text_config.model_type == "llama":
        return SmolVlm
    return Plain


def load_pretrained(name: str, device: torch.device) -> Model:
    network, processor = stock(name, device)
    with turn():
        return family_of(network.config)(network, processor)


def load_version(folder: Path, manifest: dict[str, Any], device: torch.device) -> Model:
    """A retrained version, merged into its base so that it answers as fast."""
    from peft import PeftModel

    base = manifest["base_model"]
    revision = None if Path(base).is_dir() else manifest["base_revision"]
    # Half precision would round away up to half of what it has learnt. The gate also judged it in float32.
    network, processor = stock(base, device, torch.float32, revision)
    versions.check_base(manifest["base_version"], version_of(base, revision))
    with turn():
        merged = PeftModel.from_pretrained(network, folder).merge_and_unload()
        return family_of(merged.config)(merged, processor)


def config_of(name: str) -> Any:
    return downloading_if_needed(name, partial(_config, name))


def stock(
    name: str, device: torch.device, dtype: torch.dtype | None = None, revision: str | None = None
) -> tuple[Any, Any]:
    """The network and its processor, as transformers builds them."""
    return downloading_if_needed(
        name, lambda options: _stock(name, device, dtype, options | {"revision": revision})
    )


def _config(name: str, options: dict[str, Any]) -> Any:
    try:
        return transformers.AutoConfig.from_pretrained(name, **options)
    except OSError as error:
        if options["local_files_only"]:
            raise
        raise InputError(
            "it is no folder or installed plug-in, and the hub gave no such model; "
            "check its spelling, your access to it and the network"
        ) from error


def _stock(
    name: str, device: torch.device, dtype: torch.dtype | None, options: dict[str, Any]
) -> tuple[Any, Any]:
    config = _config(name, options)
    family = family_of(config)
    if family is not Blip and type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise InputError(f"it is a {config.model_type} model, which does not answer questions about images")
    if family is not Blip and config.model_type == "blip":
        raise InputError("it is a BLIP that was not trained to answer questions; BLIP-VQA was")
    builder: Any = (
        transformers.BlipForQuestionAnswering if family is Blip else transformers.AutoModelForImageTextToText
    )
    network = build(builder, name, device, dtype or precision(device, config.dtype), options)
    # Split into 13 tiles, an image takes 13 times as long to encode.
    unsplit = {"do_image_splitting": False} if family is SmolVlm else {}
    processor = transformers.AutoProcessor.from_pretrained(name, **unsplit, **options)
    return network, processor
