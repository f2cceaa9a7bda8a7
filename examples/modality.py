"""Rehearses a paid modality study on a running server, with simulated annotators.

Usage: python examples/modality.py examples/modality.yaml QUESTIONS_AND_CLIPS CHECKS.csv OUT
"""

import sys
from pathlib import Path

import yaml

from stumper import Stumper

study_file, material, checks, out = map(Path, sys.argv[1:])
settings = yaml.safe_load(study_file.read_text(encoding="utf-8"))
# With no batch to review, nobody waits for a manager.
rehearsal = {"name": f"{settings['name']}-rehearsal", "rehearsal": True, "quality": {"review_tasks": 0}}
study = Stumper().create(settings | rehearsal)
study.add(material)
study.checks.add(checks, checks.parent, material)
print("People needed:", study.estimate()["people"])

study.simulate(careless=20)
# Each exclusion opens new tasks, and those who take them may be careless too.
while doubtful := [
    person["name"]
    for person in study.annotators()
    if person["state"] == "paused" or (person["state"] == "active" and "low_agreement" in person["flags"])
]:
    for name in doubtful:
        print("Excluded:", name, study.annotator(name).exclude()["votes_changed"])
    study.simulate(careless=20)

print("Bonus files:", *study.payout(out / "payouts")["files"])
study.export(out / "export")
print("Published:", study.publish(out / "dataset", license="cc-by-4.0")["splits"])
