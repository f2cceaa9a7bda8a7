"""Where models run, and at what precision."""

import re

import torch

from stumper._core.errors import InputError
from stumper_backend.models import turns

_ARCHITECTURE = re.compile(r"(?<=^sm_)\d+")


def choose_device(wanted: str) -> torch.device:
    gpus = [f"cuda:{index}" for index in usable_gpus()]
    candidates = {"cuda": bool(gpus), "mps": torch.backends.mps.is_available(), "cpu": True}
    present = [name for name, is_there in candidates.items() if is_there]
    name = present[0] if wanted == "auto" else wanted
    if name not in present + gpus:
        raise InputError(f"torch finds no device {wanted} here; it finds {' and '.join(present)}")
    if name == "cuda" and gpus[0] != "cuda:0":
        name = gpus[0]
    if name.startswith("cuda"):
        # On an H100, attention would have cuDNN build a plan for each new shape, and ours always change.
        torch.backends.cuda.enable_cudnn_sdp(False)
    if name != "cpu":
        turns.begin()
    return torch.device(name)


def usable_gpus() -> list[int]:
    """torch also counts a card that it has no code for, which then fails at the first operation."""
    if not torch.cuda.is_available():
        return []
    built_for = [
        int(match[0]) for name in torch.cuda.get_arch_list() if (match := _ARCHITECTURE.search(name))
    ]
    capabilities = map(torch.cuda.get_device_capability, range(torch.cuda.device_count()))
    oldest = min(built_for, default=0)
    return [index for index, (major, minor) in enumerate(capabilities) if 10 * major + minor >= oldest]


def precision(device: torch.device, stored: object) -> torch.dtype:
    """Half precision is slower on most CPUs. A model trained in bfloat16 may overflow float16."""
    if device.type == "cpu":
        return torch.float32
    if stored == torch.bfloat16 and (device.type == "mps" or torch.cuda.is_bf16_supported(False)):
        return torch.bfloat16
    return torch.float16


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA's allocator has an exception of its own.
    words = ("out of memory", "can't allocate memory", "ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or (
        isinstance(error, RuntimeError) and any(word in str(error) for word in words)
    )
