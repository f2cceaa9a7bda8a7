"""Makes the demo's clips, subtitles and questions. What each question needs is known by construction.

    pip install piper-tts av pillow huggingface_hub
    python scripts/make_demo_clips.py stumper/_ops/demo/clips

The speech is synthetic: Piper's voice en_US-ljspeech, trained on the public-domain LJ Speech data set.
"""

import json
import math
import random
import sys
from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFont
from piper import PiperVoice

CLIPS, SIZE, FPS = 20, (320, 240), 8
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
COLOURS = {"red": "#e02020", "green": "#20a040", "blue": "#2060e0", "yellow": "#f5d820", "purple": "#9030c0"}
# The corners of each outline: how many, the first one's angle, and the distances that they take in turn.
SHAPES = {
    "circle": (60, 0, [0.9]),
    "square": (4, 45, [1.1]),
    "triangle": (3, -90, [1.15]),
    "star": (10, -90, [1.15, 0.45]),
    "hexagon": (6, 0, [1]),
}
FOODS = ["soup", "pizza", "salad", "chicken", "pasta"]
PLACES = ["the library", "the beach", "the station", "the market", "the museum"]
HIDING = ["the mat", "the sofa", "the lamp", "the pillow", "the flower pot"]
NUMBERS = ["one", "two", "three", "four", "five"]


def outline(shape, x, y, size):
    corners, first, reaches = SHAPES[shape]
    angles = [math.radians(first + 360 * at / corners) for at in range(corners)]
    radii = [size * reaches[at % len(reaches)] for at in range(corners)]
    return [(x + r * math.cos(a), y + r * math.sin(a)) for a, r in zip(angles, radii, strict=True)]


def frame(background, shape, boxes, progress):
    picture = Image.new("RGB", (SIZE[0] * 2, SIZE[1] * 2), COLOURS[background])
    pen = ImageDraw.Draw(picture)
    pen.polygon(outline(shape, 240 + 160 * progress, 215, 130), "black")
    pen.rectangle((0, 416, 640, 480), "white")
    for at, colour in enumerate(boxes):
        pen.text((60 + 116 * at, 448), str(at + 1), "black", ImageFont.load_default(36), anchor="mm")
        pen.rectangle((80 + 116 * at, 430, 116 + 116 * at, 466), COLOURS[colour])
    return picture.resize(SIZE, Image.LANCZOS)


def write_video(path, draw, samples, rate):
    count = math.ceil(len(samples) / rate * FPS)
    width, height = draw(0).size
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", FPS, width=width, height=height, options={"crf": "30"})
        audio = file.add_stream("aac", rate, layout="mono", bit_rate=32_000)
        for number in range(count):
            file.mux(video.encode(av.VideoFrame.from_image(draw(number / count))))
        sound = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        sound.rate, sound.pts = rate, 0
        file.mux([*audio.encode(sound), *video.encode(None), *audio.encode(None)])


def load_voice():
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    return PiperVoice.load(model, config)


def write_clip(folder, name, voice, draw, said, written):
    """A video and its subtitles. Each written line is shown while the said line of that number is heard."""
    rate = voice.config.sample_rate
    pause = np.zeros(rate // 4, np.int16)
    pieces = [
        np.concatenate([pause, *(each.audio_int16_array for each in voice.synthesize(line))]) for line in said
    ]
    ends = np.cumsum([0, *map(len, pieces)]) / rate
    write_video(folder / f"{name}.mp4", draw, np.concatenate([*pieces, pause]), rate)
    stamps = [f"00:00:{each:06.3f}".replace(".", ",") for each in ends]
    cues = (f"{at + 1}\n{stamps[at]} --> {stamps[at + 1]}\n{line}\n" for at, line in enumerate(written))
    (folder / f"{name}.srt").write_text("\n".join(cues))


def make_clip(folder, name, voice, luck):
    background, shape, food, place, hiding = (
        luck.choice(list(each)) for each in (COLOURS, SHAPES, FOODS, PLACES, HIDING)
    )
    boxes, box = luck.sample(list(COLOURS), 5), luck.randrange(5)
    said = [f"I had {food} for lunch.", f"Then I went to {place}.", f"Look at box number {NUMBERS[box]}."]
    # The second sentence is only spoken, and the note is only written.
    written = [f"(Narrator:){said[0]}", f"(Note:)The key is under {hiding}.", f"(Narrator:){said[2]}"]
    write_clip(folder, name, voice, lambda at: frame(background, shape, boxes, at), said, written)
    return [
        ("What colour is the background?", COLOURS, background, "image"),
        ("What is the large black shape?", SHAPES, shape, "image"),
        ("Where is the key hidden?", HIDING, hiding, "text"),
        ("Where did the narrator go after lunch?", PLACES, place, "audio"),
        ("What did the narrator have for lunch?", FOODS, food, "text, audio"),
        (
            "What colour is the box that the narrator points to?",
            COLOURS,
            boxes[box],
            "image+text, image+audio",
        ),
    ]


def main(folder):
    voice, luck, rows = load_voice(), random.Random(0), []
    for name in (f"clip-{number:02}" for number in range(1, CLIPS + 1)):
        for at, (text, options, right, needs) in enumerate(make_clip(folder, name, voice, luck), 1):
            listed = luck.sample(list(options), 5)
            row = {"id": f"{name}-{at}", "clip": name, "question": text, "options": listed}
            rows.append({**row, "answer": right, "written_for": needs})
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
