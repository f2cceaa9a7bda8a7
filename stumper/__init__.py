"""Stumper's SDK. The names in `__all__` are public; every other module and name is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from stumper._errors import InputError, ServerError, StumperError

if TYPE_CHECKING:
    from stumper._aggregate import aggregate
    from stumper._check import check
    from stumper._file_commands import filter_annotations, score
    from stumper._map.command import modality_map
    from stumper._predict import predict
    from stumper._sdk.client import Stumper
    from stumper._sdk.study import Study

__all__ = [
    "InputError",
    "ServerError",
    "Study",
    "Stumper",
    "StumperError",
    "aggregate",
    "check",
    "filter_annotations",
    "modality_map",
    "predict",
    "score",
]

# Loaded on first use, so that the CLI starts quickly.
_LAZY = {
    "Study": "_sdk.study",
    "Stumper": "_sdk.client",
    "aggregate": "_aggregate",
    "check": "_check",
    "filter_annotations": "_file_commands",
    "modality_map": "_map.command",
    "predict": "_predict",
    "score": "_file_commands",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'stumper' has no attribute {name!r}")
    return getattr(import_module(f"stumper.{_LAZY[name]}"), name)
