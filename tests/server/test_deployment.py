"""A stored home opens, is backed up while people work, and goes on under docker-compose's commands."""

import json
import re
import sqlite3
import ssl
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace
from zipfile import ZipFile

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

from stumper import Stumper
from stumper._core.models import MOST_WAITING
from stumper._ops.launcher.stack import WEB_OPTIONS
from tests.helpers import ROOT, cli, eventually, load, pictures
from tests.server import stored
from tests.server.composed import DOT_ENV, NAME, Deployment, config
from tests.server.harness import Server
from tests.server.pages import keep_picture, part
from tests.studies import routes
from tests.studies.browser import Browser
from tests.studies.people import exported, people, settled
from tests.studies.rounds import FACTS, SETTINGS, TWO_ROUNDS, material, trained

OURS = {"secrets", "migrate", "web", "backend", "votes-worker", "short-worker", "models-worker", "sweep"}
# In format 1's tables: someone with a reward of 0.50, who has earned 0.70 and been paid 0.20 of that.
ON_MECHANICAL_TURK = """
    UPDATE stumper_annotator SET platform = 'mturk', away = 1 WHERE id = 1;
    UPDATE stumper_crowd_tally SET earned = 7000, unpriced = 0 WHERE id = 1;
    INSERT INTO stumper_crowd_visit VALUES (1, 'HIT1', 'WORK1', '2026-09-01', 1, 'completed', 'C1', 5000, 1);
    INSERT INTO stumper_crowd_payout VALUES (1, 1, 'USD', '2026-09-02', 1);
    INSERT INTO stumper_crowd_payment VALUES (1, 2000, 1, 1, 1);
"""
# One who joined by the invite link, and one who has been removed since.
COLLEAGUES = """
    CREATE TEMP TABLE joined AS SELECT * FROM htx_user WHERE id = 1;
    UPDATE joined SET id = 901, email = 'joined@example.org';
    INSERT INTO htx_user SELECT * FROM joined;
    UPDATE joined SET id = 902, email = 'removed@example.org';
    INSERT INTO htx_user SELECT * FROM joined;
    INSERT INTO organizations_organizationmember
        (user_id, organization_id, created_at, updated_at, deleted_at)
    VALUES (901, 1, '2026-09-01', '2026-09-01', NULL), (902, 1, '2026-09-01', '2026-09-01', '2026-09-02');
"""


def test_the_compose_file_is_closed_pinned_and_checked():
    services = config("docker-compose.gpu.yml")

    def having(check):
        return {name for name, service in services.items() if check(service)}

    assert services.keys() == {*OURS, "postgres", "redis"}
    assert having(lambda each: "ports" in each) == {"web"}
    assert [port["host_ip"] for port in services["web"]["ports"]] == ["127.0.0.1"]
    assert having(lambda each: "healthcheck" not in each) == {"migrate", "secrets"}
    assert not having(lambda each: not re.fullmatch(r"[1-9]\d*:\d+", each["user"]))
    assert not having(lambda each: any(volume["type"] != "volume" for volume in each.get("volumes", [])))
    dockerfile = (ROOT / "Dockerfile").read_text()
    images = [services[name]["image"] for name in ("postgres", "redis")] + re.findall(
        r"FROM (\S+:\S+)", dockerfile
    )
    assert [bool(re.search(r":\d+\.\d+", each)) for each in images] == [True] * 3
    extras = dict(re.findall(r"FROM \w+ AS (\w+)\n(?:USER root\n)?RUN .*\[(\w+)\]", dockerfile))
    with_torch = having(lambda each: "build" in each and extras[each["build"]["target"]] != "server")
    assert with_torch == having(lambda each: "gpu" in str(each.get("deploy"))) == {"backend", "models-worker"}
    assert set(WEB_OPTIONS) < set(services["web"]["command"])
    assert f"--threads={MOST_WAITING + 16}" in services["backend"]["command"]
    given = [each["environment"] for each in services.values() if "environment" in each]
    assert not [name for each in given for name in DOT_ENV if each.get(name)]


