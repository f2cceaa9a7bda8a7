import json
import os
import re
import shutil
import signal
import socket
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from stumper._ops.launcher.ports import free_port
from tests.helpers import cli, eventually, load
from tests.server.harness import Server
from tests.studies.browser import Browser
from tests.studies.people import people, refused, settled, stump
from tests.studies.rounds import trained


def test_secrets_are_random_and_only_the_owner_reads_them(server, postgres_server):
    for name in (".", "secrets.json", "manager.json", "redis.conf", "stumper.sqlite3"):
        assert (server.home / name).stat().st_mode & 0o077 == 0, name
    ours, theirs = (
        [
            each.login["password"],
            each.login["token"],
            *map(load(each.home / "secrets.json").get, ("secret_key", "backend_secret")),
        ]
        for each in (server, postgres_server)
    )
    assert not set(ours) & set(theirs)
    in_the_open = [" ".join(process.cmdline()) for process in server.processes()]
    in_the_open += [path.read_text() for path in (server.output, *server.home.glob("logs/*"))]
    assert not [secret for secret in ours if secret in "".join(in_the_open)]


def test_servers_listen_on_loopback_and_call_only_each_other(server, new_study, blip):
    study = new_study(server, models=[blip])
    stump(study, people(study, 1)[0])
    for path in ("/heidi-tips/", "/version/", "/api/version/", "/projects/"):
        assert server.as_manager().get(path).status_code in (200, 302)
    sockets = [
        each
        for process in server.processes()
        for each in process.net_connections()
        if each.status == "LISTEN"
    ]
    own = {f"{each.laddr.ip}:{each.laddr.port}" for each in sockets}
    assert {address.partition(":")[0] for address in own} == {"127.0.0.1"}
    assert set(server.connection_log.read_text().split()) == own


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = cli("up", "--port", port, STUMPER_HOME=tmp_path)
    assert result.returncode == 1
    assert f"port {port} on 127.0.0.1 is in use" in result.stderr


def test_label_studio_does_not_rewrite_its_version_from_the_checkout_around_it(server):
    installed = Path(find_spec("label_studio").origin).with_name("core") / "version_.py"
    assert installed.stat().st_mtime < psutil.Process(server.process.pid).create_time()


def test_the_doctor_sees_each_process_of_a_real_server(server):
    findings = json.loads(server.cli("doctor", "--json").stdout)
    parts = {finding["name"]: finding["ok"] for finding in findings}
    processes = [
        "Redis",
        "Sweep",
        "ML backend",
        *(f"Workers for {role}" for role in ("votes", "short", "models")),
    ]
    assert [parts[name] for name in processes] == [True] * 6


def test_up_doctor_and_status_name_the_same_device(server, new_study):
    [device] = [
        each for each in json.loads(server.cli("doctor", "--json").stdout) if each["name"] == "Device"
    ]
    assert re.match(r"(cpu|cuda|mps)\b", device["detail"])
    for printed in (server.output.read_text(), server.cli("status", new_study(server).name).stdout):
        assert f"Device: {device['detail']}" in printed


def test_a_home_runs_once(server):
    assert "already running" in server.cli("up", "--port", 0).stderr


def test_a_database_that_is_not_there_is_named_and_not_remembered(tmp_path):
    url = f"postgresql://stumper:hunter/22#sec?ret@127.0.0.1:{free_port()}/none"
    result = cli("up", "--port", 0, "--database", url, STUMPER_HOME=tmp_path)
    assert result.returncode == 1
    assert "Cannot use the database" in result.stderr
    assert "Traceback" not in result.stderr
    written = [path.read_text() for path in (tmp_path / "secrets.json", *tmp_path.glob("logs/*"))]
    assert not re.search("hunter|22#|sec\\?", "".join([result.stderr, *written]))
    assert not [
        process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(tmp_path / "logs")
    ]


@pytest.mark.release
def test_without_redis_a_study_survives_a_dead_backend_and_a_restart(new_study, tmp_path):
    # This server starts from nothing. The others are given a database that is migrated already.
    home = tmp_path / "home"
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    with Server(home, PATH=programs) as server:
        assert "the sweep will run the jobs itself" in server.output.read_text()
        for name in (".", "secrets.json", "stumper.sqlite3"):
            assert (home / name).stat().st_mode & 0o077 == 0, name
        study = new_study(server, writers=1, verifiers=1, retrain=True)
        writer_link, verifier_link = (person["link"].removeprefix(server.url) for person in study.invite(2))
        writer = Browser(server.url + writer_link)
        task = writer.next_task()
        server.process.send_signal(signal.SIGSTOP)
        dead = server.processes("backend")
        os.killpg(dead[0].pid, signal.SIGKILL)
        try:
            with refused(503, "no_answer", "not available right now. That did not cost you a try"):
                writer.ask(task, "What is it?")
            assert "the ML backend does not answer" in study.status()["warnings"][0]
        finally:
            server.process.send_signal(signal.SIGCONT)
        eventually(lambda: not study.status()["warnings"])
        assert writer.next_task()["stumper"]["tries_left"] == 5
        stump(study, writer)
        token = server.login["token"]

    with Server(home, "up", "--public-url", "https://study.example.org/", PATH=programs) as server:
        assert server.login["token"] == token
        [newcomer] = server.client.study(study.name).invite()
        assert newcomer["link"].startswith("https://study.example.org/stumper/join/")
        verifier = Browser(server.url + verifier_link)
        verifier.answer(verifier.next_task(), "kite", "yes")
        assert settled(server.client.study(study.name))["rounds"][0]["questions"]["confirmed"] == 1
        assert [each["outcome"] for each in trained(server.client.study(study.name))] == ["too_little_data"]
        # Even a launcher that cannot clean up takes its children with it.
        children = server.processes()
        server.process.kill()
    eventually(lambda: not [child for child in children if alive(child)])


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_a_local_server_is_not_reached_through_a_proxy(server):
    nobody = f"http://127.0.0.1:{free_port()}"
    assert (
        server.cli("status", http_proxy=nobody, HTTP_PROXY=nobody, no_proxy="", NO_PROXY="").returncode == 0
    )
