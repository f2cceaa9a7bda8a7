"""Times a newcomer's first minutes at two commits: from the clone to the demo's first link, and a first `up`.

    python3 benchmarks/first_link.py FOLDER 1e15b24 HEAD

Each commit gets a clone of its own in FOLDER, and empty caches of packages and models.
"""

import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
UPS = 3


def seconds_until(pattern: str, command: list[str], clone: Path, home: Path) -> float:
    caches = clone.parent / f"{clone.name}-caches"
    env = os.environ | {"XDG_CACHE_HOME": str(caches), "HF_HOME": str(caches / "models")}
    env["STUMPER_HOME"] = str(home)
    start = time.monotonic()
    with subprocess.Popen(
        command, cwd=clone, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                seconds = time.monotonic() - start
                print(f"{seconds:6.1f} {line.rstrip()[:150]}", file=sys.stderr, flush=True)
                if re.search(pattern, line):
                    return seconds
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    sys.exit(f"{' '.join(command)} ended before it printed {pattern}.")


def measure(folder: Path, commit: str) -> dict[str, float]:
    clone = folder / commit
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
    home = folder / f"{commit}-home"
    first_link = seconds_until(r"http://\S+/join/", ["./run", "demo"], clone, home)
    ups = []
    for _ in range(UPS):
        shutil.rmtree(home)
        ups.append(seconds_until(r"http://", ["./run", "up"], clone, home))
    return {"first_link_s": round(first_link, 1), "first_up_s": round(statistics.median(ups), 1)}


if __name__ == "__main__":
    times = {commit: measure(Path(sys.argv[1]).resolve(), commit) for commit in sys.argv[2:]}
    print(json.dumps(times, indent=2))