def test_the_https_profile_serves_the_domain_that_the_links_have():
    services = config(COMPOSE_PROFILES="https", STUMPER_DOMAIN=NAME)
    assert services["web"]["environment"]["STUMPER_PUBLIC_URL"] == f"https://{NAME}"
    assert services["https"]["environment"]["STUMPER_DOMAIN"] == NAME
    assert [port["published"] for port in services["https"]["ports"]] == ["80", "443"]


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """What the stored home gave when it was opened, and a backup that was made while a crowd worked in it."""
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(stored.HOMES[0]) as archive:
        archive.extractall(folder, filter="data")
    facts, answered, stop = load(folder / "facts.json"), [], threading.Event()
    with closing(sqlite3.connect(folder / "home/stumper.sqlite3")) as database:
        database.executescript(ON_MECHANICAL_TURK + COLLEAGUES)
    with Server(folder / "home", **stored.variables(folder)) as server:
        owed = server.client.study("pictures").pay()["people"][0]
        managers = [each["email"] for each in server.client.managers.list()]
        paid = server.client.study("pictures").payout(folder / "payouts")
        for study in server.client.studies():
            study.export(folder / "again" / study.name)
        experiments = routes.get(server.client.study("pictures"), "experiments/")
        writer = Browser(server.url + facts["writer"])
        answer = writer.ask(writer.next_task(), FACTS[0][0])["attempts"][0]["answers"][0]
        [asked] = [
            row for row in exported(server.client.study("pictures"), folder / "later") if not row["verdict"]
        ]
        with Image.open(next(folder.glob("exports/pictures/images/*01.png"))) as first:
            first.resize((256, 192), Image.Resampling.NEAREST).save(folder / "copy.png")
        copied = server.client.study("pictures").add(folder / "copy.png")
        server.client.study("pictures").export(folder / "later")
        [(verifying,)] = server.sql("SELECT id FROM project WHERE title = 'pictures: verify'")
        project = server.as_manager().get(f"/api/projects/{verifying}/").json()
        (clips := server.client.study("clips")).review(1)
        reviewed = people(clips, 1, "review")[0].next_task()

        busy = server.client.create(
            {"name": "busy", "kind": "adversarial", "models": [stored.MODEL], "retrain": False}
        )
        busy.add(pictures(folder / "images", 40))

        def work(person):
            while not stop.wait(0.5) and (task := person.next_task()):
                person.ask(task, f"Number {len(answered)}?")
                person.answer(task, "kite", "yes", attempt=1)
                answered.append(task["id"])

        with ThreadPoolExecutor(1) as beside:
            working = beside.submit(work, people(busy, 1, "write")[0])
            before = eventually(lambda: len(answered))
            result = server.cli("backup", folder / "backup.zip", "--json")
            stop.set()
            working.result()
        assert result.returncode == 0, result.stderr
        assert not server.errors()
    return SimpleNamespace(**locals())


def test_a_stored_home_opens_whole(opened):
    was, now = (stored.contents(opened.folder / each) for each in ("exports", "again"))
    assert len(was) > 40
    assert stored.as_released(now, was) == was
    assert stored.as_released(opened.experiments, opened.facts["experiments"]) == opened.facts["experiments"]
    # The version has learnt this answer, and the base model gives another.
    assert (opened.asked["model"], opened.answer) == (opened.facts["model"], FACTS[0][1])
    assert opened.reviewed["stumper"]["version"] == opened.facts["forests"]


def test_what_a_release_owed_on_mechanical_turk_can_be_paid_out(opened):
    assert [opened.owed[name] for name in ("rewards", "earned", "owed")] == [0.5, 0.7, 0.5]
    assert opened.paid["total"] == 0.5
    assert (opened.folder / "payouts/payout-2-mturk.csv").read_text().split()[1] == "simulated-1,WORK1,0.50"


def test_a_releases_managers_stay_managers(opened):
    assert opened.managers == ["manager@stumper.invalid", "joined@example.org"]


def test_what_a_release_decided_is_marked_as_not_judged(opened):
    rows = [
        row
        for path in (opened.folder / "again").glob("pictures/round*/*_annotations.json")
        for row in load(path)["annotations"]
    ]
    assert "confirmed" in {row["status"] for row in rows}
    assert {(row["judged"], *row["judgments"], *row["accepted_answers"]) for row in rows} == {(False,)}


