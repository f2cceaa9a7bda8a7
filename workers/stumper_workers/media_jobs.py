"""Cuts an instance's time span out of its clip, once for each modality."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from stumper import InputError
from stumper._home import Home
from stumper._instances import Line, SourceKind
from stumper._media.frames import frames_of_folder, frames_of_video
from stumper._media.sound import sound_of
from stumper._media.strip import film_strip
from stumper._rules.modalities import Modality
from stumper_plugin.file_store import store
from stumper_plugin.modality import excerpts
from stumper_plugin.modality.models import Instance
from stumper_plugin.modality.study import settings_of

logger = logging.getLogger(__name__)

Part = dict[str, Any]


def run(instance_id: int) -> None:
    if (instance := excerpts.take(instance_id)) is None:
        return
    parts, missing = {}, {}
    for modality in settings_of(instance.study).modalities:
        if modality in instance.parts:
            continue
        try:
            if instance.cut_tries > excerpts.MOST_TRIES:
                raise InputError(excerpts.FAILED)
            parts[modality] = _CUTTERS[modality](instance)
        except InputError as error:
            missing[modality] = str(error)
        except Exception:
            logger.exception("The %s of %s could not be cut", modality, instance.key)
            missing[modality] = excerpts.FAILED
    excerpts.store(instance, parts, missing)


def _source(instance: Instance, *kinds: SourceKind) -> tuple[SourceKind, Path]:
    for kind in kinds:
        if digest := instance.clip.sources.get(kind):
            return kind, Home.from_environment().source(digest)
    raise InputError(f"the clip has no {' or '.join(kinds)}")


def _image(instance: Instance) -> Part:
    settings, (kind, path) = settings_of(instance.study), _source(instance, "video", "frames")
    if kind == "video":
        frames = frames_of_video(path, instance.start, instance.end, settings.frames)
    else:
        frames = frames_of_folder(path, instance.start, instance.end, settings.frames, settings.folder_fps)
    return {"file": store(film_strip(frames), ".jpg")}


def _audio(instance: Instance) -> Part:
    sound = sound_of(_source(instance, "audio", "video")[1], instance.start, instance.end)
    return {"file": store(sound.mp3, ".mp3"), "seconds": sound.seconds}


def _text(instance: Instance) -> Part:
    lines = TypeAdapter(list[Line]).validate_json(_source(instance, "subtitles")[1].read_bytes())
    said = [line for line in lines if line.overlaps(instance.start, instance.end)]
    if not said:
        raise InputError("no subtitle line is in the time span")
    said.sort(key=lambda line: line.start)
    return {"lines": [{"speaker": line.speaker, "text": line.text} for line in said]}


_CUTTERS: dict[Modality, Callable[[Instance], Part]] = {"image": _image, "text": _text, "audio": _audio}
