"""Cuts an instance's time span out of its clip, once for each modality."""

import logging
from collections.abc import Callable
from typing import Any

from stumper import InputError
from stumper._home import Home
from stumper._media.excerpt import Excerpt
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


def _excerpt(instance: Instance) -> Excerpt:
    home = Home.from_environment()
    sources = {kind: home.source(digest) for kind, digest in instance.clip.sources.items()}
    return Excerpt(sources, instance.start, instance.end)


def _image(instance: Instance) -> Part:
    settings = settings_of(instance.study)
    return {
        "file": store(film_strip(_excerpt(instance).frames(settings.frames, settings.folder_fps)), ".jpg")
    }


def _audio(instance: Instance) -> Part:
    sound = _excerpt(instance).sound()
    return {"file": store(sound.mp3, ".mp3"), "seconds": sound.seconds}


def _text(instance: Instance) -> Part:
    return {"lines": [{"speaker": line.speaker, "text": line.text} for line in _excerpt(instance).lines()]}


_CUTTERS: dict[Modality, Callable[[Instance], Part]] = {"image": _image, "text": _text, "audio": _audio}
