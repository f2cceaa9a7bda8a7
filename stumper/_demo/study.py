"""Sets up the sample study and keeps its simulated colleagues at work."""

import time
from itertools import count
from pathlib import Path

from rich.console import Console

from stumper._demo.photos import lines_about, sample_photos
from stumper._errors import InputError, ServerError
from stumper._launcher.stack import Server
from stumper._sdk.client import Stumper
from stumper._sdk.study import Study
from stumper._simulation.crowd import Crowd
from stumper._simulation.script import Script
from stumper._terminal import progress_bar, step

# Two write, which leaves the person one slot on each image. Each of their claims then has eight simulated
# verifiers, and waits for the person as the ninth.
_COLLEAGUES = [None, None, *["verify"] * 7]


def create_sample(server: Server, images: Path | None, console: Console) -> tuple[Study, Script]:
    client = Stumper(server.url, server.login["token"])
    taken = {study.name for study in client.studies()}
    name = next(name for number in count(1) if (name := f"demo-{number}") not in taken)
    with step(console, "Loading BLIP and SmolVLM (a download of 2 GB the first time)"):
        study = client.create({"name": name, "kind": "adversarial", "rehearsal": True})
    with progress_bar(console, "Adding images") as progress:
        for problem in study.add(*([images] if images else sample_photos()), progress=progress)["unreadable"]:
            console.print(f"Left out {problem['file']}: {problem['reason']}")
    if not study.status()["images"]:
        raise InputError(f"{images}: none of these files is a readable image")
    script = Script(study.settings["seed"], improvise=True)
    for medium in [] if images else study._api.pages(study._path + "media/"):
        for line in lines_about(medium["source_names"][0]):
            script.add(medium["file_name"], line)
    return study, script


def simulate_all(study: Study, script: Script, console: Console) -> None:
    with step(console, "Simulated annotators are writing and verifying"):
        crowd = Crowd(study, script, [None] * (study.settings["verifiers"] + 1))
        if not crowd.finish(lambda done, total: None)["finished"]:
            raise ServerError(f"the simulated round did not finish: {' '.join(study.status()['warnings'])}")


def keep_company(server: Server, study: Study, script: Script, console: Console) -> None:
    """Works beside the person until the round ends, and reports each question that is decided."""
    crowd, reported = Crowd(study, script, _COLLEAGUES), set()
    was_stuck = False
    while True:
        server.supervisor.revive()
        try:
            crowd.work()
            status = study.status()
            # A skip or a flag leaves a slot that nobody can take. Help comes once the person is idle.
            busy = any(slots["leased"] for slots in status["rounds"][-1]["slots"].values())
            stuck = any(status["people_needed"].values()) and not busy
            if stuck and was_stuck:
                console.print("Another simulated colleague joins, for the tasks that you skipped or flagged.")
                crowd.recruit(None)
            was_stuck = stuck and not was_stuck
            records = list(study._api.pages(study._path + "records/"))
        except ServerError as error:
            console.print(f"The simulated colleagues have stopped: {error}")
            return
        for record in records:
            if record["status"] not in ("pending", "unverified") and record["id"] not in reported:
                reported.add(record["id"])
                crowd_says = record["label"] or ", ".join(record["drop_reasons"])
                console.print(
                    f"{record['status'].capitalize()}: {record['question']} "
                    f"Model: {record['model_answer']}. Crowd, mostly simulated: {crowd_says}."
                )
        if status["rounds"][-1]["finished"]:
            console.print(
                f"The round is complete. In another terminal: stumper export {study.name} --out DIR"
            )
            return
        time.sleep(2)
