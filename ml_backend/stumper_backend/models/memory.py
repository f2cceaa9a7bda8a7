"""Gives freed memory back. An install with only served models has no torch."""

import ctypes
import gc
import sys

from stumper_backend.models.turns import turn


def release_memory() -> None:
    gc.collect()
    # glibc keeps what is freed: after the default pool has loaded, 0.9 GB.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    if torch := sys.modules.get("torch"):
        with turn():
            torch.cuda.empty_cache()
            if torch.backends.mps.is_available():
                torch.mps.empty_cache()
