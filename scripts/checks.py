"""`./run test`: installs what the checks need, and runs them."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from pathlib import Path

from scripts.install import BIN, ROOT, VENV, ensure, say

# With one process for each of two cores. tests/selection.py says which tests stay together.
IN_PARALLEL = ["--numprocesses=2", "--dist=loadgroup"]


def must(*command, **options):
    code = subprocess.call([str(part) for part in command], cwd=ROOT, **options)
    if code:
        sys.exit(code)


def install_system_packages():
    found = {
        "redis-server": shutil.which("redis-server"),
        "postgresql": any(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or shutil.which("initdb"),
        "chromium": shutil.which(os.environ.get("STUMPER_CHROMIUM", "chromium")),
        "firefox-esr": shutil.which("firefox-esr") or shutil.which("firefox"),
        # Firefox plays H.264 with it.
        "libavcodec-extra": find_library("avcodec") or sys.platform != "linux",
        "nginx": shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"),
        "espeak-ng": shutil.which("espeak-ng"),
        "openssl": shutil.which("openssl"),
    }
    missing = [package for package, present in found.items() if not present]
    if not missing:
        return
    say(f"The tests need these system packages: {' '.join(missing)}")
    if not shutil.which("apt-get"):
        sys.exit("Install them and run this again, or use `./run test --quick`, which needs none.")
    apt = ([] if os.geteuid() == 0 else ["sudo"]) + ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    must(*apt, "update", "-qq", stdout=sys.stderr)
    must(*apt, "install", "-y", "-qq", "--no-install-recommends", *missing, stdout=sys.stderr)


def install_from_conda_forge(program):
    if shutil.which(program, path=f"{os.environ['PATH']}:{VENV / program}/bin"):
        return
    if not shutil.which("micromamba"):
        sys.exit(f"The tests need a recent {program} on PATH, or micromamba to install it with.")
    must("micromamba", "create", "-qy", "-p", VENV / program, "-c", "conda-forge", program)


def run(arguments):
    """`--quick` runs fewer checks and `--release` more. Any other argument is for pytest."""
    quick, release = "--quick" in arguments, "--release" in arguments
    for_pytest = [word for word in arguments if word not in ("--quick", "--release")]
    with ThreadPoolExecutor(1) as beside:
        system = beside.submit(lambda: quick or install_system_packages())
        ensure(["all", "dev"])
    system.result()
    if not quick:
        # Only its `config` command is used, which needs no Docker engine.
        install_from_conda_forge("docker-compose")
        install_from_conda_forge("geckodriver")
    must(BIN / "ruff", "check")
    must(BIN / "ruff", "format", "--check")
    must(BIN / "lint-imports")
    # Torch's threads would spin while they wait, and take the core that the other tests need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if quick:
        must(BIN / "pytest", "--quick", *(for_pytest or IN_PARALLEL))
        return
    must(BIN / "mypy")
    if for_pytest:
        must(BIN / "pytest", *for_pytest)
    else:
        must(BIN / "pytest", *IN_PARALLEL, "-m", "not long" if release else "not long and not release")
