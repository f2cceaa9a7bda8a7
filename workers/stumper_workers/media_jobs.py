"""Cuts an instance's time span out of its clip, once for each modality."""

import logging
from typing import Any

from stumper import InputError
from stumper._home import Home
from stumper._media.excerpt import Excerpt
from stumper._media.strip import film_strip
from stumper_plugin.file_store import store
from stumper_plugin.modality import excerpts
from stumper_plugin.modality.models import Instance
from stumper_plugin.modality.study import clip_settings

logger = logging.getLogger(__name__)

Part = dict[str, Any]


def run(instance_id: int) -> None:
    if (instance := excerpts.take(instance_id)) is None:
        return
    parts, missing = {}, {}
    wanted: list[str] = [*clip_settings(instance.study).modalities]
    for modality in wanted + ["video"] * (instance.pool == Instance.SCENE and "image" in wanted):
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


def _excerpt(instance: Instance) -> Excerpt:
    home = Home.from_environment()
    sources = {kind: home.source(digest) for kind, digest in instance.clip.sources.items()}
    return Excerpt(sources, instance.start, instance.end)


def _image(instance: Instance) -> Part:
    settings = clip_settings(instance.study)
    return {
        "file": store(film_strip(_excerpt(instance).frames(settings.frames, settings.folder_fps)), ".jpg")
    }


def _audio(instance: Instance) -> Part:
    sound = _excerpt(instance).sound()
    return {"file": store(sound.mp3, ".mp3"), "seconds": sound.seconds}


def _text(instance: Instance) -> Part:
    return {"lines": [{"speaker": line.speaker, "text": line.text} for line in _excerpt(instance).lines()]}


def _video(instance: Instance) -> Part:
    settings = clip_settings(instance.study)
    video = _excerpt(instance).video(settings.folder_fps, "audio" in settings.modalities)
    return {"file": store(video.mp4, ".mp4"), "seconds": video.seconds}


_CUTTERS = {"image": _image, "text": _text, "audio": _audio, "video": _video}
