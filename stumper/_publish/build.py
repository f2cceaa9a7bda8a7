"""Fills the folder that is published."""

import hashlib
import json
import mimetypes
import re
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from stumper._errors import InputError
from stumper._formats.atomic import write_bytes
from stumper._publish import card, croissant, parquet
from stumper._publish.data import Data, Row
from stumper._sdk.api import Api

_ORDER = ("train", "validation", "test")
_SIMULATED = " This is a rehearsal: rows marked as simulated were not made by people."


def publish(
    api: Api,
    study: str,
    out: Path,
    license: str,
    hide_test_answers: bool,
    media: bool,
    progress: Callable[[int, int], None],
) -> Row:
    if not re.fullmatch(r"[\w.+-]{1,60}", license):
        raise InputError(f"give the licence by its id, such as cc-by-4.0, and not as {license!r}")
    definition, status = api.get(study), api.get(study + "status/")
    settings, identifier = definition["settings"], hashlib.sha256(definition["uid"].encode()).hexdigest()[:16]
    _check_folder(out, identifier)
    data: Data = import_module(f"stumper._publish.{status['kind']}").read(api, study, settings, status, media)
    hidden = dict.fromkeys(each.name for each in data.columns if each.telling and hide_test_answers)
    tables = parquet.gather(
        ((split, row | hidden if split == "test" else row) for split, row in data.rows), data.columns
    )
    if not tables:
        stale = f"; delete {out}, which is out of date" * (out / "data").exists()
        raise InputError(f"{status['name']} has no labelled question, so there is nothing to publish{stale}")
    sizes = {
        split: len(tables[split]) for split in dict.fromkeys([*_ORDER, *sorted(tables)]) if split in tables
    }
    about = {
        "name": status["name"],
        "identifier": identifier,
        "summary": data.summary + _SIMULATED * status["rehearsal"],
        "license": license.lower(),
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "hide_test_answers": hide_test_answers,
        "media": media,
        "finished": all(each["finished"] for each in status["rounds"]),
    }
    done = 0

    def count_rows(rows: int) -> None:
        nonlocal done
        progress(done := done + rows, sum(sizes.values()))

    def fetch(route: str) -> Row:
        response = api.send("GET", study + route)
        suffix = mimetypes.guess_extension(response.headers["Content-Type"])
        return {
            "bytes": response.content,
            "path": f"{hashlib.sha256(response.content).hexdigest()[:16]}{suffix}",
        }

    try:
        # Until the end, the folder is marked as this study's and describes no data.
        write_bytes(out / "croissant.json", json.dumps({"identifier": identifier}).encode())
        # An earlier file may hold answers that are now held back, or someone who has been erased.
        for earlier in (out / "README.md", *out.glob("data/*.parquet")):
            earlier.unlink(missing_ok=True)
        files = {
            split: parquet.write(
                out / "data" / split, tables[split].sort_by(data.order), data.columns, fetch, count_rows
            )
            for split in sizes
        }
        people = api.get(study + "annotators/")
        write_bytes(out / "README.md", card.write(about, data, sizes, status, people, settings).encode())
        write_bytes(
            out / "croissant.json",
            json.dumps(croissant.metadata(about, data.columns, files), indent=2).encode(),
        )
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    return {
        "out": str(out),
        "splits": sizes,
        "license": about["license"],
        "finished": about["finished"],
        "test_answers": not hide_test_answers,
    }


def _check_folder(out: Path, identifier: str) -> None:
    """All that is in it will be made public, so it holds nothing else."""
    earlier = out / "croissant.json"
    if earlier.is_file() and identifier.encode() in earlier.read_bytes():
        return
    if out.is_file() or any(not each.name.startswith(".") for each in out.glob("*")):
        raise InputError(f"{out} is not empty, and not from publishing this study; name another folder")
