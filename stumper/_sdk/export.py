"""Writes a study's export folder. docs/export.md describes it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._formats import vqa_export
from stumper._formats.atomic import write_bytes
from stumper._formats.records import streaming
from stumper._rules.split import split_of_image
from stumper._sdk.api import Api

FORMAT = 1


def export_study(api: Api, study: str, out: Path, progress: Callable[[int, int], None]) -> dict[str, Any]:
    definition, status = api.get(study), api.get(study + "status/")
    if not status["rounds"]:
        raise InputError(f"{status['name']} has no images yet, so there is nothing to export")
    # A model's name may be a folder on the manager's machine. Each question names its model's version.
    settings = {name: value for name, value in definition["settings"].items() if name != "models"}
    manifest = {
        "format": FORMAT,
        "study": status["name"],
        "study_uid": definition["uid"],
        "rehearsal": status["rehearsal"],
        "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings,
    }
    try:
        _check_folder(out, manifest)
        _write_manifest(out, {**manifest, "complete": False})
        rounds = _write_questions(api, study, out, manifest, status["rounds"])
        # After the questions, so that every image they name is there even while the study runs.
        images = _write_images(api, study, out, settings, lambda done: progress(done, status["images"]))
        _write_manifest(out, {**manifest, "complete": True, "images": images, "rounds": rounds})
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    return {"out": str(out), "images": images, "rounds": rounds}


def _check_folder(out: Path, manifest: dict[str, Any]) -> None:
    earlier = out / "manifest.json"
    if earlier.exists() and manifest["study_uid"].encode() in earlier.read_bytes():
        return
    if taken := [*out.glob("manifest.json"), *out.glob("images*"), *out.glob("round[0-9]*")]:
        raise InputError(
            f"{taken[0]} is not from an export of this study and could be lost; name another folder"
        )


def _write_manifest(out: Path, manifest: dict[str, Any]) -> None:
    write_bytes(out / "manifest.json", json.dumps(manifest, indent=2).encode())


def _write_questions(
    api: Api, study: str, out: Path, manifest: dict[str, Any], rounds: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    counts: Counter[tuple[int, str]] = Counter()
    with ExitStack() as files:
        # Empty sets are written too, so that none is left over from an earlier export.
        writers = {
            (round["number"], name, key): files.enter_context(
                streaming(
                    out / f"round{round['number']}" / f"{name}_{key}.json",
                    key,
                    vqa_export.header(manifest, round["number"], name),
                )
            )
            for round in rounds
            for name, keys in vqa_export.SETS.items()
            for key in keys
        }
        for record in api.pages(study + "records/"):
            if record["round"] <= len(rounds):
                name = vqa_export.set_of(record)
                counts[record["round"], name] += 1
                for key in vqa_export.SETS[name]:
                    writers[record["round"], name, key](vqa_export.ROWS[key](record))
    return [
        {
            "number": round["number"],
            "finished": round["finished"],
            "questions": {name: counts[round["number"], name] for name in vqa_export.SETS},
        }
        for round in rounds
    ]


def _write_images(
    api: Api, study: str, out: Path, settings: dict[str, Any], progress: Callable[[int], None]
) -> int:
    done, shares = 0, settings["split"]
    with streaming(out / "images.json", "images", {}) as write:
        for medium in api.pages(study + "media/"):
            if medium["round"] is None:
                continue
            stored = medium["file_name"]
            path = out / "images" / vqa_export.image_name(medium["id"], stored)
            # A stored name starts with the digest of the file, so an earlier download can be checked.
            if not (path.exists() and stored.startswith(hashlib.sha256(path.read_bytes()).hexdigest())):
                write_bytes(path, api.send("GET", f"{study}media/{stored}/").content)
            split = split_of_image(stored, settings["seed"], shares["train"], shares["val"])
            write({**medium, "file_name": path.name, "split": split})
            done += 1
            progress(done)
    return done
