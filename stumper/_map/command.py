import os
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._formats.probabilities import read_probabilities
from stumper._formats.records import check_target
from stumper._formats.solvability import read_labels
from stumper._map.build import NAMES, write_map
from stumper._map.evidence import Evidence


def modality_map(
    probabilities: str | os.PathLike[str],
    labels: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    seed: int = 0,
    ablations: bool = True,
) -> dict[str, Any]:
    """Extends people's labels to every question, and writes the map into `out`. Returns its summary."""
    sources, folder = [Path(probabilities), Path(labels)], Path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; name a folder")
    if (folder / "manifest.json").exists():
        raise InputError(f"{folder} holds an export, whose labels.csv would be lost; name another folder")
    outputs = read_probabilities(sources[0])
    if not (given := read_labels(sources[1], outputs)):
        raise InputError(f"{sources[1]}: the file holds no labels")
    for source in sources:
        for name in NAMES:
            check_target(folder / name, source)
    return write_map(folder, Evidence(outputs, given, seed), sources[0].name, ablations, [])
