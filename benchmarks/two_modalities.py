"""Generates five-option questions that need the image together with the subtitles or the speech.

    pip install piper-tts av pillow huggingface_hub
    python -m benchmarks.two_modalities FOLDER development

A picture pairs five keys with five values at random. A sentence names one key, and the question asks for its
value. All five values are in the picture and none is in the sentence, so neither tells the answer alone.
"""

import json
import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from scripts.make_demo_clips import COLOURS, SHAPES, load_voice, outline, write_clip

SIZE = (640, 480)
SPOTS = {
    "at the top left": (120, 110),
    "at the top right": (520, 110),
    "in the middle": (320, 240),
    "at the bottom left": (120, 370),
    "at the bottom right": (520, 370),
}


def blank():
    picture = Image.new("RGB", SIZE, "white")
    return picture, ImageDraw.Draw(picture)


def write(pen, spot, text, anchor="mm", size=44):
    pen.text(spot, text, "black", ImageFont.load_default(size), anchor=anchor)


def table(title, pairs):
    picture, pen = blank()
    write(pen, (320, 45), title)
    for row, (key, value) in enumerate(pairs.items()):
        write(pen, (110, 130 + 72 * row), key.title(), "lm")
        write(pen, (400, 130 + 72 * row), value, "lm")
    return picture


def shuffled(luck, things):
    return luck.sample(list(things), 5)


def coloured_shapes(luck):
    """Returns the picture, and its colours, shapes and places in one order."""
    colours, shapes, (picture, pen) = shuffled(luck, COLOURS), shuffled(luck, SHAPES), blank()
    for colour, shape, spot in zip(colours, shapes, SPOTS.values(), strict=True):
        pen.polygon(outline(shape, *spot, 80), COLOURS[colour])
    return picture, colours, shapes, list(SPOTS)


def colour_of_shape(luck):
    picture, colours, shapes, _ = coloured_shapes(luck)
    pairs = dict(zip(shapes, colours, strict=True))
    return picture, pairs, "{who} likes the {key}.", "What colour is the shape that {who} likes?"


def shape_of_colour(luck):
    picture, colours, shapes, _ = coloured_shapes(luck)
    pairs = dict(zip(colours, shapes, strict=True))
    return picture, pairs, "{who} will buy the {key} one.", "Which shape will {who} buy?"


def colour_at_place(luck):
    picture, colours, _, places = coloured_shapes(luck)
    pairs = dict(zip(places, colours, strict=True))
    return picture, pairs, "{who} drew the one {key}.", "What is the colour of the shape that {who} drew?"


def price_on_menu(luck):
    dishes = shuffled(luck, ["soup", "pizza", "salad", "chicken", "pasta", "rice", "fish"])
    pairs = {dish: f"${price}" for dish, price in zip(dishes, shuffled(luck, range(3, 20)), strict=True)}
    return table("Menu", pairs), pairs, "{who} orders the {key}.", "How much does {who} pay?"


# For each set: its families, the clips of each, and who is spoken of.
SETS = {
    "development": (
        [colour_of_shape, shape_of_colour, colour_at_place, price_on_menu],
        3,
        ["Anna", "Peter", "Mary", "David"],
    ),
}


def main(folder, name):
    (families, count, people), luck, voice, rows = SETS[name], random.Random(name), load_voice(), []
    folder.mkdir(parents=True, exist_ok=True)
    for number, family in enumerate(families * count, 1):
        clip, (picture, pairs, sentence, question) = f"clip-{number:02}", family(luck)
        lines = {"text": [], "audio": []}
        # Two people are only written of and two only spoken of, so each sentence has another to mislead.
        for who, modality in zip(luck.sample(people, 4), [*lines, *lines], strict=True):
            key = luck.choice(list(pairs))
            lines[modality].append(sentence.format(who=who, key=key))
            rows.append(
                {
                    "id": f"{clip}-{who}",
                    "clip": clip,
                    "question": question.format(who=who),
                    "options": shuffled(luck, pairs.values()),
                    "answer": pairs[key],
                    "written_for": f"image+{modality}",
                    "family": family.__name__,
                }
            )
        write_clip(folder, clip, voice, lambda _, picture=picture: picture, lines["audio"], lines["text"])
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
