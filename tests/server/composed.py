"""Runs docker-compose.yml's own commands and environments as local processes, behind deploy/nginx.conf.

Only addresses, ports and volumes are replaced. The PostgreSQL image's first start is imitated.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from stumper._ops.launcher.ports import free_port, listening
from tests.helpers import ROOT, environment, eventually

NAME = "study.example.org"
# As the release's manual had people write it. The passwords would break a URL or Redis's file.
DOT_ENV = {
    **{name: f"{name.lower()}-for-tests" for name in ("STUMPER_SECRET_KEY", "STUMPER_BACKEND_SECRET")},
    **{name: f'{name.lower()}/for #tests?"@%41' for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD")},
    "STUMPER_PUBLIC_URL": f"https://{NAME}",
    "STUMPER_BACKENDS": 2,
    "STUMPER_VOTES_WORKERS": 2,
}


def config(*files, **dot_env):
    """The services, as docker-compose would run them."""
    program = shutil.which("docker-compose", path=f"{os.environ['PATH']}:{ROOT}/.venv/docker-compose/bin")
    assert program, "docker-compose is not installed"
    given = ["--env-file", os.devnull, *(f"--file={each}" for each in ("docker-compose.yml", *files))]
    command = [program, *given, "config", "--format=json"]
    done = subprocess.run(command, cwd=ROOT, env=environment(**dot_env), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]


class Deployment(ExitStack):
    def __init__(self, folder, postgres_programs, downloads, dot_env):
        super().__init__()
        self.services, self.folder = config(**dot_env), folder
        self.ports = {port: free_port() for port in ("5432", "6379", "8080", "9090", "443", "80")}
        self.home, self.secrets, self.processes = folder / "home", folder / "secrets", {}
        self.home.mkdir(parents=True)
        self.secrets.mkdir()
        # PostgreSQL refuses to run as root, and nobody else can enter the tests' folders.
        self._user, self._data = (
            "nobody" if os.geteuid() == 0 else None,
            self.enter_context(tempfile.TemporaryDirectory()),
        )
        if self._user:
            shutil.chown(self._data, self._user)
        self._path = f"{Path(sys.executable).parent}:{postgres_programs}:{os.environ['PATH']}"
        self._places = {
            "/var/lib/stumper": self.home,
            "/var/cache/stumper": downloads,
            "/var/lib/postgresql": self._data,
            "/run/stumper": self.secrets,
            "postgres:": "127.0.0.1:",
            "redis:": "127.0.0.1:",
        }

    def _local(self, text, host):
        text = re.sub(r"\b(5432|6379|8080|9090)\b", lambda found: str(self.ports[found[0]]), text)
        text = re.sub(r"0\.0\.0\.0|127\.0\.0\.1", host, text)
        for inside, outside in self._places.items():
            text = text.replace(inside, str(outside))
        return text

    def _options(self, name, command, replica):
        host = f"127.0.0.{2 + replica}" if name == "backend" else "127.0.0.1"
        given = self.services[name].get("environment", {})
        own = {key: self._local(value, host) for key, value in given.items()}
        here = {
            "PATH": self._path,
            "PYTHONPATH": Path(__file__).with_name("compose_names"),
            "HF_HUB_OFFLINE": 1,
        }
        options = {
            "args": [self._local(str(word), host) for word in command],
            "env": environment(**own, **here),
        }
        return options | (
            {"user": self._user, "cwd": self._data} if name == "postgres" else {"cwd": self.folder}
        )

    def run(self, name, *command, replica=0, **more):
        """As `docker compose run` or `exec` does."""
        options = self._options(name, command or self.services[name]["command"], replica)
        return subprocess.run(**options, capture_output=True, text=True, **more)

    def start(self, *names):
        # A container's own network keeps these two private, and here loopback has to.
        private = {"postgres": ["-h", "127.0.0.1", "-k", self._data], "redis": ["--bind", "127.0.0.1"]}
        replicas = [
            (name, n)
            for name in names
            for n in range(self.services[name].get("deploy", {}).get("replicas", 1))
        ]
        for name, replica in replicas:
            command = [*self.services[name]["command"], *private.get(name, [])]
            self._spawn((name, replica), **self._options(name, command, replica))
        for name, replica in replicas:
            eventually(lambda name=name, replica=replica: self.is_healthy(name, replica), seconds=180)

    def is_healthy(self, name, replica=0):
        assert self.processes[name, replica].poll() is None, self.logs()
        return not self.run(name, *self.services[name]["healthcheck"]["test"][1:], replica=replica).returncode

    def _spawn(self, key, **options):
        with (self.folder / f"{key[0]}-{key[1]}.log").open("w") as log:
            self.processes[key] = subprocess.Popen(**options, stdout=log, stderr=log, start_new_session=True)
        self.callback(self.kill, *key)

    def kill(self, name, replica=0):
        process = self.processes[name, replica]
        if name == "postgres":
            process.send_signal(signal.SIGQUIT)
        else:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))

    def start_postgres(self):
        """Returns its URL."""
        self.run("secrets", check=True)
        given = self.services["postgres"]["environment"]
        initdb = [
            "initdb",
            "-U",
            given["POSTGRES_USER"],
            f"--pwfile={self._data}/password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "-N",
        ]
        Path(self._data, "password").write_text(
            Path(self._local(given["POSTGRES_PASSWORD_FILE"], "")).read_text()
        )
        self.run("postgres", *initdb, check=True)
        self.start("postgres")
        url = (self.secrets / "STUMPER_DATABASE_URL").read_text()
        first = url.rpartition("/")[0] + "/postgres"
        self.run("postgres", "psql", first, "-c", f"CREATE DATABASE {given['POSTGRES_DB']}", check=True)
        return url

    def start_nginx(self):
        """Returns the file of its certificate."""
        key, certificate = self.folder / "privkey.pem", self.folder / "fullchain.pem"
        subject = [
            "-subj",
            f"/CN={NAME}",
            "-addext",
            f"subjectAltName=DNS:{NAME}",
            "-keyout",
            key,
            "-out",
            certificate,
        ]
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject],
            check=True,
            capture_output=True,
        )
        site = self._local((ROOT / "deploy/nginx.conf").read_text(), "127.0.0.1")
        site = re.sub(r"listen (\d+)", lambda found: f"listen 127.0.0.1:{self.ports[found[1]]}", site)
        site = site.replace(f"/etc/letsencrypt/live/{NAME}", str(self.folder))
        spools = "".join(
            f"{each}_temp_path {self.folder}/{each};"
            for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {self.folder}/nginx.pid;"
            f"events {{}} http {{ {spools}\n{site} }}"
        )
        program = shutil.which("nginx", path=f"{self._path}:/usr/sbin")
        assert program, "nginx is not installed"
        self._spawn(("nginx", 0), args=[program, "-e", "stderr", "-c", self.folder / "nginx.conf"])
        eventually(lambda: listening(self.ports["443"]) or self.processes["nginx", 0].poll() is not None)
        return certificate
