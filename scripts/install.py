"""Makes `.venv` for `./run`, with a Python that works and the versions in constraints.txt."""

import ast
import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
LOG = VENV / "install.log"
# As `requires-python` in pyproject.toml has them. Label Studio's packages do not install on 3.14.
PYTHONS = ("3.11", "3.12", "3.13")
EXTRAS = ("all", "server", "models", "served")
# uv reads none of pip's settings, and people reach their mirrors through these.
UV_NAMES = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "proxy": ("ALL_PROXY", " "),
}


def say(text):
    print(text, file=sys.stderr, flush=True)


def has_torch_wheel():
    return sys.platform != "darwin" or (
        platform.machine() == "arm64" and int(platform.mac_ver()[0].split(".")[0]) >= 14
    )


def wanted_extra():
    extra = os.environ.get("STUMPER_EXTRA") or ("all" if has_torch_wheel() else "server")
    if extra not in EXTRAS:
        sys.exit(f"STUMPER_EXTRA must be one of {', '.join(EXTRAS)}, not {extra!r}.")
    return extra


def works(python, having="sys"):
    check = f"import sys, {having}; sys.exit('%d.%d' % sys.version_info[:2] not in {PYTHONS})"
    return bool(shutil.which(python)) and not subprocess.call(
        [python, "-c", check], stderr=subprocess.DEVNULL
    )


def find_python():
    for name in (sys.executable, *(f"python{version}" for version in PYTHONS)):
        if works(name):
            return name
    sys.exit(
        f"Stumper needs Python {PYTHONS[0]} to {PYTHONS[-1]}. This is {platform.python_version()}, and none "
        f"of those is on PATH. Install one, for example with `uv python install {PYTHONS[-1]}`."
    )


def ensure(extras, with_models=False):
    """`with_models` starts the download of the default models, which goes on after this has returned."""
    stamps = [VENV / f"installed-{extra}" for extra in extras]
    with (ROOT / ".venv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if all(stamp.exists() and stamp.read_text() == recipe() for stamp in stamps):
            return
        started = time.monotonic()
        install(extras, with_models and "all" in extras)
        for stamp in stamps:
            stamp.write_text(recipe())
        say(f"Installed in {time.monotonic() - started:.0f} seconds.")


def recipe():
    """With the Python behind .venv, which an upgrade of the system may change or take away."""
    files = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    python = BIN / "python"
    return hashlib.sha256(files + f"{ROOT} {python.exists() and python.resolve()}".encode()).hexdigest()


def install(extras, with_models):
    if not has_torch_wheel():
        say("torch has no build for an Intel Mac or macOS 13, so only served models can be used here.")
    if not works(str(BIN / "python"), having="pip"):
        python = find_python()
        say("Making .venv ...")
        made = subprocess.run([python, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr)
        if made.returncode:
            sys.exit(made.returncode)
    LOG.write_text("")
    pinned = ["install", "-c", "constraints.txt"]
    logged([BIN / "python", "-m", "pip", *pinned, "uv"])
    uv, variables = [BIN / "uv", "pip", *pinned, "--python", BIN / "python"], variables_for_uv()
    if with_models:
        logged([*uv, "huggingface_hub"], variables)
        say("Downloading BLIP and SmolVLM (2 GB) meanwhile.")
        start_download()
    say("Installing Stumper's packages into .venv ...")
    logged([*uv, "-e", f".[{','.join(extras)}]"], variables)


def variables_for_uv():
    listed = subprocess.check_output([str(BIN / "python"), "-m", "pip", "config", "list"]).decode()
    # As pip does, look in every index and trust the system's certificates.
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match", "UV_SYSTEM_CERTS": "1", "UV_HTTP_TIMEOUT": "180"}
    for section in ("global", "install", ":env:"):
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.+)", listed, re.M):
            if name in UV_NAMES:
                variable, separator = UV_NAMES[name]
                variables[variable] = separator.join(ast.literal_eval(value).split())
    return {**variables, **os.environ}


def start_download():
    """If it fails, the backend downloads the models itself, and says what is wrong."""
    folders = os.pathsep.join([str(ROOT), str(ROOT / "ml_backend")])
    with (VENV / "download.log").open("w") as log:
        subprocess.Popen(
            [str(BIN / "python"), "-m", "stumper_backend.models.downloads"],
            env={**os.environ, "PYTHONPATH": folders},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def logged(command, variables=None):
    """Shows only what uv says of the downloads that take long, such as torch's."""
    with LOG.open("a") as log:
        process = subprocess.Popen(
            [str(part) for part in command],
            cwd=str(ROOT),
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        for line in process.stdout:
            log.write(line)
            if re.match(r"Downloading \S+ \((\d{3}\.\dMiB|.*GiB)\)", line):
                say(f"  {line.strip()}")
    if process.wait():
        ending = "\n".join(LOG.read_text().splitlines()[-15:])
        sys.exit(f"The install failed. The end of {LOG}:\n{ending}")
