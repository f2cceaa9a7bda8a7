"""Stumper's SDK. The names in `__all__` are public; every other module and name is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from stumper._core.errors import InputError, ServerError, StumperError

if TYPE_CHECKING:
    from stumper._kinds.adversarial.file_commands import filter_annotations
    from stumper._kinds.modality.map.command import modality_map
    from stumper._sdk.aggregate import aggregate
    from stumper._sdk.audit import audit
    from stumper._sdk.check import check
    from stumper._sdk.client import Stumper
    from stumper._sdk.predict import predict
    from stumper._sdk.score import score
    from stumper._sdk.study import Study

__all__ = [
    "InputError",
    "ServerError",
    "Study",
    "Stumper",
    "StumperError",
    "aggregate",
    "audit",
    "check",
    "filter_annotations",
    "modality_map",
    "predict",
    "score",
]

# Loaded on first use, so that the CLI starts quickly.
_LAZY = {
    "Study": "stumper._sdk.study",
    "Stumper": "stumper._sdk.client",
    "aggregate": "stumper._sdk.aggregate",
    "audit": "stumper._sdk.audit",
    "check": "stumper._sdk.check",
    "filter_annotations": "stumper._kinds.adversarial.file_commands",
    "modality_map": "stumper._kinds.modality.map.command",
    "predict": "stumper._sdk.predict",
    "score": "stumper._sdk.score",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'stumper' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
