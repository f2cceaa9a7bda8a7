"""Sends a VQA data set that retraining starts from."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._formats.base_data import Labelled, read_base_data
from stumper._formats.image_files import read_file, shown_name
from stumper._sdk.api import Api


def upload_base_data(
    api: Api,
    study: str,
    questions: Path,
    annotations: Path,
    images: Path,
    replace: bool,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    by_image = defaultdict(list)
    for row in read_base_data(questions, annotations, images):
        by_image[row.image].append(row)
    if replace:
        api.send("DELETE", study + "base-questions/")
    added, duplicates, unreadable = 0, 0, []
    for done, (path, rows) in enumerate(by_image.items()):
        progress(done, len(by_image))
        try:
            new = _send(api, study, read_file(path), rows)
            added, duplicates = added + new, duplicates + len(rows) - new
        except InputError as error:
            unreadable.append({"file": shown_name(path, images), "reason": str(error)})
    return {"added": added, "duplicates": duplicates, "unreadable": unreadable}


def _send(api: Api, study: str, image: bytes, rows: list[Labelled]) -> int:
    digest = hashlib.sha256(image).hexdigest()
    keyed = {
        hashlib.sha256(json.dumps([digest, row.question, sorted(row.answers)]).encode()).hexdigest(): row
        for row in rows
    }
    for key in api.post(study + "known-base-questions/", {"keys": list(keyed)}):
        del keyed[key]
    if keyed:
        stored = api.send("POST", study + "base-images/", content=image).json()["file_name"]
        sent = [
            {"key": key, "file_name": stored, "question": row.question, "answers": row.answers}
            for key, row in keyed.items()
        ]
        api.post(study + "base-questions/", {"rows": sent})
    return len(keyed)
