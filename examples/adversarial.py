"""Rehearses a paid adversarial study on a running server, with simulated annotators.

Usage: python examples/adversarial.py examples/adversarial.yaml PHOTOS CHECKS.csv OUT
"""

import sys
from pathlib import Path

import yaml

from stumper import Stumper

study_file, photos, checks, out = map(Path, sys.argv[1:])
settings = yaml.safe_load(study_file.read_text(encoding="utf-8"))
study = Stumper().create(settings | {"name": f"{settings['name']}-rehearsal", "rehearsal": True})
study.add(photos)
study.checks.add(checks)
print("Estimated cost:", round(study.estimate()["cost"], 2))

# A real study would call study.recruit() here, and give the link to Prolific.
while not study.simulate(careless=20)["finished"]:
    waiting = [person["name"] for person in study.annotators() if person["state"] == "in_review"]
    if not waiting:
        sys.exit(" ".join(study.status()["warnings"]))
    for person in map(study.annotator, waiting):
        if person.show()["qualifying"]["accuracy"] >= 0.6:
            person.approve()
        else:
            person.reject()

print("Bonus files:", *study.payout(out / "payouts")["files"])
study.export(out / "export")
print("Published:", study.publish(out / "dataset", license="cc-by-4.0", hide_test_answers=True)["splits"])
