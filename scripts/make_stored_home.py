"""Makes the home that later releases must open: `python -m scripts.make_stored_home tests/stored/N.tar.xz`.

Run it once for each release that changes what is stored, and never replace a released one.
It holds tiny models with random weights, simulated annotators, and keys that are good for nothing else.
"""

import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from stumper._core.home import write_private
from stumper._kinds.adversarial.experiments_api import RESULTS
from tests import tiny_models
from tests.helpers import dump, eventually
from tests.server.harness import Server
from tests.server.stored import MODEL, variables
from tests.studies.people import settled
from tests.studies.rounds import FACTS, SETTINGS, material, trained
from tests.studies.viewers import cut, question, with_forests, write_data_set

JOINT = "tiny/joint"


def fill(server, scratch):
    pictures = server.client.create(
        {"name": "pictures", "kind": "adversarial", "models": [MODEL], **SETTINGS}
    )
    images, files = material(scratch / "first", FACTS[:1])
    pictures.add(images)
    pictures.simulate(**files)
    assert [each["outcome"] for each in trained(pictures)] == ["live"]
    pictures.add(material(scratch / "second", FACTS[1:2], first_seed=500)[0])
    eventually(lambda: len(settled(pictures)["rounds"]) == 2)
    [writer] = pictures._remote.invite(count=1, simulated=True)

    def modality_study(server, rows, **settings):
        study = server.client.create({"name": "clips", "kind": "modality", "fully_voted": 0, **settings})
        study.add(write_data_set(scratch / "clips", rows))
        cut(study)
        return study

    clips = with_forests(server, modality_study, scratch, ["text"])
    pictures.experiments.types(wait=True)
    pictures.experiments.outside("outside", **files, images=images, wait=True)

    settings = {"modalities": ["image", "text"], "frames": 1, "model": "joint", "encoders": {"joint": JOINT}}
    scenes = server.client.create({"name": "scenes", "kind": "modality", **settings})
    scenes.add(write_data_set(scratch / "scenes", list(map(question, range(3)))))
    settings = {"to_write": 2, "qualifying_questions": 0, "votes": 3, "rehearsal": True}
    hard = server.client.create({"name": "hard", "kind": "multimodal", "source": "scenes", **settings})
    assert hard.simulate()["finished"]
    return (pictures, clips, scenes, hard, steered(server, scratch)), {
        "colleague": server.client.managers.add("colleague@example.org")["token"],
        "experiments": RESULTS.call(pictures._remote),
        "writer": writer["link"].removeprefix(server.url),
        "model": pictures.versions()[-1]["name"],
        "forests": clips.status()["forests"]["version"],
    }


def steered(server, scratch):
    """With a manager's instructions, limits, edits, exclusion and payout."""
    settings = {"name": "steered", "kind": "adversarial", "models": [MODEL], **SETTINGS, "retrain": False}
    settings |= {"instructions": "Ask about *colours*.", "target": 50, "budget": 20, "pay": {"per_task": 0.1}}
    study = server.client.create(settings)
    images, files = material(scratch / "third", FACTS[:1], first_seed=1000)
    study.add(images)
    study.simulate(**files)
    first, second, *_ = study.questions()
    study.drop(first["id"])
    study.correct(second["id"], "crimson")
    study.withdraw("01.png")
    study.annotator(study.annotators()[-1]["name"]).exclude()
    study.payout(scratch / "payouts")
    study.pause()
    settled(study)
    return study


def main(target):
    with tempfile.TemporaryDirectory() as name:
        kept, scratch = Path(name, "kept"), Path(name, "scratch")
        (home := kept / "home").mkdir(parents=True)
        tiny_models.as_downloaded(tiny_models.blip(scratch / "model", blind=True), MODEL, kept / "hub")
        tiny_models.as_downloaded(tiny_models.smolvlm(scratch / "joint"), JOINT, kept / "hub")
        keys = {"secret_key": "for-tests-only-" * 4, "backend_secret": "for-tests-only", "database_url": ""}
        write_private(home / "secrets.json", keys)
        with Server(home, **variables(kept)) as server:
            studies, facts = fill(server, scratch)
            for study in studies:
                study.export(kept / "exports" / study.name)
            facts["pay"] = studies[-1].pay()
        dump(kept / "facts.json", facts)
        with closing(sqlite3.connect(home / "stumper.sqlite3")) as database:
            database.execute("VACUUM")
        for made_again in ("logs", "label-studio", "jobs", "alive", "cache", "locks"):
            shutil.rmtree(home / made_again, ignore_errors=True)
        for made_again in ("manager.json", "redis.conf", "up.lock", "backup.lock"):
            (home / made_again).unlink(missing_ok=True)
        with tarfile.open(target, "w:xz") as archive:
            for each in ("home", "hub", "exports", "facts.json"):
                archive.add(
                    kept / each,
                    each,
                    filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False),
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
