"""A study that a tiny model can learn from, with each round's questions new to it."""

import hashlib
from io import BytesIO
from itertools import count, product

from stumper._core.formats.images import clean_image
from stumper._core.rules.split import split_of_image
from tests.helpers import annotation, dump, eventually, picture, table

SPLITS = ["train", "train", "val", "test"]
FACTS = [("what color is it", "red"), ("how many", "2"), ("is it red or no", "3")]
# A tiny model that has learnt the first answers the second too. To a new question it may say nothing.
TWO_ROUNDS = [FACTS[0], (FACTS[0][0], "blue")]
SETTINGS = {
    "rehearsal": True,
    "retrain": True,
    "writers": 1,
    "verifiers": 3,
    "images_per_round": len(SPLITS),
    "training": {"min_steps": 40, "batch_size": 4, "learning_rate": 0.02, "min_train": 2},
}


def material(folder, facts, first_seed=0):
    """Images that fall into `SPLITS` for each fact, with VQA files that ask that fact of each."""
    (folder / "images").mkdir(parents=True)
    seeds, questions, annotations = count(first_seed), [], []
    for number, (fact, split) in enumerate(((fact, split) for fact in facts for split in SPLITS), 1):
        (folder / f"images/{number:02}.png").write_bytes(next(_falling_into(split, seeds)))
        questions.append({"question_id": number, "image_id": number, "question": fact[0]})
        annotations.append(annotation(number, [fact[1]] * 10))
    files = {
        "questions": dump(folder / "q.json", questions),
        "annotations": dump(folder / "a.json", annotations),
    }
    return folder / "images", files


def script(folder, images):
    """VQA files that ask all facts of each of `pictures`. People who replay them make no mistakes."""
    asked = dict(enumerate(product(range(1, images + 1), FACTS)))
    questions = [
        {"question_id": number, "image_id": image, "question": fact[0]}
        for number, (image, fact) in asked.items()
    ]
    annotations = [annotation(number, [fact[1]] * 10) for number, (_, fact) in asked.items()]
    return {
        "questions": dump(folder / "q.json", questions),
        "annotations": dump(folder / "a.json", annotations),
    }


def _falling_into(split, seeds):
    for seed in seeds:
        picture(seed).save(file := BytesIO(), "PNG")
        name = hashlib.sha256(clean_image(file.getvalue()).data).hexdigest() + ".png"
        if split_of_image(name, 0, 60, 10) == split:
            yield file.getvalue()


def training(study):
    return next((job for job in study.status()["model_jobs"] if job["purpose"] == "training"), {})


def trained(study):
    eventually(lambda: training(study).get("state") in ("done", "failed"), seconds=240)
    return training(study)["outcomes"]


def step(study):
    now = training(study).get("progress") or {}
    return now["done"] if now.get("doing") == "training" else None


def stored_names(server, study):
    own = f"select id from stumper_study where name = '{study.name}'"
    return dict(server.sql(f"select number, file_name from stumper_medium where study_id = ({own})"))


def report_table(folder, name):
    return table(folder / "tables" / f"{name}.csv")
