"""Tells people which device the models run on, and why a GPU that they have is not it."""

import os
import platform
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import torch

from stumper._api.studies import Finding
from stumper._core.errors import InputError
from stumper._core.hardware import processor
from stumper._core.models import wanted_device
from stumper_backend.models.device import choose_device

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY = "0x10de", "0x03"
# By the major version of the CUDA that torch was built with, from NVIDIA's table of compatibility.
_OLDEST_DRIVER = {"12": 525, "13": 580}


def report() -> Finding:
    try:
        device = choose_device(wanted := wanted_device())
    except InputError as error:
        return Finding(name="Device", ok=False, detail=f"none: {error}.{_unused_gpu('auto')}")
    if device.type == "cuda":
        detail = f"{device} ({torch.cuda.get_device_name(device)})."
    elif device.type == "mps":
        detail = "mps (this Mac's GPU)."
    else:
        detail = f"cpu ({processor()['cores']} cores).{_unused_gpu(wanted)}"
    return Finding(name="Device", ok=True, detail=detail)


def _unused_gpu(wanted: str) -> str:
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        name, why = "This Mac's GPU", "torch finds no MPS, which needs macOS 14 or later"
    elif card := _nvidia_card():
        name, why = f"The GPU ({card[0]})", _why_not_cuda(card[1])
    else:
        return ""
    return f" {name} is unused, because {'STUMPER_DEVICE is cpu' if wanted == 'cpu' else why}."


def _nvidia_card() -> tuple[str, str] | None:
    """Its name, and its driver's version if that answers."""
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
            listed = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout
            name, _, driver = listed.partition("\n")[0].rpartition(", ")
            if name:
                return name, driver.strip()
    for slot in _PCI_DEVICES.glob("*"):
        with suppress(OSError):
            if (slot / "vendor").read_text().startswith(_NVIDIA) and (slot / "class").read_text().startswith(
                _DISPLAY
            ):
                return "NVIDIA", ""
    return None


def _why_not_cuda(driver: str) -> str:
    if torch.version.cuda is None:
        return f"torch {torch.__version__} was built without CUDA"
    if not driver:
        return "NVIDIA's driver does not answer; in a container, it may not have been passed in"
    needed = _OLDEST_DRIVER.get(torch.version.cuda.partition(".")[0], 0)
    if int(driver.partition(".")[0]) < needed:
        return f"its driver is {driver}, and torch {torch.__version__} needs {needed} or later"
    if torch.cuda.is_available():
        return f"it is too old for torch {torch.__version__}"
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return f"CUDA_VISIBLE_DEVICES is {visible!r}"
    return "CUDA does not start; the backend's log may say why"
