"""`audit`: what a model makes of a video benchmark, with no server and no people."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stumper._core.chat.settings import served_model
from stumper._core.errors import InputError, ServerError
from stumper._core.formats.image_files import AUDIT_MARK
from stumper._core.formats.journal import Journal
from stumper._core.models import require_extra, wanted_device
from stumper._core.validation import validate
from stumper._kinds.clips.formats.reading import reading_of
from stumper._kinds.clips.masking import recipe_of
from stumper._kinds.clips.settings import AUTO, USUAL_MOST_CALLS
from stumper._kinds.modality.audit.benchmark import Benchmark, drawn
from stumper._kinds.modality.audit.results import AuditReport, Limits
from stumper._kinds.modality.settings import ModalitySettings


def audit(
    questions: str | os.PathLike[str],
    clips: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    model: str | Mapping[str, Any] | None = None,
    base_url: str | None = None,
    key: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    answers: str | None = None,
    columns: Mapping[str, str] | None = None,
    media: str | Sequence[str] | None = None,
    modalities: str | Sequence[str] | None = None,
    frames: int | None = None,
    folder_fps: float | None = None,
    language: str | None = None,
    encoders: Mapping[str, str] | None = None,
    max_calls: int = USUAL_MOST_CALLS,
    max_cost: float | None = None,
    device: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> AuditReport:
    """Writes the report into the folder `out`, and returns its summary. A stopped audit resumes.

    The model and its settings are those of a modality study. A served one has a `base_url`, or is a mapping.
    If it reaches a limit or fails on the way, the report has the questions so far, and `unfinished` says why.
    """
    if sample is not None and sample < 1:
        raise InputError(f"the sample must have at least 1 question, not {sample}")
    given = {
        "model": served_model(model, base_url, key) or model or AUTO,
        "modalities": modalities if modalities is None or isinstance(modalities, str) else list(modalities),
        "max_model_calls": max_calls,
        "max_model_cost": max_cost,
        **{
            "frames": frames,
            "folder_fps": folder_fps,
            "language": language,
            "encoders": encoders,
            "seed": seed,
        },
    }
    stated = {name: value for name, value in given.items() if value is not None}
    settings = validate(ModalitySettings, {"name": "audit", "kind": "modality", **stated})
    recipe, folder, wanted = recipe_of(settings), Path(out), wanted_device(device)
    require_extra("served" if settings.served else "models", "av", "filelock", "pillow_heif")
    from filelock import FileLock, Timeout

    from stumper._kinds.modality.audit.report import write_audit
    from stumper_backend.choice.auditing import Auditor

    _check_folder(folder, Path(questions), Path(clips))
    benchmark = Benchmark(Path(questions), Path(clips), reading_of(answers, columns, media))
    rows = benchmark.with_files(recipe.modalities)
    settings.warn_of_leaving()
    try:
        journal = Journal(folder / Path(AUDIT_MARK).stem, "journal")
        with FileLock(folder / ".lock", timeout=0):
            limits = Limits(settings.max_model_calls, settings.max_model_cost)
            auditor = Auditor(recipe, wanted, journal, limits)
            outcome = auditor.run(
                benchmark, drawn(rows, sample, seed), progress or (lambda done, total: None)
            )
            if not outcome.audited:
                raise ServerError(f"no question was answered: {outcome.unfinished}")
            outcome.without_files = len(benchmark.rows) - len(rows)
            return write_audit(folder, benchmark, recipe, outcome)
    except Timeout:
        raise InputError(f"{folder}: another audit is at work there") from None
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}") from None


def _check_folder(out: Path, *inputs: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file; name a folder")
    for path in inputs:
        if path.resolve().is_relative_to(out.resolve()):
            raise InputError(f"{out}: it holds {path}, which could be overwritten; name another folder")
    if any(out.glob("[!.]*")) and not (out / AUDIT_MARK).exists():
        raise InputError(f"{out}: it holds files that are not an audit's; name a new or an empty folder")
