"""Two questions in each published layout, and ways to save rows as the Hub does."""

import io

import pyarrow as pa
import pyarrow.parquet as pq

from tests.helpers import picture

# Each with its options and the place of its gold one.
ASKED = [
    ("What is on the desk?", ["A lamp.", "A cat.", "N/A"], 1),
    ("How many sit?", ["2", "1", "3", "0"], 2),
]


def lettered(options):
    return [f"{'ABCDE'[place]}. {option}" for place, option in enumerate(options)]


def columns(prefix, options):
    return {f"{prefix}{place}": option for place, option in enumerate([*options, "", ""][:5])}


# By name, a row from its number, question, options and gold place.
ROWS = {
    "tvqa": lambda n, q, options, gold: {
        "qid": n,
        "vid_name": "den",
        "q": q,
        **columns("a", options),
        "answer_idx": gold,
        "ts": "1-2",
    },
    "next-qa": lambda n, q, options, gold: {
        "video": "den",
        "frame_count": 9,
        "question": q,
        "answer": gold,
        "qid": n,
        **columns("a", options),
    },
    "video-mme": lambda n, q, options, gold: {
        "video_id": "001",
        "duration": "short",
        "videoID": "den",
        "question_id": f"001-{n}",
        "question": q,
        "options": lettered(options),
        "answer": "ABCD"[gold],
    },
    "daily-omni": lambda n, q, options, gold: {
        "Question": q,
        "Choice": lettered(options),
        "Answer": "ABCD"[gold],
        "video_id": "den",
        "Type": "Event",
    },
    "longvideobench": lambda n, q, options, gold: {
        "video_id": "@someone-1",
        "id": f"den_{n}",
        "question": q,
        "candidates": options,
        "correct_choice": gold,
        "position": [1, 2],
        "video_path": "den.mp4",
        "subtitle_path": "whole_en.json",
        "starting_timestamp_for_subtitles": 100.5,
        "duration": 4.0,
    },
    "mvbench": lambda n, q, options, gold: {
        "video": "den.webm",
        "question": q,
        "candidates": options,
        "answer": options[gold],
        "start": 1,
        "end": 2,
    },
    "perception-test": lambda n, q, options, gold: {
        "video_name": "den",
        "question_id": str(n),
        "question": q,
        "options": options,
        "answer_id": str(gold),
    },
    "star": lambda n, q, options, gold: {
        "question_id": f"Seq_{n}",
        "question": q,
        "video_id": "den",
        "start": 1.0,
        "end": 2.0,
        "answer": options[gold],
        "choices": [{"choice_id": at, "choice": text} for at, text in enumerate(options)],
    },
    "egoschema": lambda n, q, options, gold: {
        "question_idx": f"0000{n}",
        "question": q,
        "video_idx": "den",
        "option": lettered(options),
        "answer": str(gold),
    },
    "cinepile": lambda n, q, options, gold: {
        "subtitles": "<subtitle> Sit down.\n<subtitle> No.",
        "question": q,
        "choices": options,
        "answer_key": options[gold],
        "answer_key_position": gold,
        "videoID": "den",
    },
    "avqa": lambda n, q, options, gold: {
        "id": n,
        "video_name": "den",
        "video_id": 341,
        "question_text": q,
        "multi_choice": options,
        "answer": gold,
    },
}


def rows_in(layout, **changes):
    return [ROWS[layout](number, *asked) | changes for number, asked in enumerate(ASKED)]


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def write_shards(folder, shards, split="test"):
    for number, rows in enumerate(shards):
        write_parquet(folder / f"{split}-{number:05}-of-{len(shards):05}.parquet", rows)
    return folder


def hub_image(image, path=None):
    """`image` may be a seed."""
    (picture(image) if isinstance(image, int) else image).save(data := io.BytesIO(), "PNG")
    return {"bytes": data.getvalue(), "path": path}
