"""What the CLI and the ML backend both know about models. It needs only the standard library."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from stumper._core.errors import InputError

DEFAULT_CACHE_MB = 2000
MAX_QUESTION_LENGTH = 2000
# Requests that may wait for a model at once.
MOST_WAITING = 96


def anchored(name: str, base: Path) -> str:
    """A model folder's absolute path, since servers run elsewhere. Any other name stays as it is."""
    folder = base.absolute() / os.path.expanduser(name)  # noqa: PTH111
    return os.path.normpath(folder) if os.path.isdir(folder) else name  # noqa: PTH112


def wanted_device(given: str | None = None) -> str:
    device = (given or os.environ.get("STUMPER_DEVICE") or "auto").strip().lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", device):
        raise InputError(f"the device must be auto, cpu, mps, cuda or cuda:N, not {device!r}")
    return device


def cache_bytes() -> int:
    megabytes = (os.environ.get("STUMPER_CACHE_MB") or str(DEFAULT_CACHE_MB)).strip()
    if not megabytes.isdecimal():
        raise InputError(f"STUMPER_CACHE_MB must be a whole number of megabytes, not {megabytes!r}")
    return int(megabytes) * 10**6


def runs_local_models() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f"this needs the '{extra}' extra; in Stumper's folder, run: "
            f"pip install -c constraints.txt '.[{extra}]'"
        )
