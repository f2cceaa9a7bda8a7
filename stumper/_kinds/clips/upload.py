"""Sends the files of just those clips that a study needs."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

from stumper._api.callbacks import Progress
from stumper._api.remote import RemoteStudy
from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem
from stumper._core.limits import check_clip_size
from stumper._kinds.clips import api
from stumper._kinds.clips.api import ClipsWanted, ListedClip
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.subtitles import NamedFile
from stumper._kinds.clips.instances import USED_FOR, SourceKind
from stumper._kinds.clips.results import ClipsSent


def send_clips(study: RemoteStudy, data: DataSet, progress: Progress, which: ClipsWanted) -> ClipsSent:
    """Those of the sample, of the checks or, for a model, of every question with a gold answer."""
    clips, sender = list(study.pages(api.CLIPS, which=which)), _ClipSender(study, data)
    kinds = [
        kind for kind, used_for in USED_FOR.items() if used_for.intersection(study.settings["modalities"])
    ]
    sent = 0
    for done, clip in enumerate(clips):
        progress(done, len(clips))
        sent += sender.send(clip, kinds)
    without = [clip["name"] for clip in clips if not clip["sources"]]
    return {"needed": len(clips), "sent": sent, "without_files": without}


def send_inline_subtitles(study: RemoteStudy, data: DataSet, progress: Progress) -> None:
    """For every clip, since the clips outside the sample may come later, without the table."""
    if not data.with_inline_subtitles or "text" not in study.settings["modalities"]:
        return
    clips = [
        clip
        for clip in study.pages(api.CLIPS, which="all")
        if clip["name"] in data.with_inline_subtitles and "subtitles" not in clip["sources"]
    ]
    sender = _ClipSender(study, data)
    for done, clip in enumerate(clips):
        progress(done, len(clips))
        sender.send(clip, ["subtitles"])


class _ClipSender:
    def __init__(self, study: RemoteStudy, data: DataSet) -> None:
        self._study, self._data = study, data

    def send(self, clip: ListedClip, kinds: list[SourceKind]) -> bool:
        """Sends the files that the server lacks, adds them to `clip`, and says whether there were any."""
        name = clip["name"]
        new: dict[SourceKind, str] = {}
        for kind in kinds:
            if kind == "frames" and "video" in clip["sources"] | new:
                continue
            try:
                if kind == "subtitles" and (named := NamedFile.in_columns(clip["columns"])):
                    self._data.subtitle_files.setdefault(name, named)
                with TemporaryDirectory() as scratch:
                    path = self._data.source(name, kind, clip["has_namesake"], Path(scratch))
                    if path and (digest := self._put(path, unless=clip["sources"].get(kind))):
                        new[kind] = digest
            except (InputError, OSError) as error:
                self._data.report_clip(name, kind, Problem(None, str(error)))
        if new:
            clip["sources"] |= new
            for kind in api.ATTACH_SOURCES.call(self._study, {"clip": name, "sources": new}):
                reason = (
                    "the file has changed, and what was cut from the earlier one stays, since work has begun"
                )
                self._data.report_clip(name, kind, Problem(None, reason, left_out=False))
        return bool(new)

    def _put(self, path: Path, unless: str | None) -> str | None:
        check_clip_size(path.stat().st_size)
        with path.open("rb") as file:
            if (digest := hashlib.file_digest(file, "sha256").hexdigest()) == unless:
                return None
            file.seek(0)
            self._study.send("PUT", f"sources/{digest}/", content=file)
        return digest
