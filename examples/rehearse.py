"""Rehearses a study with simulated annotators, on a running server.

Usage: python examples/rehearse.py PHOTOS OUT [MODEL]
"""

import sys

from stumper import Stumper

photos, out, *models = sys.argv[1:]
settings = {"name": "rehearsal", "kind": "adversarial", "rehearsal": True}

study = Stumper().create({**settings, "models": models} if models else settings)
for problem in study.add(photos)["unreadable"]:
    print("Left out", problem["file"], problem["reason"])
study.simulate()
print(study.export(out)["rounds"])