def test_an_older_studys_project_can_show_judgments(opened):
    assert '<Choices name="model"' in opened.project["label_config"]


def test_a_copy_of_an_image_that_a_release_stored_joins_its_split(opened):
    [copy] = opened.copied["copies"]
    assert (copy["file"], copy["copy_of"], copy["same_split"]) == ("copy.png", "01.png", True)


def test_every_stored_file_names_its_format(opened):
    home = opened.folder / "home"
    files = [
        *home.rglob("*.json"),
        *(each for each in home.glob("sources/*/*") if each.read_bytes()[:1] == b"{"),
    ]
    # peft's own file stands beside the version's manifest.
    files = [each for each in files if each.name != "adapter_config.json"]
    # These folders hold Label Studio's files, and copies that are made again.
    ours = [each for each in files if each.relative_to(home).parts[0] not in ("label-studio", "cache")]
    assert {each.relative_to(home).parts[0] for each in ours} >= {
        "forests",
        "models",
        "sources",
        "secrets.json",
    }
    assert {load(each)["format"] for each in ours} == {1}


@pytest.fixture(scope="module")
def deployed(opened, cluster, migrate_quickly, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("compose"), cluster.programs, opened.folder, DOT_ENV) as running:
        migrate_quickly(running.start_postgres())
        for command in (["stumper", "restore", opened.folder / "backup.zip"], []):
            done = running.run("migrate", *command)
            assert done.returncode == 0, done.stderr
        running.start("redis")
        running.start("web", "backend", "votes-worker", "short-worker", "models-worker", "sweep")
        running.certificate, running.login = running.start_nginx(), load(running.home / "manager.json")
        running.client = Stumper(running.login["url"], running.login["token"])
        yield running


@pytest.mark.release
def test_a_backup_of_a_running_study_moves_from_sqlite_to_postgresql(opened, deployed, tmp_path):
    assert (opened.folder / "backup.zip").stat().st_mode & 0o077 == 0
    deployed.client.study("pictures").export(tmp_path / "pictures")
    assert stored.contents(tmp_path / "pictures") == stored.contents(opened.folder / "later")
    # The crowd went on meanwhile, and what the backup caught of it is of one moment.
    questions = settled(busy := deployed.client.study("busy"))["rounds"][0]
    assert (
        opened.before
        < questions["questions"]["claimed"]
        == questions["slots"]["write"]["done"]
        <= len(opened.answered)
    )
    assert sum(questions["slots"]["verify"].values()) == 9 * questions["questions"]["claimed"]
    assert busy.annotators()[0]["tasks_done"] == questions["questions"]["claimed"]
    writer = Browser(deployed.login["url"] + opened.facts["writer"])
    assert writer.next_task()["stumper"]["attempts"][0]["answers"][0] == opened.answer


@pytest.mark.release
def test_compose_finishes_a_study_on_postgresql_and_outlives_a_backend(deployed, tmp_path):
    found = json.loads(deployed.run("web", "stumper", "doctor", "--json", check=True).stdout)
    assert [each["name"] for each in found].count("ML backend") == 2
    assert {"name": "Workers for votes", "ok": True, "detail": "2 running"} in found
    study = deployed.client.create(
        {"name": "composed", "kind": "adversarial", "models": [stored.MODEL], **SETTINGS}
    )
    images, files = material(tmp_path, TWO_ROUNDS)
    study.add(*sorted(images.iterdir())[:4])
    assert study.simulate(**files)["finished"]
    assert [each["outcome"] for each in trained(study)] == ["live"]
    # Either may have to answer alone, so both must have had the new version loaded.
    deployed.kill("backend", 0)
    study.add(images)
    eventually(lambda: len(study.status()["rounds"]) == 2)
    result = study.simulate(**files)
    assert (result["finished"], result["asks_without_answer"]) == (True, 0)
    versions = [each["name"] for each in study.versions()[:2]]
    assert [
        row["model"] for row in sorted(exported(study, tmp_path / "out"), key=lambda row: row["image_id"])
    ] == [name for name in versions for _ in range(4)]
    assert "Traceback" not in deployed.logs()


