"""Sends a data set's questions, has the sample drawn, and sends the files of the sample's clips alone."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import SEEK_END, BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO, Literal
from zipfile import ZipFile, ZipInfo

from stumper._errors import InputError
from stumper._formats.clip_files import frames_in
from stumper._formats.data_set import DataSet
from stumper._formats.gold import Notation
from stumper._formats.problems import Problem
from stumper._formats.subtitles import read_subtitles
from stumper._instances import USED_FOR, SourceKind, stored_lines
from stumper._limits import check_clip_size
from stumper._sdk.api import Api

_BATCH = 5000


def import_data_set(
    api: Api,
    study: str,
    settings: dict[str, Any],
    roots: list[Path],
    answers: Notation | None,
    replace: bool,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    data = DataSet(roots, answers)
    if replace and not any(questions.rows for _, questions in data.questions):
        raise InputError("these files hold no usable question, so the study keeps those that it has")
    if replace:
        api.send("DELETE", study + "instances/")
    counts = _send_questions(api, study, data, progress)
    sample = api.post(study + "sample/")
    clips = send_clips(api, study, settings, data, progress)
    return {
        **counts,
        **sample,
        "tables": [{"file": file, "rows": len(questions.rows)} for file, questions in data.questions],
        "clips": clips,
        "problems": data.problems,
    }


def send_clips(
    api: Api,
    study: str,
    settings: dict[str, Any],
    data: DataSet,
    progress: Callable[[int, int], None],
    which: Literal["sample", "all", "checks"] = "sample",
) -> dict[str, Any]:
    """Those of the sample, of the checks or, for a model, of every question with a gold answer."""
    clips, sender = list(api.pages(study + "clips/", which=which)), _ClipSender(api, study, data)
    kinds = [kind for kind, modalities in USED_FOR.items() if modalities.intersection(settings["modalities"])]
    sent = 0
    for done, clip in enumerate(clips):
        progress(done, len(clips))
        sent += sender.send(clip, kinds)
    without = [clip["name"] for clip in clips if not clip["sources"]]
    return {"needed": len(clips), "sent": sent, "without_files": without}


def _send_questions(
    api: Api, study: str, data: DataSet, progress: Callable[[int, int], None]
) -> Counter[str]:
    counts, done = Counter(added=0, changed=0, duplicates=0, left_out=0), 0
    total = sum(len(questions.rows) for _, questions in data.questions)
    for file, questions in data.questions:
        rows = list(questions.rows.items())
        counts["left_out"] += sum(each.left_out for each in questions.problems)
        for start in range(0, len(rows), _BATCH):
            progress(done, total)
            batch = {number: row.model_dump() for number, row in rows[start : start + _BATCH]}
            reply = api.post(study + "instances/", {"file": file, "rows": batch})
            refused = [Problem(int(number), reason) for number, reason in reply.pop("refused").items()]
            data.report(file, refused)
            counts.update(reply, left_out=len(refused))
            done += len(batch)
    return counts


class _ClipSender:
    def __init__(self, api: Api, study: str, data: DataSet) -> None:
        self._api, self._study, self._data = api, study, data

    def send(self, clip: dict[str, Any], kinds: list[SourceKind]) -> bool:
        """Sends the files that the server lacks, adds them to `clip`, and says whether there were any."""
        name = clip["name"]
        new: dict[str, str] = {}
        for kind in kinds:
            if kind == "frames" and "video" in clip["sources"] | new:
                continue
            try:
                with self._opened(name, kind, clip["has_namesake"]) as file:
                    if file and (digest := self._put(file, unless=clip["sources"].get(kind))):
                        new[kind] = digest
            except (InputError, OSError) as error:
                self._data.report(f"the {kind} of {name}", [Problem(None, str(error))])
        if new:
            clip["sources"] |= new
            for kind in self._api.post(self._study + "clips/", {"clip": name, "sources": new}):
                reason = (
                    "the file has changed, and what was cut from the earlier one stays, since work has begun"
                )
                self._data.report(f"the {kind} of {name}", [Problem(None, reason, left_out=False)])
        return bool(new)

    @contextmanager
    def _opened(self, clip: str, kind: SourceKind, has_namesake: bool) -> Iterator[BinaryIO | None]:
        path = self._data.files.find(clip, kind, has_namesake)
        if path is None:
            listed = self._data.subtitles.get(clip) if kind == "subtitles" else None
            yield BytesIO(stored_lines(listed.lines)) if listed else None
        elif kind == "subtitles":
            found = read_subtitles(path)
            self._data.report(path.name, found.problems)
            yield BytesIO(stored_lines(found.lines))
        elif kind == "frames":
            with TemporaryFile() as file:
                with ZipFile(file, "w") as archive:
                    # No names and no dates, so that the same frames give the same digest.
                    for number, frame in enumerate(frames_in(path)):
                        archive.writestr(ZipInfo(str(number)), frame.read_bytes())
                yield file
        else:
            with path.open("rb") as source:
                yield source

    def _put(self, file: Any, unless: str | None) -> str | None:
        check_clip_size(file.seek(0, SEEK_END))
        file.seek(0)
        if (digest := hashlib.file_digest(file, "sha256").hexdigest()) == unless:
            return None
        file.seek(0)
        self._api.send("PUT", f"{self._study}sources/{digest}/", content=file)
        return digest
