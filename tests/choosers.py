"""A stand-in for a served model that chooses among options, and generated sets for it. It is no model."""

import math
import random
import re
import shutil
from functools import cache

from stumper_backend.choice import hearing
from tests.clips import write_clip
from tests.helpers import dump
from tests.stand_in import completion, error, name_the_colour

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_trials = cache(hearing._trials)


def options_of(request):
    return re.findall(r"(?m)^[A-J]\. (.*)$", request.text)


def question_of(request):
    return re.search(r"(?m)^(.*)\nA\. ", request.text)[1]


def modalities_of(request):
    shown = {
        "image": request.images,
        "text": "subtitles:" in request.text,
        "audio": request.sound is not None or "A transcript" in request.text,
    }
    return {name for name, is_shown in shown.items() if is_shown}


class Chooser:
    """`choose` takes a request, and gives an option's text, a response, or nothing for the first option."""

    def __init__(self, stand_in, choose, hears_seconds=60, logprobs=False, most_images=36):
        self.choose, self.hears_seconds = choose, hears_seconds
        self.logprobs, self.most_images = logprobs, most_images
        stand_in.says = stand_in.proves = self._respond

    def _respond(self, request):
        if request.images > self.most_images:
            return error(400, f"At most {self.most_images} images may be provided in one request.")
        usage = 20 + len(request.text) // 4 + 64 * request.images, 1
        if request.text.startswith("What color"):
            return completion(name_the_colour(request), usage=usage)
        chosen = self._heard(request) if request.is_proof else self.choose(request)
        if not isinstance(chosen, str | None):
            return chosen
        options = options_of(request)
        letter = chr(ord("A") + (options.index(chosen) if chosen else 0))
        response = completion(letter, usage=usage)
        if self.logprobs and request.body.get("logprobs"):
            sure = 0.9 if chosen else 1.2 / len(options)
            rest = (1 - sure) / (len(options) - 1)
            top = [
                {"token": other, "logprob": math.log(sure if other == letter else rest)}
                for other in "ABCDEFGHIJ"[: len(options)]
            ]
            token = {"token": letter, "logprob": math.log(sure), "top_logprobs": top}
            response.body["choices"][0]["logprobs"] = {"content": [token]}
        return response

    def _heard(self, request):
        """It knows each trial by its length, after any silence."""
        if (sound := request.sound) is None or len(sound) > self.hears_seconds * 16000:
            return None
        [trial] = [trial for trial in _trials() if len(trial.sound) == len(sound) % (35 * 16000)]
        return trial.options[trial.place]


def generated(folder, count=96, clips=24, seed=0, plant=None, where=lambda row: True):
    """In Video-MME's layout, with nonsense words. `plant` is a shortcut. Returns the rows."""
    luck, rows, said = random.Random(seed), [], {}

    def word(syllables=None):
        return "".join(luck.choices(_SYLLABLES, k=syllables or luck.randint(3, 6)))

    for number in range(count):
        clip, options, gold = f"clip{number % clips}", [word() for _ in range(4)], luck.randrange(4)
        row = {"video_id": f"{number % clips:03}", "videoID": clip, "question_id": f"q{number}"}
        row |= {"task_type": ("Counting", "Reasoning")[(number + number // clips) % 2], "duration": "short"}
        planted = plant if where(row) else None
        if planted == "longest_option":
            options[gold] = word(8)
        if planted == "shortest_option":
            options[gold] = word(2)
        gold = 2 if planted == "position" else gold
        in_question = options[gold if planted == "question_overlap" else luck.randrange(4)]
        said.setdefault(clip, []).append(
            options[gold if planted == "subtitle_overlap" else luck.randrange(4)]
        )
        lettered = [f"{letter}. {option}" for letter, option in zip("ABCD", options, strict=True)]
        rows.append(
            row | {"question": f"Is {in_question} {number}?", "options": lettered, "answer": "ABCD"[gold]}
        )
    (folder / "clips/subtitle").mkdir(parents=True)
    first = write_clip(folder / "first.mp4", seconds=1)
    for clip, words in said.items():
        shutil.copy(first, folder / f"clips/{clip}.mp4")
        (folder / f"clips/subtitle/{clip}.srt").write_text(
            f"1\n00:00:00,100 --> 00:00:00,900\n{' '.join(words)}\n"
        )
    dump(folder / "bench.json", rows)
    return rows


def gold_by_question(rows):
    return {row["question"]: row["options"]["ABCD".index(row["answer"])][3:] for row in rows}


def knows(rows, when=lambda request: "image" in modalities_of(request)):
    gold = gold_by_question(rows)
    return lambda request: gold[question_of(request)] if when(request) else None
