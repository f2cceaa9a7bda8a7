"""Generates five-option questions that need the image together with the subtitles or the speech.

    pip install piper-tts av pillow huggingface_hub
    python -m benchmarks.two_modalities FOLDER development|test

A picture pairs five keys with five values at random. A sentence names one key, and the question asks for its
value. All five values are in the picture and none is in the sentence, so neither tells the answer alone.

The prompts of `joint` were chosen on the development set. The test set was written after they were fixed.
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


def colour_of_shape_reworded(luck):
    picture, pairs, _, _ = colour_of_shape(luck)
    return picture, pairs, "The {key} belongs to {who}.", "What colour is {who}'s shape?"


def shape_of_colour_reworded(luck):
    picture, pairs, _, _ = shape_of_colour(luck)
    return picture, pairs, "{who} picked something {key}.", "What shape did {who} pick?"


def gate_on_board(luck):
    cities = shuffled(luck, ["London", "Paris", "Madrid", "Berlin", "Tokyo", "Chicago", "Sydney"])
    pairs = dict(zip(cities, map(str, shuffled(luck, range(10, 60))), strict=True))
    return table("Gates", pairs), pairs, "{who} is flying to {key}.", "Which gate must {who} go to?"


def doors(luck, labels):
    """Returns the picture, and the colour of the door that has each label."""
    colours, (picture, pen) = shuffled(luck, COLOURS), blank()
    for at, (colour, label) in enumerate(zip(colours, labels, strict=True)):
        pen.rectangle((14 + 125 * at, 120, 126 + 125 * at, 360), COLOURS[colour])
        write(pen, (70 + 125 * at, 200), label, size=64)
    return picture, dict(zip(labels, colours, strict=True))


def number_on_door(luck):
    picture, colours = doors(luck, list(map(str, shuffled(luck, range(10, 60)))))
    pairs = {colour: number for number, colour in colours.items()}
    return (
        picture,
        pairs,
        "{who} lives behind the {key} door.",
        "What number is on the door where {who} lives?",
    )


def word_at_place(luck):
    (picture, pen), words = blank(), shuffled(luck, ["bank", "hotel", "park", "school", "museum", "cinema"])
    for word, spot in zip(words, SPOTS.values(), strict=True):
        write(pen, spot, word.title())
    pairs = dict(zip(SPOTS, words, strict=True))
    return picture, pairs, "{who} is waiting {key} of the map.", "At which place is {who} waiting?"


def over_two_sentences(luck):
    """The sentence that has the question's words is not the one that names the key."""
    picture, pairs = doors(luck, list(map(str, shuffled(luck, range(1, 10)))))
    return (
        picture,
        pairs,
        "{who} has a room here. It is number {key}.",
        "What colour is the door of {who}'s room?",
    )


# For each set: its families, the clips of each, and who is spoken of.
SETS = {
    "development": (
        [colour_of_shape, shape_of_colour, colour_at_place, price_on_menu],
        3,
        ["Anna", "Peter", "Mary", "David"],
    ),
    "test": (
        [
            colour_of_shape_reworded,
            shape_of_colour_reworded,
            gate_on_board,
            number_on_door,
            word_at_place,
            over_two_sentences,
        ],
        3,
        ["Michael", "Susan", "Robert", "Jessica"],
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
