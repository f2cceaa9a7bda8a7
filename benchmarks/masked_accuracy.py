"""A masked model's accuracy under each mask, on a folder of questions, clips and subtitles.

    python benchmarks/masked_accuracy.py FOLDER [--model joint] [--joint NAME] [--frames N] [--fine-tune]

The last column is the accuracy, with its 95% interval, when just the modalities that a question was written
for are shown. With --fine-tune the model is also fine-tuned on each half of the clips for the other half.
"""

import argparse
import time
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import binomtest

from stumper._core.model_names import JOINT
from stumper._kinds.clips.masking import recipe_of
from stumper._kinds.clips.rules.masks import mask_named, masks_of, name_of
from stumper._kinds.modality.settings import ModalitySettings
from stumper_backend.bench.clips import questions_in
from stumper_backend.choice.loading import load


def show(title, scored, masks):
    """Takes each question's row, and its probabilities under each mask."""
    groups = defaultdict(list)
    for row, probabilities in scored:
        right = np.argmax(probabilities, axis=1) == row.answer
        meant = mask_named(row.columns.get("written_for", name_of(masks[-1])).split(",")[0])
        names = [row.columns[column] for column in ("written_for", "family") if column in row.columns]
        for name in ["all", *names]:
            groups[name].append([*right, right[masks.index(meant)]])
    print(title, "count", *map(name_of, masks), "as written for", sep=" | ")
    for name, right in sorted(groups.items()):
        low, high = binomtest(int(np.sum(right, axis=0)[-1]), len(right)).proportion_ci(method="wilson")
        shares = " | ".join(f"{100 * share:.0f}" for share in np.mean(right, axis=0))
        print(f"{name} | {len(right)} | {shares} ({100 * low:.0f}-{100 * high:.0f})", flush=True)


def main(folder, model, joint, frames, fine_tune):
    settings = {"model": model, "frames": frames, "encoders": {"joint": joint}}
    recipe = recipe_of(ModalitySettings(name="benchmark", kind="modality", **settings))
    model, masks, asked = load(recipe), masks_of(recipe.modalities), questions_in(folder, recipe)
    spans, scored, start = [], [], time.perf_counter()
    for _, on_span in groupby(asked, lambda pair: (pair[0].clip, pair[0].start, pair[0].end)):
        rows, questions = zip(*on_span, strict=True)
        spans.append((rows, encoded := model.span(questions)))
        scored += zip(rows, model.score_all(encoded, masks, None), strict=True)
    print(f"{model.version}: {(time.perf_counter() - start) / len(asked):.2f} s a question, loading included")
    show("untrained", scored, masks)
    if fine_tune:
        show("fine-tuned", list(fine_tuned(model, spans, masks)), masks)


def fine_tuned(model, spans, masks):
    clips = sorted({rows[0].clip for rows, _ in spans})
    halves = [[span for span in spans if span[0][0].clip in clips[half::2]] for half in (0, 1)]
    with TemporaryDirectory() as scratch:
        for half, (own, other) in enumerate([halves, halves[::-1]]):
            examples = [(one, row.answer) for span in other for row, one in zip(*span, strict=True)]
            model.fit(examples, weights := Path(scratch, str(half)), 0, lambda *_: None)
            for rows, encoded in own:
                yield from zip(rows, model.score_all(encoded, masks, weights), strict=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="fusion")
    parser.add_argument("--joint", default=JOINT)
    parser.add_argument("--frames", type=int, default=9)
    parser.add_argument("--fine-tune", action="store_true")
    main(**vars(parser.parse_args()))