@pytest.mark.release
def test_it_works_behind_https_on_postgresql(deployed, chromium, tmp_path):
    study = deployed.client.create({"name": "public", "kind": "adversarial", "models": [stored.MODEL]})
    study.add(pictures(tmp_path / "images", 1))
    link, port = study.invite()[0]["link"], deployed.ports["443"]
    assert link.startswith(f"https://{NAME}/stumper/join/")
    rule = f"--host-resolver-rules=MAP {NAME} 127.0.0.1:{port}"
    with closing(
        chromium.browser_type.launch(executable_path=chromium.program, args=[rule, "--no-proxy-server"])
    ) as browser:
        page = browser.new_page(ignore_https_errors=True)
        page.goto(link)
        page.get_by_label("Your question").fill("What is it?")
        page.keyboard.press("Enter")
        expect(part(page, "tries")).to_have_text("4 tries left")
        keep_picture(page, "behind-https")
        assert {each["secure"] for each in page.context.cookies() if "session" in each["name"]} == {True}
        page = browser.new_page(ignore_https_errors=True)
        page.goto(f"https://{NAME}/stumper/dashboard/")
        page.fill("#email", deployed.login["email"])
        page.fill("#password", deployed.login["password"])
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="public")).to_be_visible()

    trusting, named = ssl.create_default_context(cafile=deployed.certificate), {"sni_hostname": NAME}
    with httpx.Client(
        base_url=f"https://127.0.0.1:{port}", verify=trusting, trust_env=False, headers={"Host": NAME}
    ) as http:
        assert "max-age" in http.get("/health/", extensions=named).headers["Strict-Transport-Security"]
        assert http.get("/health/", extensions=named, headers={"Host": "other.example"}).status_code == 400
        # The proxy's word tells Django that this came over HTTPS, which makes it ask for a Referer.
        assert "Referer" in http.post("/user/login/", extensions=named).text + deployed.logs()
        plain = http.get(f"http://127.0.0.1:{deployed.ports['80']}/stumper/work")
        assert plain.headers["Location"] == f"https://{NAME}/stumper/work"
    assert link.rpartition("/")[2] not in deployed.logs()


@pytest.mark.release
def test_a_backup_moves_back_from_postgresql_row_for_row(opened, deployed, migrated_home, tmp_path):
    def tables(path):
        def value(cell):
            return json.loads(cell) if isinstance(cell, str) and cell[:1] in ("{", "[") else cell

        with ZipFile(path) as archive:
            found = {"ids": json.loads(archive.read("backup.json"))["tables"]}
            for name in set(archive.namelist()) - {"backup.json"}:
                lines = archive.read(name).splitlines()
                found[name] = (
                    [list(map(value, json.loads(each))) for each in lines] if ".jsonl" in name else lines
                )
        return found

    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    assert (
        "holds projects" in deployed.run("migrate", "stumper", "restore", opened.folder / "backup.zip").stderr
    )
    deployed.run("web", "stumper", "backup", first, check=True)
    (cut := tmp_path / "cut.zip").write_bytes(first.read_bytes()[:-1000])
    # Stored as it is, so that the changed byte breaks a line long before the checksum is due.
    with ZipFile(first) as whole, ZipFile(rotten := tmp_path / "rotten.zip", "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, whole.read(name))
    rotten.write_bytes(
        rotten.read_bytes().replace(b'"content_type_id", "codename"]', b'"content_type_id", "codename"}')
    )
    for command, problem in (
        (["restore", cut], "not a whole backup"),
        (["restore", rotten], "auth_permission.jsonl is damaged"),
        (["restore", first], None),
        (["backup", second], None),
    ):
        result = cli(*command, STUMPER_HOME=migrated_home)
        assert (result.returncode, (problem or "") in " ".join(result.stderr.split())) == (
            2 if problem else 0,
            True,
        ), result.stderr
    was, now = tables(first), tables(second)
    assert was["ids"]["stumper_vote"]["rows"] > 50
    assert was["ids"]["task"] == now["ids"]["task"]
    assert {**was, "ids": None} == {**now, "ids": None}

    with closing(sqlite3.connect(migrated_home / "stumper.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (NULL, 'stumper', '0999_later', '2030-01-01')")
    assert "the database is of a newer Stumper" in " ".join(
        cli("up", "--port", 0, STUMPER_HOME=migrated_home).stderr.split()
    )
