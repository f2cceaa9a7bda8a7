"""Times `stumper add` on a large table of questions, beside Label Studio's own import of the same rows.

    python benchmarks/importing.py TVQA.jsonl [QUESTIONS]

The file's rows are repeated, under new ids and clip names, up to 150,000 questions. It needs a running
server that you can throw away, since it leaves a study and a project there.
"""

import json
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from stumper import Stumper

BATCH = 5000
# As in TVQA.
QUESTIONS_A_CLIP = 7


def timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def add(name, file):
    command = [sys.executable, "-m", "stumper", "add", name, file, "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def stock_import(client, name, rows):
    project = client.projects.create(title=name, label_config='<View><Text name="q" value="$q"/></View>')
    for start in range(0, len(rows), BATCH):
        client.projects.import_tasks(project.id, request=rows[start : start + BATCH])
    return client.projects.get(project.id).task_number


def main(source, count=150_000):
    real = map(json.loads, Path(source).read_text().splitlines())
    rows = [
        {**row, "qid": at, "vid_name": f"clip_{at // QUESTIONS_A_CLIP}", "answer_idx": at % 5}
        for at, row in enumerate(islice(cycle(real), int(count)))
    ]
    stumper, name = Stumper(), f"import-{int(time.time())}"
    study = stumper.create({"name": name, "kind": "modality"})
    with TemporaryDirectory() as folder:
        file = Path(folder, "questions.jsonl")
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        first, result = timed(lambda: add(name, file))
        again, repeated = timed(lambda: add(name, file))
    status, _ = timed(study.status)
    stock, tasks = timed(lambda: stock_import(stumper.label_studio, name, rows))
    assert result["added"] == repeated["duplicates"] == tasks == len(rows)
    seconds = {"add": first, "add_again": again, "status": status, "stock_import": stock}
    print(json.dumps({**seconds, "ratio": stock / first, "sample": result["sample"]}, indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
