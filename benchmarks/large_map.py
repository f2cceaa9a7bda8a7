"""The time and memory of `stumper map` on a generated data set, beside pandas reading the same file.

python -m benchmarks.large_map [QUESTIONS]
"""

import multiprocessing
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.generated_study import generate


def write(size, folder):
    generate(size=size).write(folder)


def measured(*arguments):
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawn(
        sys.executable, [sys.executable, *map(str, arguments)], os.environ, file_actions=quiet
    )
    _, status, usage = os.wait4(child, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 10**6


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        # Apart, since a child's peak memory starts at its parent's.
        writer = multiprocessing.Process(
            target=write, args=(int(sys.argv[1]) if sys.argv[1:] else 150_000, folder)
        )
        writer.start()
        writer.join()
        rows = folder / "probabilities.jsonl"
        command = ["-m", "stumper", "map", rows, folder / "crowd.csv", "--out", folder / "out"]
        base = measured("-c", "import sys, pandas; pandas.read_json(sys.argv[1], lines=True)", rows)
        runs = {
            "pandas": base,
            "map": measured(*command, "--no-ablations"),
            "with ablations": measured(*command),
        }
        for title, (seconds, peak) in runs.items():
            time, memory = f"{seconds / base[0]:.1f} times", f"{peak / base[1]:.2f} times"
            print(f"{title}: {seconds:.1f} s ({time}), {peak:.2f} GB ({memory})")
