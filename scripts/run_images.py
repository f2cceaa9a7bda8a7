"""Builds the Dockerfile's images with buildah, and finishes two simulated studies on them, with no .env.

    sudo .venv/bin/python -m scripts.run_images FOLDER

It needs no Docker engine and no image registry, but Debian's buildah, debootstrap and iproute2, `caddy` on
PATH, and what `./run test` installs. Each service runs with its own command, user, environment and volumes
from docker-compose.yml, in a network that has only loopback. Debian stands in for Python's image, and this
machine's PostgreSQL, Redis and Caddy for theirs. What has been built in FOLDER is used again.
"""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from pathlib import Path

import httpx

from scripts.install import variables_for_uv
from stumper import Stumper
from tests import tiny_models
from tests.helpers import ROOT, environment, eventually
from tests.server.composed import Deployment
from tests.studies.people import exported
from tests.studies.rounds import SETTINGS, TWO_ROUNDS, material, trained
from tests.studies.viewers import cut, question, write_data_set

TARGETS = {"server": {"label_studio"}, "backend": {"torch"}, "trainer": {"label_studio", "torch"}}
SERVERS = ("web", "backend", "votes-worker", "short-worker", "models-worker", "sweep")
# Caddy makes its own certificate for such a name, and asks nobody.
DOMAIN = "study.localhost"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def buildah(folder):
    storage = ["--root", folder / "images", "--runroot", folder / "running", "--storage-driver=vfs"]
    return ["env", "BUILDAH_ISOLATION=chroot", "buildah", *map(str, storage)]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def make_base(folder, name):
    """Debian's own Python, where the official image has it."""
    container = output(*buildah(folder), "from", "scratch")
    root = output(*buildah(folder), "mount", container)
    output("debootstrap", "--variant=minbase", "--include=python3-venv,ca-certificates", "bookworm", root)
    output("chroot", root, "python3", "-m", "venv", "/usr/local")
    output(*buildah(folder), "config", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin", container)
    output(*buildah(folder), "commit", "--rm", "--quiet", container, name)


def as_this_machine_installs():
    """Its certificates, mirrors and folders of wheels."""
    variables = {name: value for name, value in variables_for_uv().items() if name.startswith("UV_")}
    variables |= {"PIP_CERT": CERTIFICATES, "SSL_CERT_FILE": CERTIFICATES}
    variables.pop("UV_INDEX", None)
    wheels = [place for place in variables.get("UV_FIND_LINKS", "").split(",") if place.startswith("/")]
    mounts = [f"--volume={path}:{path}:ro" for path in (CERTIFICATES, *wheels)]
    return mounts + [f"--env={name}={value}" for name, value in variables.items()]


def build(folder):
    """Leaves a container of each image, named after its target."""
    base = re.search(r"FROM (\S+)", (ROOT / "Dockerfile").read_text())[1]
    if base not in output(*buildah(folder), "images", "--format={{.Name}}:{{.Tag}}"):
        make_base(folder, f"docker.io/library/{base}")
    for target, libraries in TARGETS.items():
        if target not in output(*buildah(folder), "containers", "--format={{.ContainerName}}").split():
            started = time.monotonic()
            options = ["--pull-never", "--layers", f"--target={target}", f"--tag={target}"]
            output(*buildah(folder), "bud", *options, *as_this_machine_installs(), ROOT)
            output(*buildah(folder), "from", "--pull-never", f"--name={target}", target)
            print(f"Built {target} in {time.monotonic() - started:.0f} s.")
        root = Path(output(*buildah(folder), "mount", target))
        [packages] = root.glob("usr/local/lib/*/site-packages")
        assert {name for name in ("label_studio", "torch") if (packages / name).exists()} == libraries
        print(f"{target} has {output('du', '-sh', root).split()[0]}.")


class OnImages(Deployment):
    def __init__(self, folder):
        self._buildah, volumes = buildah(folder), folder / "volumes"
        shutil.rmtree(volumes, ignore_errors=True)
        # The services that run outside a container must get through to their volumes.
        folder.chmod(0o711)
        [programs] = Path("/usr/lib/postgresql").glob("*/bin")
        super().__init__(volumes, programs, None, {"STUMPER_DOMAIN": DOMAIN, "COMPOSE_PROFILES": "https"})
        self.ports = {port: int(port) for port in self.ports}
        os.chown(self._data, *self._ids("postgres"))
        # Docker gives a new volume the owner and the mode that its folder has in the image.
        image = Path(output(*self._buildah, "mount", "server"))
        for name in ("secrets", "models-worker"):
            for volume in self.services[name]["volumes"]:
                (path := volumes / volume["source"]).mkdir(exist_ok=True)
                inside = (image / volume["target"].lstrip("/")).stat()
                os.chown(path, inside.st_uid, inside.st_gid)
                path.chmod(inside.st_mode)
        caddyfile = (ROOT / "deploy/Caddyfile").read_text()
        (volumes / "Caddyfile").write_text(caddyfile.replace("web:8080", "127.0.0.1:8080"))
        self._places |= {"/var/lib/certificates": volumes / "certificates", "/etc/caddy": volumes}
        for target in TARGETS:
            hosts = Path(output(*self._buildah, "mount", target), "etc/hosts")
            hosts.write_text("127.0.0.1 localhost postgres redis web backend\n")

    def _ids(self, name):
        return tuple(map(int, self.services[name]["user"].split(":")))

    def _options(self, name, command, replica):
        service = self.services[name]
        if "build" not in service:
            user, group = self._ids(name)
            options = super()._options(name, command, replica)
            return options | {"user": user, "group": group, "extra_groups": [], "cwd": "/"}
        mounts = [
            f"--volume={self.folder / volume['source']}:{volume['target']}:"
            + ("ro" if volume.get("read_only") else "rw")
            for volume in service["volumes"]
        ]
        variables = [f"--env={key}={value}" for key, value in service["environment"].items()]
        options = [f"--user={service['user']}", "--no-hosts", *mounts, *variables]
        arguments = [*self._buildah, "run", *options, service["build"]["target"], "--", *map(str, command)]
        return {"args": arguments, "env": environment()}


def finish_studies(client, running, scratch):
    # The models are tiny, with random weights, since the network has no way out.
    model = tiny_models.blip(scratch / "learner", blind=True)
    shutil.copytree(model, running.home / "learner")
    output("chown", "-R", running.services["web"]["user"], running.home / "learner")
    settings = {"name": "pictures", "kind": "adversarial", "models": ["/var/lib/stumper/learner"]}
    study = client.create(settings | SETTINGS)
    images, files = material(scratch, TWO_ROUNDS)
    study.add(*sorted(images.iterdir())[:4])
    assert study.simulate(**files)["finished"]
    assert [outcome["outcome"] for outcome in trained(study)] == ["live"]
    study.add(images)
    eventually(lambda: len(study.status()["rounds"]) == 2)
    assert study.simulate(**files)["finished"]
    rows = exported(study, scratch / "pictures")
    assert {row["model"] for row in rows} == {version["name"] for version in study.versions()[:2]}
    print(f"The adversarial study has {len(rows)} questions, from two rounds with a retraining between.")

    clips = client.create({"name": "clips", "kind": "modality", "rehearsal": True, "votes": 3})
    clips.add(write_data_set(scratch / "clips", list(map(question, range(3)))))
    cut(clips)
    assert clips.simulate()["finished"]
    print(f"The modality study has {clips.export(scratch / 'out')['instances']} questions.")


def check_https(running, link):
    running._spawn(("https", 0), **running._options("https", running.services["https"]["command"], 0))
    authority = running.folder / "certificates/caddy/pki/authorities/local/root.crt"
    eventually(lambda: "certificate obtained" in running.logs())
    trusting, named = ssl.create_default_context(cafile=authority), {"sni_hostname": DOMAIN}
    assert link.startswith(f"https://{DOMAIN}/")
    path = link.removeprefix(f"https://{DOMAIN}")
    with httpx.Client(verify=trusting, trust_env=False, headers={"Host": DOMAIN}) as http:
        joined = http.get(f"https://127.0.0.1{path}", extensions=named)
        assert "Secure" in joined.headers["Set-Cookie"]
        assert "max-age" in joined.headers["Strict-Transport-Security"]
        assert http.get("http://127.0.0.1/stumper/work").headers["Location"].startswith(f"https://{DOMAIN}")
        running.kill("web")
        eventually(lambda: http.get(f"https://127.0.0.1{path}", extensions=named).status_code == 502)
    assert path not in running.logs()
    print("HTTPS works, and no link is logged.")


def run(folder):
    output("ip", "link", "set", "lo", "up")
    # As Docker does in a container's network.
    Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")
    # PostgreSQL needs a name for its user, as its image has. Only this script's processes see the change.
    (folder / "passwd").write_text(Path("/etc/passwd").read_text() + "database:x:999:999::/:/bin/sh\n")
    output("mount", "--bind", folder / "passwd", "/etc/passwd")
    with OnImages(folder) as running:
        running.start_postgres()
        running.start("redis")
        print(running.run("migrate", check=True).stdout.splitlines()[-1])
        running.start(*SERVERS)
        print(running.run("web", "stumper", "doctor", check=True).stdout)
        login = json.loads(running.run("web", "cat", "/var/lib/stumper/manager.json", check=True).stdout)
        client = Stumper(login["url"], login["token"])
        finish_studies(client, running, running.folder / "scratch")
        running.run("web", "stumper", "backup", "/var/lib/stumper/backup.zip", check=True)
        assert "Traceback" not in running.logs()
        check_https(running, client.study("pictures").invite()[0]["link"])


if __name__ == "__main__":
    place = Path(sys.argv[1]).resolve()
    if sys.argv[2:] == ["--in-own-network"]:
        run(place)
    else:
        build(place)
        # Whatever is still running in there ends with the script.
        alone = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
        again = [sys.executable, "-m", "scripts.run_images", place, "--in-own-network"]
        sys.exit(subprocess.call([*alone, *again], cwd=ROOT))
