"""Managing is a grant, and a leaked token can be replaced."""

import json

import httpx
import pytest
from django.core.exceptions import PermissionDenied
from django.test import RequestFactory, override_settings
from io_storages.localfiles.models import LocalFilesImportStorage

from stumper import InputError, Stumper
from stumper_plugin.studio import fence
from tests.studies.accounts import joined_by_the_invite_link, through_the_form

OWN = "manager@stumper.invalid"


def emails(listed):
    return [manager["email"] for manager in listed]


def test_a_new_manager_gets_a_login_and_loses_it_at_once(each_server, new_study):
    study = new_study(each_server)
    added = json.loads(each_server.cli("manager", "add", " Ada@Example.org\n", "--json").stdout)
    ada = Stumper(each_server.url, added["token"])
    assert ada.study(study.name).pause()
    assert [(each["email"], each["is_you"]) for each in ada.managers.list()] == [
        (OWN, False),
        ("ada@example.org", True),
    ]
    page = through_the_form(each_server.url, "/user/login/", "ada@example.org", added["password"])
    assert study.name in page.get("/stumper/dashboard/").text
    assert "ada@example.org" in each_server.cli("manager", "list").stdout
    again = each_server.client.managers.add("ada@example.org")
    assert (again["password"], again["token"]) == (None, None)

    left = each_server.cli("manager", "remove", "ADA@example.org", "--json").stdout
    assert emails(json.loads(left)) == [OWN]
    with pytest.raises(InputError, match="not a manager"):
        ada.managers.add("ada@example.org")
    refusal = page.get("/stumper/dashboard/", headers={"Accept": "text/html"})
    assert (refusal.status_code, "stumper manager add ada@example.org" in refusal.text) == (403, True)


def test_the_invite_link_makes_nobody_a_manager(server, new_study):
    study, member = new_study(server), joined_by_the_invite_link(server, "r&d@example.org")
    pausing = {"url": f"/api/stumper/studies/{study.name}/pause/", "headers": {"X-Stumper-Dashboard": "1"}}
    assert member.post(**pausing, json={}).status_code == 403
    assert "add &#x27;r&amp;d@example.org&#x27;" in member.get("/", headers={"Accept": "text/html"}).text
    assert "the account that was there" in server.cli("manager", "add", "r&d@example.org").stdout
    assert member.post(**pausing, json={}).status_code == 200


def test_someone_removed_on_label_studios_people_page_manages_no_longer(server):
    token = server.client.managers.add("ada@example.org")["token"]
    [(ada,)] = server.sql("SELECT id FROM htx_user WHERE email = 'ada@example.org'")
    server.as_manager().delete(f"/api/organizations/1/memberships/{ada}/").raise_for_status()
    assert emails(server.client.managers.list()) == [OWN]
    server.client.managers.add("ada@example.org")
    assert emails(Stumper(server.url, token).managers.list()) == [OWN, "ada@example.org"]
    assert server.as_manager().delete("/api/organizations/1/memberships/1/").status_code == 409


def test_what_cannot_be_granted_or_taken_away_is_refused(server, new_study):
    [person], managers = new_study(server).invite(), server.client.managers
    for action, email, cause in (
        (managers.add, "ada", "not an e-mail address"),
        (managers.add, f"{person['pseudonym']}@annotators.invalid", "annotator's account"),
        (managers.remove, "nobody@example.org", "no manager has"),
        (managers.new_token, "", "no manager has"),
        (managers.remove, OWN, "server's own account"),
    ):
        with pytest.raises(InputError, match=cause):
            action(email)
    assert emails(managers.list()) == [OWN]


def test_a_leaked_token_and_what_it_has_bought_stop_at_once(server, new_study):
    for _ in range(2):
        leaked, thief = server.login["token"], server.as_manager()
        assert thief.get("/api/stumper/studies/").status_code == 200
        new = json.loads(server.cli("manager", "new-token", "--json").stdout)
        assert new["token"] == server.login["token"] != leaked
        for method, path in (
            ("GET", "/api/stumper/studies/"),
            ("GET", "/api/projects/"),
            ("POST", "/api/token/"),
        ):
            assert thief.request(method, path).status_code == 401
        assert httpx.post(f"{server.url}/api/token/refresh/", json={"refresh": leaked}).status_code == 401
    client = server.client
    study = client.study(new_study(server).name)
    client.managers.new_token()
    assert study.status()["state"] == "running"


def test_a_new_password_ends_the_logins(server):
    old = server.login["password"]
    page = through_the_form(server.url, "/user/login/", OWN, old)
    server.client.managers.new_token(keep_password=True)
    assert page.get("/stumper/dashboard/").status_code == 200
    assert server.client.managers.new_token()["password"] == server.login["password"] != old
    assert page.get("/stumper/dashboard/").status_code == 302
    through_the_form(server.url, "/user/login/", OWN, server.login["password"])


def test_another_account_cannot_serve_the_home_as_local_files(server, tmp_path):
    (link := tmp_path / "link").symlink_to(server.home)
    with fence.around_studies(RequestFactory().get("/")):
        for path in ("/", "/proc/self", server.home, server.home / "media", link, f" {server.home}/x/.."):
            with pytest.raises(PermissionDenied, match="holds Stumper's data"):
                LocalFilesImportStorage(path=str(path))
        assert LocalFilesImportStorage(path=str(tmp_path)).path
    through_the_link = RequestFactory().get("/data/local-files/", {"d": f"{link}/secrets.json"})
    with override_settings(LOCAL_FILES_DOCUMENT_ROOT="/"), pytest.raises(PermissionDenied):
        fence.around_studies(through_the_link).__enter__()
