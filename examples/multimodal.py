"""Rehearses a multimodal study on a running server that has its source, with simulated annotators.

Usage: python examples/multimodal.py examples/multimodal.yaml OUT
"""

import sys
from pathlib import Path

import yaml

from stumper import Stumper

study_file, out = map(Path, sys.argv[1:])
settings = yaml.safe_load(study_file.read_text(encoding="utf-8"))
study = Stumper().create(settings | {"name": f"{settings['name']}-rehearsal", "rehearsal": True})
print("People needed:", study.estimate()["people"])

study.simulate()
print("Kept:", study.export(out / "export")["questions"])
print("Yield:", study.report(out / "report")["yield"]["value"])
