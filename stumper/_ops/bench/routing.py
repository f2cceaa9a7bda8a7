"""One request at a time, on a large study and a small one."""

import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from statistics import median

from stumper._core.errors import ServerError
from stumper._ops.bench.people import Cycle, Verifier, signed_in, timings
from stumper._ops.bench.postgres import Cluster
from stumper._ops.bench.stand import STUDY, Site, Stand
from stumper._ops.launcher.stack import start_sweep
from stumper._ops.results import RoutingBenchmark
from stumper._output.progress import progress_bar, step

_SMALL = 10_000 / 243_000
_TAKING_TURNS = 10
_PAGES = ("", "annotators/", "waiting/", "dropped/", "checks/", "pay/", "models/", "report/")
_IDLE_SECONDS = 10
_SCANS = "SELECT seq_scan + idx_scan FROM pg_stat_user_tables WHERE relname = 'stumper_job'"
_ROWS_READ = (
    "SELECT (SELECT SUM(seq_tup_read) FROM pg_stat_user_tables) "
    "+ (SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes)"
)
# A new process, since a child's peak starts from that of the process which it was forked from.
_PEAK_OF = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(stand: Stand, tasks: int, requests: int, image_bytes: int) -> RoutingBenchmark:
    people = max(2 * _TAKING_TURNS, tasks // 243)
    large = stand.generate("large", tasks, people, image_bytes)
    small = stand.generate("small", round(tasks * _SMALL), max(2 * _TAKING_TURNS, round(people * _SMALL)))
    measured = measure(stand, large, small, requests)
    measured["setup"]["image_bytes"] = image_bytes
    return measured


def measure(stand: Stand, large: Site, small: Site, requests: int) -> RoutingBenchmark:
    rows_read = None
    if stand.cluster:
        with step(stand.console, "Watching an idle sweep"):
            rows_read = _idle_sweeps(stand, stand.cluster, [small, large])
    with ExitStack() as servers:
        with step(stand.console, "Starting the servers"):
            ours, ours_small = (servers.enter_context(stand.serving(site)) for site in (large, small))
            stock = servers.enter_context(stand.serving(large, plugin=False))
        with step(stand.console, "Timing status, the dashboard and the export"):
            pages = {"large": _pages(large, ours), "small": _pages(small, ours_small)}
            export = _export(stand, large, ours)
        sides = {"ours": (large, ours, ours), "ours_small": (small, ours_small, ours_small)}
        cycles = _take_turns(stand, {**sides, "stock": (large, ours, stock)}, requests)
    middle = {name: median(cycle.next_task for cycle in done) for name, done in cycles.items()}
    ratios = {
        "next_task_vs_stock": middle["stock"] / middle["ours"],
        "growth": middle["ours"] / middle["ours_small"],
        "veteran_vs_stock": middle["stock_veteran"] / middle["ours_veteran"],
        "veteran_growth": middle["ours_veteran"] / middle["ours_small_veteran"],
    }
    result: RoutingBenchmark = {
        "ratios": {name: round(ratio, 2) for name, ratio in ratios.items()},
        "timings": {name: timings(done) for name, done in cycles.items()},
        "pages_seconds": pages,
        "export": export,
        "setup": {"large": large.facts["size"], "small": small.facts["size"]},
        "hardware": stand.describe(),
    }
    if rows_read:
        result["idle_sweep_rows_a_second"] = rows_read
    return result


def _take_turns(
    stand: Stand, sides: dict[str, tuple[Site, str, str]], requests: int
) -> dict[str, list[Cycle]]:
    """The sides alternate, so that a slow moment of the machine hits them all."""
    crowds: dict[str, list[Verifier]] = {}
    cycles = defaultdict(list)
    for name, (site, entrance, url) in sides.items():
        links, project = site.facts["links"][: 2 + _TAKING_TURNS], site.facts["project"]
        veteran, first, *others = (Verifier(url, signed_in(entrance, link), project) for link in links)
        crowds |= {name: others, f"{name}_veteran": [veteran]}
        # Each process loads code on its first request.
        for _ in range(2):
            first.cycle()
    with progress_bar(stand.console, "Fetching tasks") as progress:
        for turn in range(requests):
            for name, crowd in crowds.items():
                cycles[name].append(crowd[turn % len(crowd)].cycle())
            progress(turn + 1, requests)
    return cycles


def _pages(site: Site, url: str) -> dict[str, float]:
    """The median of five."""
    study, times = site.study(url), defaultdict(list)
    with site.manager(url) as http:
        for page in ("status", *_PAGES) * 5:
            started = time.perf_counter()
            if page == "status":
                study.status()
            else:
                http.get(site.facts["dashboard"] + page).raise_for_status()
            times[page.strip("/") or "overview"].append(time.perf_counter() - started)
    return {page: round(median(seconds), 3) for page, seconds in times.items()}


def _export(stand: Stand, site: Site, url: str) -> dict[str, float]:
    out, login = (
        stand.folder / "export",
        {"LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": site.login["token"]},
    )
    command = [
        sys.executable,
        "-c",
        _PEAK_OF,
        sys.executable,
        "-m",
        "stumper",
        "export",
        STUDY,
        "--out",
        str(out),
    ]
    started = time.perf_counter()
    done = subprocess.run(command, env=site.environment | login, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise ServerError(f"the export failed: {done.stderr}")
    written = sum(path.stat().st_size for path in out.rglob("*"))
    shutil.rmtree(out)
    peak = int(done.stdout) * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": round(seconds, 1), "peak_mb": round(peak / 1e6), "written_mb": round(written / 1e6)}


def _idle_sweeps(stand: Stand, cluster: Cluster, sites: list[Site]) -> dict[str, float]:
    """By PostgreSQL's own count of the rows and index entries that it reads."""

    def counted(query: str) -> dict[str, int]:
        return {site.name: int(cluster.sql(query, site.name)[0][0]) for site in sites}

    with ExitStack() as running:
        begun = counted(_SCANS)
        for site in sites:
            supervisor = running.enter_context(stand.supervising(site))
            sweep = start_sweep(supervisor)
        supervisor.wait_until(lambda: all(n > begun[name] + 2 for name, n in counted(_SCANS).items()), sweep)
        before = counted(_ROWS_READ)
        time.sleep(_IDLE_SECONDS)
        return {name: round((n - before[name]) / _IDLE_SECONDS) for name, n in counted(_ROWS_READ).items()}
