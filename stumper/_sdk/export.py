"""An export's folder and manifest. Each kind of study writes its own files into it."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._formats.atomic import write_bytes
from stumper._sdk.api import Api

FORMAT = 1


def export_study(api: Api, study: str, out: Path, progress: Callable[[int, int], None]) -> dict[str, Any]:
    definition, status = api.get(study), api.get(study + "status/")
    kind = import_module(f"stumper._sdk.{status['kind']}_export")
    if not kind.has_data(status):
        raise InputError(f"{status['name']} has nothing for annotators yet, so there is nothing to export")
    # A model's name may be a folder on the manager's machine. The export names models by their versions.
    # The consent text may hold an e-mail address, and `recruit` holds the completion codes.
    private = ("models", "encoders", "consent", "recruit")
    settings = {name: value for name, value in definition["settings"].items() if name not in private}
    manifest = {
        "format": FORMAT,
        "study": status["name"],
        "study_uid": definition["uid"],
        "rehearsal": status["rehearsal"],
        "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings,
    }
    try:
        _check_folder(out, manifest, kind.NAMES)
        _write_manifest(out, {**manifest, "complete": False})
        counts = kind.write(api, study, out, manifest, status, progress)
        _write_manifest(out, {**manifest, "complete": True, **counts})
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    return {"out": str(out), **counts}


def _check_folder(out: Path, manifest: dict[str, Any], names: tuple[str, ...]) -> None:
    earlier = out / "manifest.json"
    if earlier.exists() and manifest["study_uid"].encode() in earlier.read_bytes():
        return
    if taken := [path for name in ("manifest.json", *names) for path in out.glob(name)]:
        raise InputError(
            f"{taken[0]} is not from an export of this study and could be lost; name another folder"
        )


def _write_manifest(out: Path, manifest: dict[str, Any]) -> None:
    write_bytes(out / "manifest.json", json.dumps(manifest, indent=2).encode())
