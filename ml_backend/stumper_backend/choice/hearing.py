"""Proves that a served model hears. Some servers drop sound in silence, and some cut it at 30 seconds."""

import base64
import json
import wave
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stumper._core.chat.client import Chat, Part
from stumper._core.chat.replies import DECLINED, Reply
from stumper._core.chat.wording import without_reasoning
from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._kinds.clips.rules import choosing
from stumper_backend.choice.question import AUDIO_RATE
from stumper_backend.served import sight

# Five minutes make 13 MB of a request, and hosted services take 20.
_SHORT_SECONDS, _LONG_SECONDS = 30, 300
# Where each trial's right option stands. Guessing passes once in 125 times.
_PLACES = (1, 3, 2)
Samples = NDArray[np.float32]


class _Trial(NamedTuple):
    sound: Samples
    question: str
    options: list[str]
    place: int


def sound_part(samples: Samples) -> Part:
    with wave.open(file := BytesIO(), "wb") as writer:
        writer.setparams((1, 2, AUDIO_RATE, 0, "NONE", ""))
        writer.writeframes((samples * 2**15).clip(-(2**15), 2**15 - 1).astype("<i2").tobytes())
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}


def seconds_heard(chat: Chat, images: int) -> int:
    """The longest sound that it is to be sent, which is 0 if it does not hear, or not beside the images."""
    trials = _trials()
    if not all(_passes(chat, trial, after_seconds=0) for trial in trials):
        return 0
    if images and _ask(chat, trials[0], sight.circles(images), 0).failure not in (None, *DECLINED):
        return 0
    hears_late = all(_passes(chat, trial, after_seconds=_SHORT_SECONDS + 5) for trial in trials)
    return _LONG_SECONDS if hears_late else _SHORT_SECONDS


def _passes(chat: Chat, trial: _Trial, after_seconds: int) -> bool:
    reply = _ask(chat, trial, [], after_seconds)
    return choosing.chosen(without_reasoning(reply.text), trial.options) == trial.place


def _ask(chat: Chat, trial: _Trial, images: list[Part], after_seconds: int) -> Reply:
    sound = sound_part(np.pad(trial.sound, (after_seconds * AUDIO_RATE, 0)))
    text = f"{choosing.listed(trial.question, trial.options)}\nListen, and answer with one letter."
    if (reply := sight.trial(chat, [*images, sound], text)).failure == "cut_off":
        raise sight.unusable(chat.model, reply.detail)
    return reply


def _trials() -> list[_Trial]:
    """The demo's clips have questions that only their speech answers."""
    folder = Path(str(files("stumper._ops.demo") / "clips"))
    rows = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    by_answer = {row["answer"]: row for row in rows if row["written_for"] == "audio"}
    trials = []
    for place, (answer, row) in zip(_PLACES, by_answer.items(), strict=False):
        wrong = [option for option in row["options"] if option != answer]
        sound = Excerpt({"video": folder / f"{row['clip']}.mp4"}, 0, None).samples(AUDIO_RATE)
        trials.append(_Trial(sound, row["question"], [*wrong[:place], answer, *wrong[place:]], place))
    return trials
